#pragma once

#include <span>

#include "geometry/voxels/rasterise.hpp"

namespace tecido {

/// A set of nodes as a set of voxels: those less than one spacing from a corner, edge, face or whole
/// tetrahedron whose nodes are all in it. So every voxel that shows a face to a surface is in its set.
///
/// The raster's pieces are the `tetrahedra`.
DataArray voxelise_set(const DataArray& set, const std::vector<Point>& points_mm,
                       std::span<const std::array<int, 4>> tetrahedra, const Raster& raster);

}  // namespace tecido
