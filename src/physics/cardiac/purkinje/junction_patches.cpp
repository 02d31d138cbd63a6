#include "physics/cardiac/purkinje/junction_patches.hpp"

#include "geometry/mesh/mesh_nodes.hpp"
#include "physics/cardiac/beats/conduction_velocity.hpp"

namespace tecido {

namespace {

/// A wave crosses a patch's radius in so many upstrokes.
constexpr double patch_upstrokes = 4.5;

/// The inverse of the diffusivity at each junction. A mesh has its fibres in its elements.
std::vector<Tensor> inverse_diffusivities(const PlacedTree& tree, const JunctionMuscle& muscle) {
    const Geometry& geometry = muscle.finder.geometry();
    const auto* mesh = dynamic_cast<const MeshNodes*>(&geometry);
    std::vector<Site> sites;
    std::vector<std::size_t> junction_of_site;
    for (std::size_t junction = 0; junction < tree.junctions.size(); ++junction) {
        const Slot slot = tree.junctions[junction].slot;
        if (mesh == nullptr) sites.push_back(geometry.site(slot));
        for (const int at : mesh != nullptr ? mesh->elements_at(slot) : std::vector<int>())
            sites.push_back(mesh->tissue().element_site(mesh->elements()[at]));
        junction_of_site.resize(sites.size(), junction);
    }
    const SiteList list(static_cast<int>(sites.size()), [&](Slot at) { return sites[at]; });
    const MaterialMap map = muscle.map_of(list);
    const CoefficientField coefficients(list, map.zones, map.materials);
    std::vector<Tensor> tensors(tree.junctions.size());
    for (Slot at = 0; at < std::ssize(sites); ++at) {
        const auto& [conductivity, capacity] = coefficients.at(at);
        if (!(conductivity.trace() > 0)) continue;
        Tensor diffusivity = conductivity;
        for (int axis = 0; axis < 3; ++axis) diffusivity(axis, axis) += 1e-3 * conductivity.trace();
        for (double& entry : diffusivity.entries) entry /= capacity;
        tensors[junction_of_site[at]] = diffusivity.inverse();
    }
    return tensors;
}

}  // namespace

std::vector<JunctionPatch> find_patches(const PlacedTree& tree, const JunctionMuscle& muscle) {
    const Geometry& geometry = muscle.finder.geometry();
    const std::vector<Tensor> inverses = inverse_diffusivities(tree, muscle);
    std::vector<JunctionPatch> patches;
    for (const auto& [node, nearest] : tree.junctions) {
        const Tensor& inverse = inverses[patches.size()];
        const PlaneWave wave = muscle.wave_at(nearest);
        const bool conducts = wave.speed > 0 && inverse.trace() > 0;
        const auto travel_ms = [&](Slot slot, const Point& from_mm) {
            const Vector way_mm = difference(geometry.position_mm(slot), from_mm);
            return conducts ? std::sqrt(inverse.between(way_mm, way_mm)) / wave.speed : 0;
        };
        const Point& junction_mm = tree.sites[node].position_mm;
        JunctionPatch& patch =
            patches.emplace_back(JunctionPatch{{{nearest, travel_ms(nearest, junction_mm)}}});
        std::set<Slot> seen = {nearest};
        for (std::size_t next = 0; next < patch.nodes.size() && conducts; ++next) {
            for (const Slot slot : neighbours_of(geometry, patch.nodes[next].slot)) {
                if (!muscle.finder.has_cells(slot) || !seen.insert(slot).second) continue;
                if (next == 0 ||
                    travel_ms(slot, geometry.position_mm(nearest)) < patch_upstrokes * wave.upstroke_ms) {
                    patch.nodes.push_back({slot, travel_ms(slot, junction_mm)});
                } else {
                    patch.around.push_back(slot);
                }
            }
        }
    }
    return patches;
}

}  // namespace tecido
