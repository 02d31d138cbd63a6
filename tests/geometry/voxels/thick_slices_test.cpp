#include <gmock/gmock.h>

#include "geometry/voxels/label_image.hpp"
#include "geometry/voxels/voxel_centres.hpp"

namespace tecido {
namespace {

/// A wall of 4 mm whose radius grows by 6 mm from slice to slice, around a pool (1). One side is scar (3).
int cone_label(const Point& point_mm) {
    const double depth_mm = std::hypot(point_mm[0], point_mm[1]) - 8 - 0.6 * point_mm[2];
    return depth_mm < 0 ? 1 : depth_mm > 4 ? 0 : point_mm[0] > std::abs(point_mm[1]) ? 3 : 2;
}

LabelImage sliced_cone(int thick_axis) {
    LabelImage image = {
        .placement = {{70, 70, 4}, {-34.5, -34.5, 0}, {Vector{1, 0, 0}, {0, 1, 0}, {0, 0, 10}}, 1}};
    std::swap(image.placement.size[2], image.placement.size[thick_axis]);
    std::swap(image.placement.steps[2], image.placement.steps[thick_axis]);
    for (int voxel = 0; voxel < 70 * 70 * 4; ++voxel)
        image.add(voxel, cone_label(image.placement.position(indices_in_box(image.placement, voxel))));
    return image;
}

/// The share of the voxels between the first slice and the last that have the cone's own label.
double share_on_cone(const VoxelImage& image) {
    double all = 0;
    double right = 0;
    for (std::size_t at = 0; at < image.voxels.size(); ++at) {
        const Point centre_mm = voxel_centre_mm(image, at);
        if (centre_mm[2] < 0 || centre_mm[2] > 30 || image.tags[at] == 1) continue;
        ++all;
        right += image.tags[at] == cone_label(centre_mm);
    }
    return right / all;
}

TEST(ThickSlices, BecomeASmoothWallWithItsScar) {
    const VoxelImage steps = voxels_of_labels(sliced_cone(2), {});
    EXPECT_LT(share_on_cone(steps), 0.7);
    const auto wall_voxels = static_cast<double>(std::ssize(steps.tags) - std::ranges::count(steps.tags, 1));
    for (const int axis : {0, 1, 2}) {
        const VoxelImage smooth = voxels_of_labels(sliced_cone(axis), {.wall = {2, 3}});
        expect_proper_image(smooth);
        EXPECT_GT(share_on_cone(smooth), 0.9);
        EXPECT_NEAR(smooth.voxels.size(), wall_voxels, 0.03 * wall_voxels);
        EXPECT_EQ(smooth.size[2], 40);
    }
    EXPECT_GT(share_on_cone(voxels_of_labels(sliced_cone(2), {.wall = {1, 2, 3}})), 0.8);
}

TEST(ThickSlices, DoNotTearASeptumThatMovesByMoreThanItsThickness) {
    LabelImage image = {
        .placement = {{40, 20, 2}, {0.5, 0.5, 0}, {Vector{1, 0, 0}, {0, 1, 0}, {0, 0, 10}}, 1}};
    for (int voxel = 0; voxel < 40 * 20 * 2; ++voxel) {
        const auto [x, y, z] = image.placement.position(indices_in_box(image.placement, voxel));
        image.add(voxel,
                  std::abs(x - 20) > 18 || std::abs(y - 10) > 8 || std::abs(x - 16 - 0.8 * z) < 2 ? 1 : 0);
    }
    const VoxelImage smooth = voxels_of_labels(image, {.wall = {1}});
    std::map<double, int> thickness_at;
    for (std::size_t at = 0; at < smooth.voxels.size(); ++at) {
        const auto [x, y, z] = voxel_centre_mm(smooth, at);
        thickness_at[z] += std::abs(x - 20) < 15 && std::abs(y - 10.5) < 0.1 ? 1 : 0;
    }
    for (const auto& [z_mm, voxels] : thickness_at) EXPECT_NEAR(voxels, 4, 1) << z_mm;
}

TEST(ThickSlices, GrowNoSpurOfMuscleWhereABloodPoolBegins) {
    LabelImage image = {
        .placement = {{40, 30, 2}, {0.5, 0.5, 0}, {Vector{1, 0, 0}, {0, 1, 0}, {0, 0, 10}}, 1}};
    for (int voxel = 0; voxel < 40 * 30 * 2; ++voxel)
        image.add(voxel, voxel % 40 < 20 ? 2 : voxel >= 40 * 30 ? 1 : 0);
    EXPECT_NEAR(std::ranges::count(voxels_of_labels(image, {.wall = {1, 2}}).tags, 2), 20 * 30 * 20, 60);
}

TEST(ThickSlices, KeepTheVolumeOfAScarThatOneSliceShows) {
    LabelImage image = {
        .placement = {{40, 40, 3}, {-19.5, -19.5, -10}, {Vector{1, 0, 0}, {0, 1, 0}, {0, 0, 10}}, 1}};
    int pixels = 0;
    for (int voxel = 0; voxel < 40 * 40 * 3; ++voxel) {
        const bool is_scar = length_of(image.placement.position(indices_in_box(image.placement, voxel))) < 9;
        image.add(voxel, is_scar ? 5 : 2);
        pixels += is_scar;
    }
    const VoxelImage smooth = voxels_of_labels(image, {.wall = {2, 5}});
    EXPECT_EQ(smooth.voxels.size(), 40 * 40 * 30);
    EXPECT_NEAR(std::ranges::count(smooth.tags, 5), 10 * pixels, pixels);
}

}  // namespace
}  // namespace tecido
