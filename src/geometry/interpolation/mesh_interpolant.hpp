#pragma once

#include "geometry/interpolation/interpolant.hpp"
#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// Interpolates values at the nodes by the shape functions of the closest element that has one at every
/// corner. A node in no such element stands alone. The spacing is the median edge.
Interpolant interpolate_mesh(Mesh mesh, std::vector<double> values);

}  // namespace tecido
