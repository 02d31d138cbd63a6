#pragma once

#include <filesystem>

#include "app/anatomy.hpp"
#include "app/section.hpp"

namespace tecido {

/// Reads a `[geometry]` that names a file: a mesh, which it may refine or voxelise, or an image.
Anatomy read_geometry_file(Section& root, const std::filesystem::path& folder);

/// Warns of a size that is more likely a mistaken unit. `unit` is where that would be set.
void check_plausible_size(const std::array<Point, 2>& bounds_mm, double spacing_mm, const Place& unit);

}  // namespace tecido
