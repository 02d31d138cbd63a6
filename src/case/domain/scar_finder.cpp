#include "case/domain/scar_finder.hpp"

#include "case/case.hpp"
#include "discretize/material_sample.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

ScarFinder::ScarFinder(const SpatialCase& source, const Geometry& geometry)
    : source_(source), geometry_(geometry) {
    if ((source.scar || source.lesions) && source.anatomy.mesh)
        mesh_nodes_.emplace(source.anatomy.mesh->mesh().points);
}

std::vector<Site> ScarFinder::unscarred_sites(const Point& point_mm,
                                              const std::optional<Point>& towards_mm) const {
    const double spacing_mm = geometry_.spacing_mm();
    if (mesh_nodes_) {
        NearPoints near;
        mesh_nodes_->find(point_mm, 1, near);
        if (!towards_mm && near.squares[0] > 4 * spacing_mm * spacing_mm) return {};
        return {source_.anatomy.mesh->node_site(static_cast<int>(near.points[0]))};
    }
    // A point on a wall may lie in a voxel outside it.
    std::vector<Point> samples_mm = {point_mm};
    if (towards_mm) {
        const Vector way_mm = difference(*towards_mm, point_mm);
        const int count = 1 + static_cast<int>(2 * length_of(way_mm) / spacing_mm);
        for (int at = 1; at < count; ++at)
            add_times(samples_mm.emplace_back(point_mm), 1.0 * at / count, way_mm);
    } else {
        for (const Vector& axis : unit_axes) {
            for (const double step_mm : {-spacing_mm, spacing_mm})
                add_times(samples_mm.emplace_back(point_mm), step_mm, axis);
        }
    }
    const auto& grid = dynamic_cast<const VoxelGrid&>(geometry_);
    std::vector<Site> sites;
    for (const Point& sample_mm : samples_mm) {
        Voxel voxel;
        for (int axis = 0; axis < 3; ++axis) {
            const double place = (sample_mm.at(axis) - grid.origin_mm().at(axis)) / spacing_mm;
            voxel.at(axis) = static_cast<int>(std::clamp(place, 0.0, grid.size().at(axis) - 1.0));
        }
        const Site site = grid.site_of(voxel);
        if (length_of(difference(site.position_mm, sample_mm)) <= spacing_mm &&
            source_.anatomy.shape.level_set.value_or(-1.0).at(std::array{site})[0] < 0)
            sites.push_back(site);
    }
    return sites;
}

bool ScarFinder::covers(const Point& point_mm, const std::optional<Point>& living_mm) const {
    if (!source_.scar && !source_.lesions) return false;
    const auto distance_mm = [&](const Point& other_mm) { return length_of(difference(other_mm, point_mm)); };
    return std::ranges::any_of(unscarred_sites(point_mm, living_mm), [&](const Site& site) {
        return !living_mm ||
               (distance_mm(*living_mm) > distance_mm(site.position_mm) + 1e-9 * geometry_.spacing_mm() &&
                source_.lesions.value_or(0.0).at(std::array{site})[0] != 0);
    });
}

}  // namespace tecido
