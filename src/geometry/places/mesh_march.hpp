#pragma once

#include "geometry/places/place_finder.hpp"

namespace tecido {

/// The distance in mm from a place, along the shortest path through the elements that are open.
Source march_through_mesh(const SharedMesh& tissue, const SharedPlace& place, std::vector<bool> is_open);

}  // namespace tecido
