#pragma once

#include "geometry/mesh/mesh_nodes.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

/// Three slots. Neighbours turn the same way: anticlockwise seen from outside, or on a flat sheet from +z.
using Triangle = std::array<Slot, 3>;

/// The numbers of the triangles that have each slot.
IndexLists triangles_at_slots(const std::vector<Triangle>& surface, const Geometry& geometry);

// The surface that a camera would see, through the nodes for which `counts` holds: a sheet itself, or the
// skin of a solid. Cables and bare networks have none.

std::vector<Triangle> surface_triangles(const VoxelGrid& grid, const std::vector<bool>& counts);
/// `shown` is the nodes' own mesh, or a surface through the nodes of a network.
std::vector<Triangle> surface_triangles(const MeshNodes& nodes, const Mesh& shown,
                                        const std::vector<bool>& counts);

}  // namespace tecido
