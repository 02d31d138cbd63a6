#pragma once

#include "geometry/outer_facets.hpp"

namespace tecido {

/// The part of a domain's boundary that a case names.
struct BoundaryClaim {
    std::string name;
    Field where;
    std::int64_t priority = 0;
    bool may_be_point = false;  ///< whether it may hold at a corner alone, as a ground may
};

/// For each facet, the claim that has it, or -1. Refuses a claim that is left with none, and a tie.
std::vector<int> choose_boundaries(std::span<const BoundaryClaim> claims, std::span<const Facet> facets);

/// The same on a mesh. Tags and sets mark nodes, and those on a rim also belong to the sides beyond it. So a
/// condition on data selects a facet only if it holds with the data of every node of the side.
std::vector<int> choose_boundaries(std::vector<BoundaryClaim> claims, const MeshFacets& outer);

}  // namespace tecido
