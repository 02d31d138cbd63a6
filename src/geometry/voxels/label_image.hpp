#pragma once

#include <set>

#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

/// Where the voxels of an image are, in the file's unit of length.
struct ImagePlacement {
    std::array<std::int64_t, 3> size = {1, 1, 1};
    Vector first_centre = {};
    /// From a voxel to the next along each index.
    std::array<Vector, 3> steps = {Vector{1, 0, 0}, Vector{0, 1, 0}, Vector{0, 0, 1}};
    std::optional<double> unit_mm;
    bool is_ras = false;
    bool lacks_orientation = false;

    [[nodiscard]] Point position(const Vector& indices) const {
        Point point = first_centre;
        for (int index = 0; index < 3; ++index) add_times(point, indices[index], steps[index]);
        return point;
    }
};

/// Voxels of one label that follow each other in a row of the file.
struct LabelRun {
    std::int64_t first;
    int length;
    int label;
};

/// A segmentation as its file has it. The label 0 is no tissue.
struct LabelImage {
    Place place;
    ImagePlacement placement;
    std::vector<LabelRun> runs;
    std::map<std::string, int> label_names;

    /// Voxels must come in the order of their numbers, with the first index fastest.
    void add(std::int64_t number, int label);
    [[nodiscard]] std::set<int> labels() const;
};

struct LabelSampling {
    Place place;                       ///< of the case's geometry
    std::optional<double> spacing_mm;  ///< by default a voxel's shortest side
    std::optional<double> unit_mm;     ///< by default the file's
    /// The labels of the wall that is interpolated between thick slices. If empty, the slices stay steps.
    std::set<int> wall;
};

/// The tissue of an image, with its labels as tags.
///
/// Cubes along the axes at their own spacing are kept one to one, in the file's order. Anything else
/// is resampled: each new voxel, in ascending order, takes the label at its centre. An image of one
/// slice becomes a sheet one voxel thick, whatever thickness its header gives.
VoxelImage voxels_of_labels(LabelImage image, const LabelSampling& sampling);

/// Cuts each slice along `axis` into an even number of `parts`, and interpolates the shape of the `wall` and
/// of its labels between the slices. Other labels are dropped, and `axis` becomes the last index.
LabelImage interpolate_slices(const LabelImage& image, int axis, int parts, const std::set<int>& wall);

}  // namespace tecido
