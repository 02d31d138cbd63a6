#pragma once

#include "discretize/ventricles/cavities.hpp"

namespace tecido {

/// Faces of a wall. One ventricle has no right endocardium.
struct VentricleSurfaces {
    std::vector<int> base;
    std::vector<int> epicardium;
    std::vector<int> endocardium;
    std::vector<int> right_endocardium;
    // Of a wall that is open at the apex: the rim of that opening, and its centre.
    std::vector<int> apical_cut;
    Point apical_opening_mm = {};
    std::optional<Point> aorta_mm;  ///< the smaller of the left cavity's openings, if it has two at the base
};

/// Tells the surfaces apart as the pieces into which a base cuts the rest. Empty unless there are two or
/// three.
std::optional<VentricleSurfaces> find_surfaces(const Wall& wall, std::vector<int> base);

/// Tells them apart by the one or two cavities that they face. The base is the rim of the cavities' openings.
/// Empty if they have none. A wall that is open at both ends has its base at the wider, unless a rough way up
/// from the apex is given.
std::optional<VentricleSurfaces> find_surfaces(const Wall& wall, const WallLattice& lattice,
                                               const Cavities& cavities,
                                               const std::optional<Vector>& upwards = {});

}  // namespace tecido
