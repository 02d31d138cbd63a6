#pragma once

#include "discretize/ventricles/wall.hpp"

namespace tecido {

/// Each node's straight distance from the nearest of some faces: from the centre of a voxel's, or from the
/// corners of an element's. It is infinite if there are none.
std::vector<float> distances_from(const Wall& wall, std::span<const int> faces);

}  // namespace tecido
