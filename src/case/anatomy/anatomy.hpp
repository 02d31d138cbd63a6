#pragma once

#include <memory>

#include "expr/field_reader.hpp"
#include "geometry/cloud/cloud_shape.hpp"
#include "geometry/mesh/mesh_data.hpp"
#include "geometry/voxels/myocyte_layout.hpp"
#include "geometry/voxels/voxel_grid.hpp"
#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

class VentricleFields;

/// An image's voxels, found by their numbers in its box.
struct IndexedImage : VoxelImage {
    std::vector<int> item_of_voxel;  ///< -1 outside the tissue
};

/// What `[geometry]` and `[data]` describe, with all files read. It is the same for every device.
struct Anatomy {
    enum class Kind { voxels, myocytes, mesh, network, cloud };

    Kind kind = Kind::voxels;
    Place size_place;  ///< the setting to change if it is too large
    bool is_from_carp = false;

    VoxelShape shape;                           ///< of voxels and myocytes
    std::shared_ptr<const IndexedImage> image;  ///< of voxels that come from a file
    bool has_bath_around = false;               ///< whether the rest of the shape's box has nodes too

    std::shared_ptr<const MyocyteLayout> myocytes;
    double depth_mm = 0;

    SharedMesh mesh;                      ///< of a mesh or a network
    double file_spacing_mm = 0;           ///< of a mesh before it was refined
    std::shared_ptr<const Mesh> surface;  ///< shown in place of a network's edges, if there is one

    std::shared_ptr<const CloudShape> cloud;

    std::shared_ptr<VentricleFields> ventricles;  ///< if the case has that table

    std::map<std::string, NamedData> runs;  ///< the fields that come from other runs

    /// Or else its nodes are cells, or parts of cells.
    [[nodiscard]] bool is_continuum() const { return kind != Kind::network && kind != Kind::myocytes; }
};

}  // namespace tecido
