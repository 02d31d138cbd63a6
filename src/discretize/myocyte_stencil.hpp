#pragma once

#include "discretize/voxel_stencil.hpp"
#include "geometry/voxels/myocyte_layout.hpp"

namespace tecido {

/// Finite volumes whose faces conduct by their kind. A junction's conductance is that of the whole face,
/// from one centre to the next. The grid and the layout must outlive the result.
std::unique_ptr<Discretisation> discretise_myocytes(const VoxelGrid& grid, const MyocyteLayout& layout,
                                                    double depth_mm, const MaterialMap& map,
                                                    const Scope& scope);

}  // namespace tecido
