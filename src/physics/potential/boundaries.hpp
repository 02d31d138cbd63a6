#pragma once

#include "geometry/boundary_choice.hpp"

namespace tecido {

inline constexpr double metres_per_mm = 1e-3;

/// What a case says about a part of the boundary. Fluxes go inwards, in A/m^2 or C/m^2.
struct Boundary : BoundaryClaim {
    /// A `conductor` has one potential, which is such that a given total flows in.
    enum class Kind { potential, flux, total, conductor };

    Kind kind = Kind::potential;
    Field value;  ///< in V, as a flux, or as a total
    double contact_ohm_m2 = 0;

    [[nodiscard]] bool is_metal() const { return kind == Kind::potential || kind == Kind::conductor; }
};

/// The condition on each facet, for one solve.
struct FacetConditions {
    std::vector<int> boundary;  ///< -1 where none selects it, which insulates
    std::vector<bool> is_held;
    std::vector<double> values;  ///< a potential in V, which is 0 on a conductor at first; or a flux
    bool has_sources = true;

    /// With the same facets held, all values 0, and no sources.
    [[nodiscard]] FacetConditions cleared() const {
        return {boundary, is_held, std::vector<double>(values.size()), false};
    }
};

/// In m^2; or in m, or 1, with fewer dimensions.
double area_in_si(const Facet& facet, int dimension);

inline std::vector<BoundaryClaim> claims_of(std::span<const Boundary> boundaries) {
    return {boundaries.begin(), boundaries.end()};
}

/// `choices` are those of `choose_boundaries`.
FacetConditions assign_boundaries(std::span<const Boundary> boundaries, std::span<const Facet> facets,
                                  std::vector<int> choices, int dimension);

}  // namespace tecido
