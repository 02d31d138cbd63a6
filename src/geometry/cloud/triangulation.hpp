#pragma once

#include "geometry/cloud/cloud_shape.hpp"

namespace tecido {

/// The triangles or tetrahedra between some points: those of the mesh that they came from, or else those of
/// Delaunay that the normals do not put outside. Every point is a corner of at least one.
std::vector<std::array<int, 4>> join_points(const PointCloud& cloud);

}  // namespace tecido
