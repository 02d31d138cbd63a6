#pragma once

#include "discretize/voxel_stencil.hpp"

namespace tecido {

/// For tensors that lie along the grid. Along each axis, with K the usual stencil's matrix and W the larger
/// of a voxel's two couplings, it is K + K W^-1 K / 12. So it is symmetric and never amplifies, at any wall
/// or jump; it is of fourth order where the tissue is uniform, walls included.
DiffusionOperator assemble_fourth_order_stencil(const VoxelGrid& grid, const CoefficientField& coefficients,
                                                const Scope& scope);

}  // namespace tecido
