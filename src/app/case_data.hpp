#pragma once

#include <filesystem>

#include "app/section.hpp"
#include "geometry/mesh/mesh.hpp"
#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

// These read the files of `[data]`, and put their arrays in place of any of the same names.
// `unit_mm` is the length unit of the geometry's own file.

void attach_data(Section& root, const std::filesystem::path& folder, double unit_mm, Mesh& mesh);
void attach_data(Section& root, const std::filesystem::path& folder, double unit_mm, VoxelImage& image);

/// A length unit, such as "um", in mm.
double as_length_unit(const Setting& setting);

}  // namespace tecido
