#pragma once

#include "device/kernels/index.hpp"

namespace tecido::kernel {

/// From a voxel to a neighbour.
struct Arm {
    int x, y, z;
};

/// Those of a stencil that reaches two voxels along each axis.
constexpr int long_arms = 12;

/// Arm `index` of a stencil with `arms` in all: 2, 4 or 6 to the faces in 1, 2 or 3 dimensions, and
/// 8 or 18 with those to the edges, which fibres at an angle to the grid need.
TECIDO_INLINE constexpr Arm arm_of(int arms, int index) {
    const int sign = index % 2 == 0 ? -1 : 1;
    const int faces = arms == 8 ? 4 : 6;
    if (index < faces || arms == long_arms) {
        const int axis = index / 2 % 3;
        const int length = index < faces ? sign : 2 * sign;
        return {axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0};
    }
    const int plane = (index - faces) / 4;
    const int other = (index - faces) % 4 < 2 ? -1 : 1;
    return plane == 0 ? Arm{sign, other, 0} : plane == 1 ? Arm{sign, 0, other} : Arm{0, sign, other};
}

/// The other rows along x that a stencil reaches.
TECIDO_INLINE constexpr int rows_reached(int arms) {
    return arms == 2 ? 0 : arms == 6 ? 4 : arms >= long_arms ? 8 : 2;
}

/// Which of those an arm ends in; -1 for the voxel's own row.
TECIDO_INLINE constexpr int row_of(Arm arm) {
    if (arm.y * arm.y + arm.z * arm.z == 4) return arm.z == 0 ? 4 + (arm.y + 2) / 4 : 6 + (arm.z + 2) / 4;
    if (arm.z == 0) return arm.y == 0 ? -1 : (arm.y + 1) / 2;
    return arm.y == 0 ? 2 + (arm.z + 1) / 2 : 4 + (arm.y + 1) / 2 + (arm.z + 1);
}

/// Only a GPU's stencil with so many arms may have 16-bit weights.
constexpr int halved_arms = 18;

/// Where one of those lies in its pattern. A node's first 16 come in two loads, and its last two in a third.
TECIDO_INLINE constexpr int half_place(int arm, int lane) {
    return arm < 16 ? (arm / 8 * 8 + lane) * 8 + arm % 8 : 128 + 2 * lane + arm % 2;
}

/// Weights between neighbours: a stencil on voxels, or sparse rows.
struct OperatorData {
    const void* weights;  ///< Scalar: [pattern][arm][slot of the segment], or [entry][slot of the segment]
    /// A stencil's pattern for each segment; for sparse rows, each segment's first entry, and the end.
    const Index* patterns;
    /// A stencil's [segment][row], or null for a full box; for sparse rows, the slot of each weight.
    const Index* neighbours;
    Index box_row_offsets[8];  ///< [row], for a full box
    float half_unit;           ///< if not 0, the weights are 16-bit floats in this unit; see `half_place`
};

}  // namespace tecido::kernel
