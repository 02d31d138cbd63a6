#pragma once

#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// With one more, the edges would outnumber an int.
inline constexpr int most_icosphere_subdivisions = 13;

/// A sphere about the origin of 10 * 4^subdivisions + 2 nodes, in triangles that face outwards.
///
/// Node 0 is the pole at +z and node 11 that at -z. Each subdivision keeps the nodes' numbers, and adds
/// a node on the sphere over the middle of each edge.
Mesh make_icosphere(int subdivisions, double radius_mm);

/// The same points, with each distinct edge once as a line, in ascending order of their nodes.
Mesh edges_of(const Mesh& triangles);

}  // namespace tecido
