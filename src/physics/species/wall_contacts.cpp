#include "physics/species/wall_contacts.hpp"

#include "geometry/cloud/cloud_generator.hpp"
#include "geometry/voxels/smoothed_walls.hpp"
#include "physics/species/species_case.hpp"

namespace tecido {

namespace {

/// A wall that passes closer to a voxel's centre, in spacings, would make it needlessly stiff.
constexpr double least_reach = 0.05;

/// The wall's own, outwards.
Vector normal_at(const OuterFaces& faces, int face) {
    return times(faces.points[face].facing(),
                 difference(faces.outer.facets[face].normal, faces.points[face].slopes));
}

/// The first outer face on the way of a link. The voxels of a periodic box go on at its other side.
std::optional<std::pair<int, Voxel>> face_on_way(const CutLink& cut, std::span<const Facet> faces,
                                                 const VoxelGrid& grid) {
    const Voxel start = grid.voxel_of(cut.slot);
    Slot slot = cut.slot;
    for (Voxel gone = {}; gone != cut.step && slot >= 0;) {
        const auto when = [&](int axis) {
            return cut.step[axis] == 0 ? HUGE_VAL : (std::abs(gone[axis]) + 0.5) / std::abs(cut.step[axis]);
        };
        const int next = std::ranges::min({0, 1, 2}, {}, when);
        for (const Facet& face : std::ranges::equal_range(faces, slot, {}, &Facet::row)) {
            const int axis = axis_across(face);
            if (when(axis) == when(next) && face.normal[axis] * cut.step[axis] > 0)
                return std::pair(static_cast<int>(&face - faces.data()), gone);
        }
        gone[next] += cut.step[next] > 0 ? 1 : -1;
        Voxel voxel = {};
        for (int axis = 0; axis < 3; ++axis) {
            const int size = grid.size()[axis];
            voxel[axis] = ((start[axis] + gone[axis]) % size + size) % size;
        }
        slot = grid.slot_of(voxel);
    }
    return std::nullopt;
}

/// Each voxel with a face has a contact, even if nothing diffuses there.
Contacts bare_contacts(const OuterFaces& faces, const std::vector<bool>& is_chosen) {
    Contacts contacts;
    for (std::size_t at = 0; at < is_chosen.size(); ++at) {
        if (!is_chosen[at]) continue;
        const std::int64_t node = faces.outer.facets[at].site.node;
        contacts[node].samples.emplace_back(Site{faces.points[at].position_mm, node}, 1e-100);
    }
    return contacts;
}

}  // namespace

OuterFaces find_outer_faces(const SpeciesCase& settings, const Geometry& geometry) {
    if (settings.anatomy.mesh) return {outer_facets(dynamic_cast<const MeshNodes&>(geometry))};
    const auto& grid = dynamic_cast<const VoxelGrid&>(geometry);
    const auto is_in_box = [&](const Facet& facet, bool with_periods) {
        Voxel beyond = grid.voxel_of(facet.row);
        for (int axis = 0; axis < 3; ++axis) {
            beyond[axis] += static_cast<int>(facet.normal[axis]);
            if (with_periods && settings.is_periodic[axis])
                beyond[axis] = (beyond[axis] + grid.size()[axis]) % grid.size()[axis];
        }
        return with_periods ? grid.slot_of(beyond) >= 0 : grid.number_at(beyond) >= 0;
    };
    OuterFaces faces{{outer_facets(grid)}};
    std::vector<Facet>& facets = faces.outer.facets;
    std::erase_if(facets, [&](const Facet& facet) { return is_in_box(facet, true); });
    const Field zones = zone_field(grid.shape().level_set, grid.shape().scar, {});
    faces.points = zones.is_uniform()    ? std::vector<WallPoint>()
                   : zones.has_sources() ? find_smoothed_walls(grid, facets)
                                         : find_walls(zones, facets, grid.spacing_mm(), grid.dimension());
    faces.are_estimated = zones.has_sources();
    faces.points.resize(facets.size());
    for (std::size_t at = 0; at < facets.size(); ++at) {
        if (zones.is_uniform() ||
            (!zones.has_sources() && !is_in_box(facets[at], false) && faces.points[at].reach > 0.5))
            faces.points[at] = {facets[at].site.position_mm};
    }
    return faces;
}

std::vector<const CutLink*> cuts_by_face(const OuterFaces& faces, std::span<const CutLink> cuts) {
    const std::vector<Facet>& facets = faces.outer.facets;
    std::vector<const CutLink*> found(facets.size());
    for (const CutLink& cut : cuts) {
        for (const Facet& face : std::ranges::equal_range(facets, cut.slot, {}, &Facet::row)) {
            if (face.normal == as_vector(cut.step)) found[&face - facets.data()] = &cut;
        }
    }
    return found;
}

Site Contact::mean_site() const {
    Site mean = samples[0].first;
    for (double total = 0; const auto& [site, weight] : samples)
        add_times(mean.position_mm, weight / (total += weight),
                  difference(site.position_mm, mean.position_mm));
    return mean;
}

Contacts contacts_of_mesh(const OuterFaces& faces, const std::vector<bool>& is_chosen, const Geometry& nodes,
                          std::span<const double> volumes_mm3) {
    Contacts contacts;
    for (std::size_t at = 0; at < is_chosen.size(); ++at) {
        if (!is_chosen[at]) continue;
        const Facet& facet = faces.outer.facets[at];
        const double per_mm = facet.area / volumes_mm3[facet.row];
        Contact& contact = contacts[nodes.site(facet.row).node];
        contact.area_per_mm += per_mm;
        contact.conductance_per_mm2 += 2 * per_mm / nodes.spacing_mm();
        add_times(contact.opening_per_mm, per_mm, facet.normal);
        contact.samples.emplace_back(Site{facet.site.position_mm, facet.site.node}, per_mm);
    }
    return contacts;
}

Contacts contacts_by_area(const OuterFaces& faces, const std::vector<bool>& is_chosen, const VoxelGrid& grid,
                          std::span<const CutLink> cuts, const CoefficientField& tensors) {
    Contacts contacts = bare_contacts(faces, is_chosen);
    const double spacing_mm = grid.spacing_mm();
    const std::vector<const CutLink*> of_faces = cuts_by_face(faces, cuts);
    for (int at = 0; at < std::ssize(is_chosen); ++at) {
        if (!is_chosen[at]) continue;
        const Facet& face = faces.outer.facets[at];
        const WallPoint& wall = faces.points[at];
        const Vector normal = normal_at(faces, at);
        const double across = tensors.at(face.row).conductivity_S_per_m.between(normal, normal);
        for (const auto& [slot, way, share] : of_faces[at]->receivers) {
            // A curved wall soon leaves its tangent plane.
            double depth = std::max(dot(difference(times(wall.reach, face.normal), way), normal),
                                    least_reach * wall.facing());
            for (const Facet& own : std::ranges::equal_range(faces.outer.facets, slot, {}, &Facet::row)) {
                const WallPoint& near = faces.points[&own - faces.outer.facets.data()];
                if (own.normal == difference(face.normal, way))
                    depth = std::max(near.reach, least_reach) * near.facing();
            }
            const double per_mm = share * wall.facing() / spacing_mm;
            Contact& contact = contacts[grid.site(slot).node];
            contact.area_per_mm += per_mm;
            contact.conductance_per_mm2 += per_mm * across / (depth * spacing_mm);
            contact.samples.emplace_back(Site{wall.position_mm, face.site.node}, per_mm);
        }
    }
    return contacts;
}

Contacts contacts_by_links(const OuterFaces& faces, const std::vector<bool>& is_chosen, const VoxelGrid& grid,
                           std::span<const CutLink> cuts) {
    Contacts contacts = bare_contacts(faces, is_chosen);
    const double spacing_mm = grid.spacing_mm();
    const auto [low_mm, high_mm] = grid.bounds_mm();
    for (const CutLink& cut : cuts) {
        const auto found = face_on_way(cut, faces.outer.facets, grid);
        if (!found || !is_chosen[found->first]) continue;
        const auto& [at, gone] = *found;
        const Facet& face = faces.outer.facets[at];
        const Vector normal = normal_at(faces, at);
        const double inwards = -dot(cut.excess, normal);
        if (!(inwards > 1e-6 * length_of(cut.excess))) continue;
        // The wall pulls against the excess, from where that way meets it. These are in spacings.
        Vector to_wall = times(faces.points[at].reach, face.normal);
        add_times(to_wall, 1, as_vector(gone));
        const double depth = std::max(0.0, dot(to_wall, normal));
        const double per_mm2 = inwards / std::max(depth, least_reach * inwards / length_of(cut.excess)) /
                               (spacing_mm * spacing_mm);
        Site site{faces.points[at].position_mm, face.site.node};
        add_times(to_wall, depth / inwards, cut.excess);
        add_times(site.position_mm, -spacing_mm, to_wall);
        for (int axis = 0; axis < grid.dimension(); ++axis)
            site.position_mm[axis] = std::clamp(site.position_mm[axis], low_mm[axis], high_mm[axis]);
        Contact& contact = contacts[grid.site(cut.slot).node];
        contact.conductance_per_mm2 += per_mm2;
        contact.samples.emplace_back(site, per_mm2);
    }
    return contacts;
}

void add_openings(const OuterFaces& faces, const std::vector<bool>& is_chosen, const VoxelGrid& grid,
                  std::span<const CutLink> cuts, Contacts& contacts) {
    const std::vector<const CutLink*> of_faces = cuts_by_face(faces, cuts);
    for (int at = 0; at < std::ssize(is_chosen); ++at) {
        if (!is_chosen[at]) continue;
        Contact& contact = contacts[faces.outer.facets[at].site.node];
        add_times(contact.opening_per_mm, -1 / grid.spacing_mm(), of_faces[at]->excess);
        if (faces.points[at].facing() < 0.9999) add_times(contact.slant, 1, normal_at(faces, at));
    }
    for (auto& entry : contacts) entry.second.slant = unit_across(entry.second.slant, {}).value_or(Vector{});
}

}  // namespace tecido
