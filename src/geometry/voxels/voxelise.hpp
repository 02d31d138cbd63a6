#pragma once

#include "base/error.hpp"
#include "geometry/mesh/mesh.hpp"
#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

/// The voxels whose centres lie in a solid element, in ascending order, on a grid that starts at the
/// solids' lower bounding corner. A centre on a shared face goes to the earlier element.
///
/// `data` holds the node arrays, interpolated at the centres, and then the element arrays. A set of
/// nodes becomes the voxels within one spacing of the corners, edges, faces and solids that it spans.
VoxelImage voxelise_mesh(const Mesh& mesh_mm, double spacing_mm, const Place& spacing_place);

}  // namespace tecido
