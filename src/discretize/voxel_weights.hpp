#pragma once

#include <array>

#include "discretize/material.hpp"

namespace tecido {

/// Something for each voxel of the 3 x 3 x 3 block around one.
template <class T>
struct Block {
    std::array<T, 27> values = {};

    T& operator[](const std::array<int, 3>& step) { return values[13 + step[0] + 3 * step[1] + 9 * step[2]]; }
    const T& operator[](const std::array<int, 3>& step) const {
        return values[13 + step[0] + 3 * step[1] + 9 * step[2]];
    }
    bool operator==(const Block&) const = default;
};

/// The couplings w of a voxel to its neighbours, in S/m: the divergence of the flux there is the sum
/// of w (V_neighbour - V) / spacing^2. Null marks a voxel that is not tissue.
///
/// They derive from an energy. Each corner of a voxel has a gradient, from the differences across the
/// faces that meet there, and adds gradient . tensor . gradient. So the operator is symmetric, which
/// conserves charge, and never amplifies, for any shape and any field of tensors. Across a wall the
/// gradient takes the value that lets no current through, and across a jump in conductivity the one
/// that makes the current continuous.
Block<double> voxel_couplings(const Block<const Coefficients*>& block, int dimension);

}  // namespace tecido
