#include "geometry/voxels/voxel_grid.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "geometry/zones.hpp"

#include "expr/field_reader.hpp"

namespace tecido {
namespace {

Field field(const std::string& text) { return FieldReader().read(text, {}).field; }

VoxelGrid ball(double inner_mm, int segment_width = 8) {
    const std::string radius = "sqrt(x^2 + y^2 + z^2)";
    return {{3,
             {-5, -5, -5},
             {50, 50, 50},
             0.2,
             field(fmt::format("max({0} - 4.5 [mm], {1} [mm] - {0})", radius, inner_mm))},
            segment_width};
}

TEST(VoxelGrid, HoldsTheVoxelsWhereTheLevelSetIsNegative) {
    const VoxelGrid grid = ball(3);
    const double volume_mm3 = 4 * std::numbers::pi / 3 * (4.5 * 4.5 * 4.5 - 27);
    EXPECT_NEAR(static_cast<double>(grid.nodes()) * 0.008 / volume_mm3, 1, 0.01);
    EXPECT_LT(grid.numbering().owned, 0.4 * 50 * 50 * 50);
    EXPECT_EQ(std::ssize(grid.select(1.0)), grid.nodes());
    for (const Slot slot : grid.select(1.0)) ASSERT_EQ(grid.slot_of(grid.voxel_of(slot)), slot);
    EXPECT_EQ(grid.slot_of({25, 25, 25}), -1);
}

TEST(VoxelGrid, RowOffsetsReachEveryNeighbourAndStayInBounds) {
    for (const int width : {8, 16}) {
        const VoxelGrid grid(
            {3, {}, {70, 6, 5}, 1, field("sin(x * y / 7 [mm^2] + z / 1 [mm]) + cos(x / 4 [mm]) + 0.5")},
            width);
        const Numbering numbering = grid.numbering();
        for (Slot slot = 0; slot < numbering.owned; ++slot) {
            const auto [x, y, z] = grid.voxel_of(slot);
            for (int step = 0; step < 27; ++step) {
                const int dx = step % 3 - 1;
                const int dy = step / 3 % 3 - 1;
                const int dz = step / 9 - 1;
                const Slot reached = slot + grid.row_offset(slot / width, dy, dz) + dx;
                ASSERT_TRUE(reached >= -numbering.ghosts_each_side &&
                            reached < numbering.owned + numbering.ghosts_each_side);
                const Slot wanted = grid.slot_of({x + dx, y + dy, z + dz});
                ASSERT_TRUE(wanted < 0 || reached == wanted);
            }
        }
    }
}

TEST(VoxelGrid, TheNearestNodeIsTheFirstInATie) {
    const VoxelGrid grid({2, {}, {100, 70, 1}, 0.1}, 8);
    EXPECT_EQ(grid.voxel_of(*grid.nearest({5, 3.5, 0})), (Voxel{49, 34, 0}));
    EXPECT_EQ(grid.voxel_of(*grid.nearest({10, 7, 0})), (Voxel{99, 69, 0}));
    EXPECT_EQ(grid.nearest({12, 1, 0}), std::nullopt);
    EXPECT_EQ(grid.nearest({1, 1, 3}), std::nullopt);
    EXPECT_EQ(ball(3).nearest({0, 0, 0}), std::nullopt);
}

TEST(VoxelGrid, ItsSizeCanBeEstimatedWithoutBuildingIt) {
    const VoxelShape shape{3, {-1, -1, -1}, {2e6, 2e6, 2e6}, 1e-6, field("x^2 + y^2 + z^2 - 1 [mm^2]")};
    EXPECT_NEAR(shape.estimate_nodes() / shape.box_voxels(), std::numbers::pi / 6, 0.01);
}

TEST(Zones, AreTheDistinctOverlapsThatHoldNodes) {
    const VoxelGrid grid({1, {}, {10, 1, 1}, 1}, 8);
    const Zones zones(grid, {field("x < 6 [mm]"), field("x > 4 [mm]"), field("x > 20 [mm]")});
    ASSERT_EQ(zones.all().size(), 3U);
    EXPECT_THAT(zones.all()[zones.zone_of(3)].regions, ::testing::ElementsAre(0));
    EXPECT_THAT(zones.all()[zones.zone_of(4)].regions, ::testing::ElementsAre(0, 1));
    EXPECT_THAT(zones.all()[zones.zone_of(9)].regions, ::testing::ElementsAre(1));
}

}  // namespace
}  // namespace tecido
