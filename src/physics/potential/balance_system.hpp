#pragma once

// What voxels and meshes share: a balance of fluxes at each node, from the operator of diffusion.

#include "discretize/diffusion_operator.hpp"
#include "discretize/material.hpp"
#include "geometry/geometry.hpp"
#include "physics/potential/potential_system.hpp"

namespace tecido {

/// A problem's media on voxels or on elements.
struct Media {
    /// Refuses a coefficient that is not positive.
    Media(const Sites& cells, const PotentialProblem& problem);

    MaterialMap map;  ///< with a capacity of 1, so that masses are volumes
    std::vector<double> coefficients;
    std::vector<double> sources;
};

/// The solution at one node and on its facets.
struct Surroundings {
    Slot slot = 0;
    std::span<const double> potentials_V;  ///< of all slots
    std::span<const Facet> facets;
    std::span<const double> facet_potentials_V;
};

/// In SI units, as for currents; with fewer dimensions, per m or m^2.
struct Balance {
    int dimension = 3;
    std::vector<double> sources_A;  ///< by slot
    std::vector<Facet> facets;      ///< in the order of their rows
    FacetConditions conditions;
    /// From each facet to its node. Empty if facets lie at their nodes.
    std::vector<double> contacts_S;
    /// It is called from several threads at once.
    std::function<Vector(const Surroundings&)> gradient_V_per_m;
};

/// Refuses a piece that no fixed potential holds. The geometry must outlive the result.
std::unique_ptr<PotentialSystem> make_balance_system(Device& device, const Geometry& geometry,
                                                     Discretisation& discretisation, Balance balance,
                                                     const PotentialProblem& problem,
                                                     std::vector<Slot> probes);

}  // namespace tecido
