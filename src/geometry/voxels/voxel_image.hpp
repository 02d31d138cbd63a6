#pragma once

#include <cstdint>

#include "expr/field.hpp"
#include "geometry/data_array.hpp"

namespace tecido {

/// Some of the cubic voxels of a box, with what a file says about each. The box is no larger than they need.
struct VoxelImage {
    Point origin_mm = {};  ///< the box's corner
    std::array<int, 3> size = {1, 1, 1};
    double spacing_mm = 1;
    /// In the user's order: each one's number in the box, where x is fastest. None stands twice.
    std::vector<std::int64_t> voxels;
    std::vector<int> tags;        ///< for each of those
    std::vector<DataArray> data;  ///< likewise
    /// Where a list of cells was resampled: how many it had, and each voxel's.
    std::size_t file_cells = 0;
    std::vector<int> cell_of_voxel;
};

}  // namespace tecido
