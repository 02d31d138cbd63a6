#include "discretize/voxel_stencil.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "expr/field_reader.hpp"

namespace tecido {
namespace {

Field field(const std::string& text) { return FieldReader().read(text, {}).field; }

using Matrix = std::map<Slot, std::map<Slot, double>>;

/// The couplings between nodes, times their masses.
Matrix couplings(const VoxelGrid& grid, const std::vector<Material>& materials,
                 const std::vector<Field>& regions = {}) {
    const Zones zones(grid, regions);
    const CoefficientField coefficients(grid, zones, materials);
    const DiffusionOperator stencil = assemble_stencil(grid, coefficients, Scope::whole(grid));
    Matrix matrix;
    for (const Slot slot : grid.select(1.0)) {
        const auto [x, y, z] = grid.voxel_of(slot);
        for (int index = 0; index < stencil.arms; ++index) {
            const kernel::Arm arm = kernel::arm_of(stencil.arms, index);
            const double weight =
                stencil.weights[(stencil.patterns[slot / 8] * stencil.arms + index) * 8 + slot % 8];
            if (weight != 0)
                matrix[slot][grid.slot_of({x + arm.x, y + arm.y, z + arm.z})] =
                    weight * coefficients.at(slot).capacity_uF_per_mm3;
        }
    }
    return matrix;
}

double divergence(const Matrix& matrix, Slot slot, const std::function<double(Slot)>& value) {
    double sum = 0;
    for (const auto& [other, weight] : matrix.at(slot)) sum += weight * (value(other) - value(slot));
    return sum;
}

TEST(VoxelStencil, IsSymmetricAndNeverAmplifiesOnRoughShapesAndFibres) {
    const auto noise = [](int seed) {
        return field(fmt::format("sin((x * {0} + y * 17.3 + z * 5.1)^2 / 1 [mm^2] + {0})", seed));
    };
    const VoxelGrid grid({3, {}, {9, 6, 5}, 1, noise(1).scaled(1, -0.6)}, 8);
    const Matrix matrix = couplings(grid, {{{noise(2).scaled(10, 10), 0.3, 0.01},
                                            {noise(3), noise(4), noise(5)},
                                            {noise(6), noise(7), noise(8)},
                                            noise(9).scaled(1, 2)}});
    ASSERT_GT(matrix.size(), 100U);
    for (const auto& [slot, row] : matrix) {
        for (const auto& [other, weight] : row) {
            ASSERT_GE(other, 0) << "current leaves through a wall";
            if (std::abs(weight) > 1e-12) {
                ASSERT_NEAR(matrix.at(other).at(slot), weight, 1e-12);
            }
        }
    }
    // Repeated steps would bring out any mode that grows.
    std::mt19937 random(3);
    std::vector<double> values(grid.numbering().owned);
    for (double& value : values) value = std::normal_distribution()(random);
    for (int step = 0; step < 200; ++step) {
        std::vector<double> next = values;
        double energy = 0;
        for (const auto& entry : matrix) {
            const double change = divergence(matrix, entry.first, [&](Slot slot) { return values[slot]; });
            energy -= values[entry.first] * change;
            next[entry.first] += 0.01 * change;
        }
        ASSERT_GT(energy, 0);
        values = next;
    }
}

TEST(VoxelStencil, ObliqueCurrentAlongAWallIsUndisturbed) {
    const VoxelGrid grid({2, {}, {8, 4, 1}, 1}, 8);
    const Matrix matrix = couplings(grid, {{{3.0, 1.0}, {1.0, 1.0, 0.0}}});
    // The tensor is [[2, 1], [1, 2]], so V = 2x - y drives a current along x alone.
    const auto voltage = [&](Slot slot) { return 2 * grid.position_mm(slot)[0] - grid.position_mm(slot)[1]; };
    for (int y = 0; y < 4; ++y) EXPECT_NEAR(divergence(matrix, grid.slot_of({3, y, 0}), voltage), 0, 1e-12);
}

TEST(VoxelStencil, ConductivitiesInSeriesTakeTheirHarmonicMean) {
    const VoxelGrid grid({1, {}, {3, 1, 1}, 1}, 8);
    const Matrix matrix =
        couplings(grid, {{{1.0}}, {{3.0}}, {{0.0}}}, {field("x > 1 [mm]"), field("x > 2 [mm]")});
    EXPECT_DOUBLE_EQ(matrix.at(0).at(1), 1.5);
    EXPECT_FALSE(matrix.at(1).contains(2));
}

TEST(Material, IsOrthotropicAboutItsFibreAndSheet) {
    const Material material{{9.0, 4.0, 1.0}, {0.0, -2.0, 0.0}, {3.0, 5.0, 4.0}};
    const Tensor tensor = evaluate_material(material, std::array<Site, 1>{})[0].conductivity_S_per_m;
    const std::array wanted{1 + 3 * 0.36, 9.0, 1 + 3 * 0.64, 0.0, 3 * 0.48, 0.0};
    for (std::size_t at = 0; at < wanted.size(); ++at) EXPECT_NEAR(tensor.entries[at], wanted[at], 1e-12);
}

}  // namespace
}  // namespace tecido
