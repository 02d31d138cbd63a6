#pragma once

#include <filesystem>
#include <functional>

#include "geometry/mesh/mesh.hpp"
#include "geometry/voxels/label_image.hpp"

namespace tecido {

/// One array of an image, in any format.
struct ImageVolume {
    Place place;
    ImagePlacement placement;
    /// The next values, with the components and then the first index fastest. Empty after the last.
    std::function<std::span<const double>()> next_values;
    std::string name = "values";
    int components = 1;
    double quantum = 0;  ///< the step between the values that it can store, if they are scaled integers
    std::map<std::string, int> label_names;
};

/// The arrays, at least one, of a file whose kind `holds_image`.
std::vector<ImageVolume> read_image_volumes(const std::filesystem::path& path, const Place& named_at);

/// Takes the values as a segmentation, and refuses them if they are none.
LabelImage labels_of(const ImageVolume& volume);

/// The centres of the voxels as nodes, in the file's unit, with the arrays as their data.
Mesh read_image_as_nodes(const std::filesystem::path& path, const Place& named_at);

// The readers that `read_image_volumes` chooses from.

/// NIfTI-1 or NIfTI-2, compressed or not.
ImageVolume read_nifti_volume(const std::filesystem::path& path, const Place& named_at);
/// NRRD with its header attached or detached, and raw, gzip or text data. 3D Slicer's segments name the
/// labels.
ImageVolume read_nrrd_volume(const std::filesystem::path& path, const Place& named_at);
std::vector<ImageVolume> read_legacy_vtk_volumes(const std::filesystem::path& path, const Place& named_at);
std::vector<ImageVolume> read_xml_vtk_volumes(const std::filesystem::path& path, const Place& named_at);

}  // namespace tecido
