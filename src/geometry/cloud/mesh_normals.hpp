#pragma once

#include <optional>

#include "geometry/mesh/mesh.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

/// By node, the outward unit normal of a mesh's elements of one dimension, which is 2 (in the plane z = 0) or
/// 3. It is zero at inner nodes, and empty at those of no such element.
///
/// Faces count by their angle at a node, so an edge has the mean of its sides however they are cut up.
std::vector<std::optional<Vector>> mesh_normals(const Mesh& mesh, int dimension);

}  // namespace tecido
