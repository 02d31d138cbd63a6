#pragma once

#include "geometry/crossings.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

/// For the outer faces of voxels that no formula gives, in the order of their slots. See SurfaceNet.
std::vector<WallPoint> find_smoothed_walls(const VoxelGrid& grid, std::span<const Facet> faces);

}  // namespace tecido
