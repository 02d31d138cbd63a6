#pragma once

#include "geometry/voxels/surface_net.hpp"
#include "physics/potential/boundaries.hpp"
#include "physics/potential/corner_rows.hpp"

namespace tecido {

/// The boundary of smoothed voxels. A row has one facet for each condition around it.
struct CornerFacets {
    std::vector<Facet> facets;
    FacetConditions conditions;
    std::vector<double> depths_ohm_m2;  ///< see BalanceSystem
};

/// The boundaries choose among the voxels' own faces.
CornerFacets find_corner_facets(const SurfaceNet& net, const CornerRows& rows,
                                std::span<const Boundary> boundaries,
                                const std::function<double(Slot)>& conductivity_of);

}  // namespace tecido
