#pragma once

#include "discretize/ventricles/lattice.hpp"

namespace tecido {

/// The spaces that a wall surrounds, though they are open at valves, at a cut, or through holes.
///
/// An empty cell's *enclosure* is the number of the lattice's 26 directions in which it sees the wall. It is
/// at most about 13 beside a convex surface. A cavity is a large region of high enclosure, grown outwards
/// until that has nearly fallen so far.
struct Cavities {
    static constexpr std::int8_t unknown = -1;  ///< the wall, or a pocket
    static constexpr std::int8_t open_air = 0;

    std::vector<std::int8_t> of_cell;  ///< or else a cavity's number, from 1 for the largest
    int count = 0;
};

Cavities find_cavities(const WallLattice& lattice);

}  // namespace tecido
