#include <gtest/gtest.h>

#include <map>
#include <random>

#include "discretize/lattice_links.hpp"
#include "discretize/voxel_stencil.hpp"
#include "expr/field_reader.hpp"

namespace tecido {
namespace {

bool has_short_links(const Tensor& tensor, int dimension) {
    return std::ranges::all_of(short_links(tensor, dimension),
                               [](const LatticeLink& link) { return link.conductivity_S_per_m >= 0; });
}

Field formula(const std::string& text) { return FieldReader().read(text, {}).field; }

/// The weights of a shape of one material, by the two slots.
struct MonotoneWeights {
    MonotoneWeights(const VoxelShape& shape, const Material& material) : grid(shape, 8) {
        const MaterialMap map{{grid, {}}, {material}};
        const DiffusionOperator rates =
            discretise_voxels(grid, map, Scope::whole(grid))->assemble_for_fronts();
        arms = rates.arms;
        for (const Slot slot : grid.select(1.0)) {
            SparseRow row;
            rates.append_row(slot, 1, row);
            for (const auto& [other, weight] : row) weights[{slot, other}] += weight;
        }
    }

    VoxelGrid grid;
    int arms;
    std::map<std::pair<Slot, Slot>, double> weights;
};

TEST(LatticeLinks, AddUpToTheTensorAndAreNotNegative) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    std::normal_distribution<double> normal;
    for (int trial = 0; trial < 2000; ++trial) {
        const int dimension = 2 + trial % 2;
        const double ratio = trial < 1000 ? 3.7 : 20;
        const Material material{{ratio, 1.0}, {normal(random), normal(random), normal(random)}};
        const Tensor tensor = evaluate_material(material, std::array<Site, 1>{})[0].conductivity_S_per_m;
        ASSERT_TRUE(ratio > 3.7 || has_short_links(tensor, dimension));
        for (const LatticeLinks& links :
             {selling_links(tensor, dimension), has_short_links(tensor, dimension)
                                                    ? short_links(tensor, dimension)
                                                    : selling_links(tensor, dimension)}) {
            for (int entry = 0; entry < dimension * dimension; ++entry) {
                double sum = 0;
                for (const auto& [offset, conductivity] : links) {
                    ASSERT_GE(conductivity, 0);
                    sum += conductivity * offset[entry / dimension] * offset[entry % dimension];
                }
                ASSERT_NEAR(sum, tensor(entry / dimension, entry % dimension), 1e-10);
            }
        }
    }
}

TEST(MonotoneStencil, IsSymmetricAndPositiveOnRoughShapesAndFibres) {
    for (const int dimension : {2, 3}) {
        for (const double ratio : {1.0, 3.0, 12.0}) {
            const MonotoneWeights found(
                {.dimension = dimension,
                 .voxels = {13, 12, dimension == 3 ? 11.0 : 1.0},
                 .level_set = formula("sin(7 * x * y / 1 [mm^2] + z / 0.4 [mm]) - 0.6")},
                {{ratio, 1.0},
                 {formula("sin(3 * y / 1 [mm])"), formula("cos(5 * x / 1 [mm])"),
                  formula("0.1 + z / 9 [mm]")}});
            EXPECT_EQ(found.arms == NeighbourWeights::sparse, ratio > 6);
            for (const auto& [ends, weight] : found.weights) {
                ASSERT_GT(weight, 0);
                ASSERT_NEAR(weight, found.weights.at({ends.second, ends.first}), 1e-12);
            }
        }
    }
}

TEST(MonotoneStencil, IsExactForAQuadraticAwayFromTheWalls) {
    const Vector fibre = {2.0 / 7, 3.0 / 7, -6.0 / 7};
    const Vector slope = {1, -0.4, 0.3};
    for (const double ratio : {3.0, 12.0}) {
        const MonotoneWeights found({.voxels = {11, 11, 11}}, {{ratio, 1.0}, {fibre[0], fibre[1], fibre[2]}});
        const auto value = [&](Slot slot) {
            return std::pow(dot(slope, found.grid.position_mm(slot)), 2) / 2;
        };
        const Slot centre = found.grid.slot_of({5, 5, 5});
        double divergence = 0;
        for (const auto& [ends, weight] : found.weights)
            divergence += ends.first == centre ? weight * (value(ends.second) - value(centre)) : 0;
        EXPECT_NEAR(divergence, dot(slope, slope) + (ratio - 1) * std::pow(dot(slope, fibre), 2), 1e-10);
    }
}

TEST(MonotoneStencil, JumpsNoScarOfOneVoxel) {
    for (const char* side : {"x - y", "x - 5.5 [mm]"}) {
        const Field sign = formula(side);
        for (const double ratio : {1.0, 4.0, 20.0}) {
            const MonotoneWeights found({.dimension = 2,
                                         .voxels = {12, 12, 1},
                                         .level_set = -1.0,
                                         .scar = formula(fmt::format("abs({}) < 0.1 [mm]", side))},
                                        {{ratio, 1.0}, {2.0, -1.0, 0.0}});
            for (const auto& [ends, weight] : found.weights)
                ASSERT_GT(sign.at(found.grid.position_mm(ends.first)) *
                              sign.at(found.grid.position_mm(ends.second)),
                          0);
        }
    }
}

TEST(MonotoneStencil, AStaircaseConductsLikeItsWall) {
    // The walls have one, two and three diagonal rows of voxels.
    for (const double half_width_mm : {0.5, 1.0, 1.5}) {
        const MonotoneWeights found({.dimension = 2,
                                     .voxels = {20, 20, 1},
                                     .level_set = formula(fmt::format("abs(x - y - {} [mm]) - {} [mm]",
                                                                      half_width_mm - 0.5, half_width_mm))},
                                    {{1.0}});
        const auto along_mm = [&](Slot slot) {
            return dot(found.grid.position_mm(slot), {1, 1, 0}) / std::sqrt(2.0);
        };
        const auto is_in_middle = [&](Slot slot) { return std::abs(along_mm(slot) - 14) < std::sqrt(8.0); };
        double energy = 0;
        for (const auto& [ends, weight] : found.weights)
            energy += is_in_middle(ends.first)
                          ? weight * std::pow(along_mm(ends.first) - along_mm(ends.second), 2) / 2
                          : 0;
        EXPECT_NEAR(energy, static_cast<double>(std::ranges::count_if(found.grid.select(1.0), is_in_middle)),
                    1e-10)
            << half_width_mm;
    }
}

}  // namespace
}  // namespace tecido
