#pragma once

#include <cstdint>

#include "geometry/interpolation/interpolant.hpp"

namespace tecido {

/// A box of cubic voxels with a value in each.
struct VoxelValues {
    std::array<std::int64_t, 3> size = {1, 1, 1};
    Point origin_mm = {};  ///< the box's corner
    double spacing_mm = 1;
    std::vector<double> values;  ///< with x fastest, and NaN outside the tissue
};

/// Multilinear between the centres of the tissue's voxels, and constant over its outer half voxel and
/// along any axis with a single voxel. Just outside it has the value at the tissue's closest point.
Interpolant interpolate_voxels(VoxelValues voxels);

}  // namespace tecido
