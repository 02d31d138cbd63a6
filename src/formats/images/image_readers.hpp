#pragma once

#include <filesystem>
#include <optional>

#include "base/error.hpp"
#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

/// The cells of a MonoAlg3D .alg file, which is in micrometres unless `unit_mm` is given. Further columns
/// become arrays, called "column7", "column8" and so on unless a first line names every column.
///
/// Equal cubes at their own spacing are kept one to one, in the file's order. Anything else is
/// resampled at `spacing_mm`, which defaults to the shortest side of any cell: each new voxel, in
/// ascending order, takes the values of the first cell that holds its centre.
VoxelImage read_alg(const std::filesystem::path& path, const Place& named_at,
                    std::optional<double> spacing_mm, std::optional<double> unit_mm);

}  // namespace tecido
