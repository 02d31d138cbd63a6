#include "physics/potential/potential_system.hpp"

#include "discretize/voxel_stencil.hpp"
#include "geometry/outer_facets.hpp"
#include "physics/potential/balance_system.hpp"

namespace tecido {

namespace {

/// From the potentials on the voxel's own faces, so that it holds right up to another medium.
Vector gradient_in_voxel(const VoxelGrid& grid, std::span<const double> coefficients,
                         const Surroundings& around) {
    const double own_V = around.potentials_V[around.slot];
    const Voxel voxel = grid.voxel_of(around.slot);
    Vector rise_V = {};
    for (int axis = 0; axis < grid.dimension(); ++axis) {
        for (const int step : {-1, 1}) {
            Voxel beyond = voxel;
            beyond[axis] += step;
            const Slot other = grid.slot_of(beyond);
            if (other < 0) continue;
            const double share = coefficients[other] / (coefficients[other] + coefficients[around.slot]);
            rise_V[axis] += step * share * (around.potentials_V[other] - own_V);
        }
    }
    for (std::size_t at = 0; at < around.facets.size(); ++at)
        add_times(rise_V, around.facet_potentials_V[at] - own_V, around.facets[at].normal);
    return times(1 / (grid.spacing_mm() * metres_per_mm), rise_V);
}

}  // namespace

std::unique_ptr<PotentialSystem> make_grid_system(Device& device, const VoxelGrid& grid,
                                                  const PotentialProblem& problem, std::vector<Slot> probes) {
    Media media(grid, problem);
    Balance balance{grid.dimension(), std::move(media.sources), outer_facets(grid)};
    balance.conditions = assign_boundaries(problem.boundaries, balance.facets, choose_boundaries(claims_of(problem.boundaries), balance.facets), grid.dimension());
    const double spacing_m = grid.spacing_mm() * metres_per_mm;
    const double volume = std::pow(spacing_m, grid.dimension());
    for (double& source : balance.sources_A) source *= volume;
    for (const Facet& facet : balance.facets)
        balance.contacts_S.push_back(media.coefficients[facet.row] * area_in_si(facet, grid.dimension()) /
                                     (spacing_m / 2));
    balance.gradient_V_per_m = [&grid,
                                coefficients = std::move(media.coefficients)](const Surroundings& around) {
        return gradient_in_voxel(grid, coefficients, around);
    };
    return make_balance_system(device, grid, *discretise_voxels(grid, media.map, Scope::whole(grid)),
                               std::move(balance), problem, std::move(probes));
}

}  // namespace tecido
