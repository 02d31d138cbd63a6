#pragma once

#include "geometry/boundary_choice.hpp"

namespace tecido {

inline constexpr double metres_per_mm = 1e-3;

/// What a case says about a part of the boundary. Fluxes go inwards, in A/m^2 or C/m^2.
struct Boundary : BoundaryClaim {
    enum class Kind { potential, flux, total };

    Kind kind = Kind::potential;
    Field value;  ///< in V, as a flux, or as a total that is spread evenly over the area
};

/// The condition on each facet.
struct FacetConditions {
    std::vector<int> boundary;  ///< -1 where none selects it, which insulates
    std::vector<bool> is_held;
    std::vector<double> values;  ///< a potential in V, or a flux

    /// With the same facets held, and all values 0.
    [[nodiscard]] FacetConditions cleared() const {
        return {boundary, is_held, std::vector<double>(values.size())};
    }
};

/// In m^2; or in m, or 1, with fewer dimensions.
double area_in_si(const Facet& facet, int dimension);

/// Refuses a boundary that selects nothing, a tie between two, and a problem with no fixed potential.
FacetConditions assign_boundaries(std::span<const Boundary> boundaries, std::span<const Facet> facets,
                                  std::vector<int> choices, int dimension);
inline std::vector<BoundaryClaim> claims_of(std::span<const Boundary> boundaries) { return {boundaries.begin(), boundaries.end()}; }

}  // namespace tecido
