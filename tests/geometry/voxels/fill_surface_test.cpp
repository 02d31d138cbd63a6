#include <gmock/gmock.h>

#include "base/log.hpp"
#include "base/refused.hpp"
#include "geometry/mesh/welding.hpp"
#include "geometry/tag_arrays.hpp"
#include "geometry/voxels/rasterise.hpp"
#include "geometry/voxels/voxel_centres.hpp"

namespace tecido {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Each side is cut into loose squares, and has a tag from 1. Opposite sides are wound alike, so half face
/// inwards.
void add_cube_surface(Mesh& mesh, const Point& corner, double side, int cuts = 1) {
    for (int face = 0; face < 6; ++face) {
        for (int square = 0; square < cuts * cuts; ++square) {
            const int row = square / cuts;
            for (const auto& [along, up] : {std::pair{0, 0}, {1, 0}, {1, 1}, {0, 1}}) {
                Point& point = mesh.points.emplace_back(corner);
                point[face / 2] += side * (face % 2);
                point[(face / 2 + 1) % 3] += side * (square % cuts + along) / cuts;
                point[(face / 2 + 2) % 3] += side * (row + up) / cuts;
            }
            const int end = mesh.nodes();
            mesh.add_element(Shape::quadrilateral, std::array{end - 4, end - 3, end - 2, end - 1}, face + 1);
        }
    }
}

std::size_t voxels_in_cubes(std::initializer_list<std::pair<Point, double>> cubes) {
    Mesh mesh;
    for (const auto& [corner, side] : cubes) add_cube_surface(mesh, corner, side);
    const VoxelImage image = fill_surface(mesh, 1, {});
    expect_proper_image(image);
    return image.voxels.size();
}

TEST(FilledSurfaces, AlternateWhenNestedAndUniteWhenTheyTouchOrCross) {
    take_warnings();
    EXPECT_EQ(voxels_in_cubes({{{0, 0, 0}, 10}, {{2, 2, 2}, 6}, {{4, 4, 4}, 2}}), 1000 - 216 + 8);
    // The rows of centres run exactly along these faces and edges.
    EXPECT_EQ(voxels_in_cubes({{{0, 0, 0}, 10}, {{2.5, 2.5, 2.5}, 4}}), 1000 - 64);
    EXPECT_EQ(voxels_in_cubes({{{0, 0, 0}, 4}, {{4, 0, 0}, 4}}), 128);
    EXPECT_EQ(voxels_in_cubes({{{0, 0, 0}, 4}, {{0, 0, 0}, 4}}), 64);
    EXPECT_THAT(take_warnings(), ::testing::IsEmpty());
    EXPECT_EQ(voxels_in_cubes({{{0, 0, 0}, 10}, {{8, 2, 2}, 4}}), 1000 + 32);
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("50% of the smaller")));
}

TEST(FilledSurfaces, CloseCracksAndSmallHolesButNoOpening) {
    Mesh mesh;
    add_cube_surface(mesh, {}, 10, 10);
    for (int node = 0; node < mesh.nodes(); ++node) mesh.points[node][node % 3] += 0.01 * (node % 7);
    std::vector<int> kept(mesh.elements());
    std::iota(kept.begin(), kept.end(), 0);
    kept.erase(kept.begin() + 55);
    keep_elements(mesh, kept);
    take_warnings();
    EXPECT_EQ(fill_surface(mesh, 1, {}).voxels.size(), 1000);
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("small holes")));

    std::iota(kept.begin(), kept.end(), 0);
    keep_elements(mesh, std::span(kept).first(499));
    EXPECT_REFUSED(fill_surface(mesh, 1, {"case.toml", 3}), "case.toml:3", "this surface is open",
                   "20% of its area");
}

TEST(FilledSurfaces, PassTheirTagsAndSetsToTheVoxelsBesideThem) {
    Mesh mesh;
    add_cube_surface(mesh, {}, 6, 2);
    DataArray top = {"top", 1, {}, {}, DataArray::Kind::set};
    for (const Point& point : mesh.points) top.values.push_back(point[2] == 6);
    mesh.node_data = {top};
    const VoxelImage image = fill_surface(mesh, 1, {});
    const std::vector<bool> on_first_side = items_tagged(image.tags, image.data, {1});
    for (std::size_t at = 0; at < image.voxels.size(); ++at) {
        ASSERT_EQ(on_first_side[at], voxel_centre_mm(image, at)[0] < 1);
        ASSERT_EQ(image.data[0].values[at], voxel_centre_mm(image, at)[2] > 5);
    }
    EXPECT_REFUSED(fill_surface(mesh, 1e-6, {}), "memory");
    EXPECT_REFUSED(fill_surface(mesh, 100, {}), "no voxel's centre");
}

}  // namespace
}  // namespace tecido
