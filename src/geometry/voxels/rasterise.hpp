#pragma once

#include <functional>

#include "base/error.hpp"
#include "geometry/mesh/mesh.hpp"
#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

/// The tetrahedron or the parallelepiped that three edges from one corner span.
struct RasterPiece {
    Point corner = {};
    std::array<Vector, 3> edges = {};
    bool is_tetrahedron = false;
    int tag = 0;

    [[nodiscard]] double volume() const;
    [[nodiscard]] PointBounds bounds() const;
    /// Whether it has no volume but for rounding.
    [[nodiscard]] bool is_flat() const;
    /// The gradient of the coordinate that rises from 0 to 1 along each edge. It must not be flat.
    [[nodiscard]] std::array<Vector, 3> gradients() const;
    /// The same piece, from mm into the coordinates of `in_voxels`.
    [[nodiscard]] RasterPiece in_voxels_of(const VoxelImage& image) const;
};

struct Raster {
    VoxelImage image;           ///< with tags, and no data yet
    std::vector<int> owners;    ///< for each voxel, the first piece that holds its centre
    bool has_overlaps = false;  ///< whether any centre is in two pieces
};

/// The voxels whose centres lie in some pieces, in ascending order, on a grid that starts at the pieces'
/// lower bounding corner. Time and memory follow the pieces and their voxels, not the box around them.
///
/// A tetrahedron holds all its faces. A parallelepiped holds only its lower ones, so that an image does not
/// grow when it is sampled on the borders of its voxels.
Raster rasterise(int pieces, const std::function<RasterPiece(int)>& piece_mm, const VoxelBudget& budget);

/// The voxels whose centres lie in a solid element, in ascending order, on a grid that starts at the
/// solids' lower bounding corner. A centre on a shared face goes to the earlier element.
///
/// `data` holds the node arrays, interpolated at the centres, and then the element arrays. A set of
/// nodes becomes the voxels within one spacing of the corners, edges, faces and solids that it spans.
VoxelImage voxelise_mesh(const Mesh& mesh_mm, double spacing_mm, const Place& spacing_place);

/// The voxels whose centres lie inside the closed surfaces of a mesh, in ascending order and with the tag 0.
///
/// A surface inside another bounds a cavity, and surfaces that cross are united. Cracks and small holes are
/// closed, but an open surface is refused. `data` holds the arrays of the nearest node and face, and a
/// `tag_array` for each tag of the faces.
VoxelImage fill_surface(const Mesh& mesh_mm, double spacing_mm, const Place& spacing_place);

/// Sets `marks` to 1 for the voxels, which must ascend, within one spacing of what the chosen corners of each
/// face or line span.
void mark_beside_faces(const Mesh& mesh_mm, const std::function<bool(int element, int node)>& is_chosen,
                       const VoxelImage& image, std::vector<double>& marks);

}  // namespace tecido
