#pragma once

#include "geometry/facet.hpp"
#include "geometry/mesh/mesh_nodes.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

/// The faces of voxels with no tissue beyond them, in the order of their slots.
std::vector<Facet> outer_facets(const VoxelGrid& grid);
/// Of one of those.
inline int axis_across(const Facet& face) { return face.normal[0] != 0 ? 0 : face.normal[1] != 0 ? 1 : 2; }

/// A face of a solid, an edge of a surface or an end of a line.
struct ElementSide {
    int element = 0;
    int size = 0;
    std::array<int, 4> nodes = {-1, -1, -1, -1};  ///< in a ring
};

/// Those that no second element has.
std::vector<ElementSide> outer_sides(const MeshNodes& nodes);

struct MeshFacets {
    std::vector<Facet> facets;       ///< in the order of their slots
    std::vector<ElementSide> sides;  ///< that each is part of
};

/// Each node's share of each side that no second element has. The elements are all of one dimension.
MeshFacets outer_facets(const MeshNodes& nodes);

}  // namespace tecido
