#include "discretize/ventricles/wall.hpp"

#include "geometry/mesh/shape_functions.hpp"
#include "geometry/nearest_points.hpp"
#include "geometry/outer_facets.hpp"

namespace tecido {

namespace {

constexpr int any_segment_width = 8;

WallFace face_of(const VoxelGrid& grid, const Facet& facet, int node) {
    WallFace face{4, {node, node, node, node}, {}, facet.site.position_mm, facet.area};
    const auto axis =
        std::ranges::find_if(facet.normal, [](double part) { return part != 0; }) - facet.normal.begin();
    for (int corner = 0; corner < 4; ++corner) {
        Voxel at = grid.voxel_of(facet.row);
        at[axis] += facet.normal[axis] > 0 ? 1 : 0;
        at[(axis + 1) % 3] += corner % 2;
        at[(axis + 2) % 3] += corner / 2;
        face.corners[corner] =
            at[0] + (grid.size()[0] + std::int64_t{1}) * (at[1] + (grid.size()[1] + std::int64_t{1}) * at[2]);
    }
    return face;
}

WallFace face_of(const MeshNodes& nodes, const ElementSide& side) {
    const auto point = [&](int corner) { return nodes.tissue().mesh().points[side.nodes[corner]]; };
    WallFace face{side.size};
    for (int corner = 0; corner < side.size; ++corner) {
        face.corners[corner] = face.nodes[corner] = nodes.slots_of_nodes()[side.nodes[corner]];
        add_times(face.centre_mm, 1.0 / side.size, point(corner));
    }
    face.area_mm2 =
        length_of(cross(difference(point(2), point(0)), difference(point(side.size - 1), point(1)))) / 2;
    return face;
}

}  // namespace

std::vector<int> Wall::select_faces(const Field& where) const {
    const SiteList corners(4 * static_cast<int>(faces.size()), [&](int at) {
        const WallFace& face = faces[at / 4];
        Site site = sites[face.nodes[at % 4 % face.size]];
        if (is_of_voxels) site.position_mm = face.centre_mm;
        return site;
    });
    std::vector<int> counts(faces.size());
    std::vector<int> selected;
    for (const int at : corners.select(where)) {
        if (++counts[at / 4] == 4) selected.push_back(at / 4);
    }
    return selected;
}

Wall wall_of(const VoxelShape& shape) {
    const VoxelGrid grid(shape, any_segment_width);
    Wall wall{.spacing_mm = grid.spacing_mm(),
              .is_of_voxels = true,
              .node_of_site = std::vector<int>(static_cast<std::size_t>(shape.box_voxels()), -1)};
    wall.sites.reserve(grid.nodes());
    for (Slot slot = 0; slot < grid.numbering().owned; ++slot) {
        if (!grid.is_used(slot)) continue;
        const int node = wall.nodes();
        wall.node_of_site[wall.sites.emplace_back(grid.site(slot)).node] = node;
    }
    wall.couplings =
        build_matrix(wall.nodes(), wall.nodes(), [&](int node, std::vector<SparseMatrix::Entry>& entries) {
            const std::int64_t number = wall.sites[node].node;
            std::int64_t stride = 1;
            for (const int size : grid.size()) {
                for (const int step : {-1, 1}) {
                    const std::int64_t beside = number / stride % size + step;
                    if (beside >= 0 && beside < size && wall.node_of_site[number + step * stride] >= 0)
                        entries.push_back({wall.node_of_site[number + step * stride], wall.spacing_mm});
                }
                stride *= size;
            }
        });
    for (const Facet& facet : outer_facets(grid))
        wall.faces.push_back(face_of(grid, facet, wall.node_of_site[facet.site.node]));
    return wall;
}

Wall wall_of(const TissueMesh& tissue) {
    const Mesh& mesh = tissue.mesh();
    const Source is_no_solid = [&](const Site& site) { return dimension_of(mesh.shapes[site.element]) < 3; };
    const MeshNodes nodes(tissue, Field::from_source(is_no_solid, {}), any_segment_width);
    Wall wall{.spacing_mm = tissue.spacing_mm(), .node_of_site = nodes.slots_of_nodes()};
    std::vector<Point> points_mm;
    points_mm.reserve(nodes.nodes());
    for (Slot slot = 0; slot < nodes.nodes(); ++slot)
        points_mm.push_back(wall.sites.emplace_back(nodes.site(slot)).position_mm);
    wall.couplings =
        build_matrix(wall.nodes(), wall.nodes(), [&](int node, std::vector<SparseMatrix::Entry>& entries) {
            for (const int position : nodes.elements_at(node)) {
                const std::span<const int> corners = mesh.corners_of(nodes.elements()[position]);
                const ElementSamples samples(mesh, nodes.elements()[position]);
                const auto is_own = [&](std::size_t at) { return corners[at] == wall.sites[node].node; };
                for (std::size_t pair = 0; pair < corners.size() * corners.size(); ++pair) {
                    const std::size_t own = pair / corners.size();
                    const std::size_t other = pair % corners.size();
                    if (!is_own(own) || is_own(other)) continue;
                    double coupling = 0;
                    for (const ShapeSample& sample : samples.all())
                        coupling -= sample.weight * dot(sample.gradients[own], sample.gradients[other]);
                    entries.push_back({wall.node_of_site[corners[other]], coupling});
                }
            }
        });
    for (const ElementSide& side : outer_sides(nodes)) wall.faces.push_back(face_of(nodes, side));
    if (wall.nodes() < mesh.nodes()) {
        const Matching matching = match_points(points_mm, mesh.points);
        for (int node = 0; node < mesh.nodes(); ++node) {
            if (wall.node_of_site[node] < 0) wall.node_of_site[node] = matching.nearest[node];
        }
    }
    return wall;
}

}  // namespace tecido
