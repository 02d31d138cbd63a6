#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "base/error.hpp"
#include "expr/field.hpp"
#include "geometry/data_array.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

/// What a segmentation tells of how the heart lies.
struct ImageBearings {
    struct Label {
        Point centre_mm = {};
        double volume_mm3 = 0;
    };
    std::vector<Label> labels;  ///< also those that are not tissue
    bool is_ras = false;        ///< whether +x is the patient's right
    /// Only if the header lacks the scanner's orientation: the way in which one looks at a slice on a screen.
    std::optional<Vector> line_of_sight;
};

/// Some of the cubic voxels of a box, with what a file says about each. The box is no larger than they need.
struct VoxelImage {
    Point origin_mm = {};  ///< the box's corner
    std::array<int, 3> size = {1, 1, 1};
    double spacing_mm = 1;
    /// In the user's order: each one's number in the box, where x is fastest. None stands twice.
    std::vector<std::int64_t> voxels;
    std::vector<int> tags;        ///< for each of those
    std::vector<DataArray> data;  ///< likewise
    /// Where a list of cells was resampled: how many it had, and each voxel's.
    std::size_t file_cells = 0;
    std::vector<int> cell_of_voxel;
    ImageBearings bearings;
    std::map<std::string, int> tag_names;
};

/// Whether two lengths are equal but for rounding to a float or to six digits.
inline bool is_same_length(double a, double b) { return std::abs(a - b) <= 2e-5 * std::min(a, b); }

/// What an image of voxels will take, before any of it is allocated.
struct VoxelBudget {
    Place place;  ///< of the refusals
    double spacing_mm = 1;
    double data_bytes = 0;  ///< for each voxel, in arrays

    /// Refuses `voxels` of tissue in a box of this size if they would not fit the memory.
    void require(const Vector& box_size, double voxels) const;
    /// Makes the same check, and gives an empty image whose box is `bounds_mm`, to the nearest voxel.
    [[nodiscard]] VoxelImage empty_image(const PointBounds& bounds_mm, double voxels) const;
};

/// Where a point is in voxels, such that each voxel's centre is at its three indices.
inline Point in_voxels(const VoxelImage& image, const Point& point_mm) {
    Point point = difference(point_mm, image.origin_mm);
    for (double& coordinate : point) coordinate = coordinate / image.spacing_mm - 0.5;
    return point;
}

inline std::int64_t number_in_box(const VoxelImage& image, int x, int y, int z) {
    return x + image.size[0] * (y + static_cast<std::int64_t>(image.size[1]) * z);
}

/// The voxel of the box that is nearest to a point.
std::int64_t number_in_box(const VoxelImage& image, const Point& point_mm);

/// The indices of the voxel with this number in a box, which is anything that has a `size`.
template <class Box>
Point indices_in_box(const Box& box, std::int64_t number) {
    const std::int64_t row = number / box.size[0];
    const std::int64_t plane = row / box.size[1];
    return {static_cast<double>(number % box.size[0]), static_cast<double>(row % box.size[1]),
            static_cast<double>(plane)};
}

/// The voxels of the box whose centres are within `margin` of some bounds, both in voxels.
struct VoxelRange {
    VoxelRange(const VoxelImage& image, const PointBounds& bounds, double margin);

    std::array<int, 3> begin = {};
    std::array<int, 3> end = {};
};

/// Shrinks the box to the voxels, of which there must be some. They keep their order.
void crop_to_tissue(VoxelImage& image);

}  // namespace tecido
