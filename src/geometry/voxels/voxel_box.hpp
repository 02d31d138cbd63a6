#pragma once

#include <algorithm>

#include "base/error.hpp"
#include "geometry/vectors.hpp"
#include "geometry/voxels/voxel_image.hpp"

namespace tecido {

/// The least box along the axes that holds some points.
struct PointBounds {
    Point low = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    Point high = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

    void include(const Point& point) {
        for (int axis = 0; axis < 3; ++axis) {
            low[axis] = std::min(low[axis], point[axis]);
            high[axis] = std::max(high[axis], point[axis]);
        }
    }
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
    /// Likewise, and gives an image with no voxels yet whose box is `bounds_mm`, to the nearest voxel.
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

/// The indices of the voxel with this number in the box.
inline Point indices_in_box(const VoxelImage& image, std::int64_t number) {
    const std::int64_t row = number / image.size[0];
    const std::int64_t plane = row / image.size[1];
    return {static_cast<double>(number % image.size[0]), static_cast<double>(row % image.size[1]),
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
