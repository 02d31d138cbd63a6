#pragma once

#include "formats/images/image_volume.hpp"
#include "formats/vtk/vtk_array.hpp"

namespace tecido {

/// The lattice of points of a VTK image, legacy or XML.
struct VtkImageGrid {
    std::vector<double> extent = {0, -1, 0, -1, 0, -1};  ///< the first and the last index along each axis
    std::vector<double> origin = {0, 0, 0};
    std::vector<double> spacing = {1, 1, 1};
    std::vector<double> direction = {1, 0, 0, 0, 1, 0, 0, 0, 1};

    /// Voxels lie about the points, or else in the cells between them.
    [[nodiscard]] ImagePlacement placement(bool is_by_cell, const Place& place) const;

    /// Takes the values of the arrays, of which there must be some.
    [[nodiscard]] std::vector<ImageVolume> volumes(std::vector<VtkArray> by_point,
                                                   std::vector<VtkArray> by_cell, const Place& place) const;
};

}  // namespace tecido
