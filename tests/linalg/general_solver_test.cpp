#include "linalg/general_solver.hpp"

#include "support/devices.hpp"

namespace tecido::testing {
namespace {

struct System {
    std::vector<kernel::Offset> first = {0};
    std::vector<kernel::Index> columns;
    std::vector<double> values;

    void add_row(const std::vector<std::pair<int, double>>& entries) {
        for (const auto& [column, value] : entries) {
            columns.push_back(column);
            values.push_back(value);
        }
        first.push_back(std::ssize(columns));
    }

    [[nodiscard]] std::vector<double> times(const std::vector<double>& vector) const {
        std::vector<double> image(vector.size());
        for (std::size_t row = 0; row < image.size(); ++row) {
            for (auto at = first[row]; at < first[row + 1]; ++at)
                image[row] += values[at] * vector[columns[at]];
        }
        return image;
    }

    GeneralReport solve(Device& device, const GeneralSettings& settings,
                        const std::vector<double>& right_side, std::vector<double>& solution) const {
        GeneralSolver solver({device}, settings);
        solver.set_matrix({{device, first}, {device, columns}, {device, values}});
        const DeviceArray<double> found(device, right_side.size());
        const GeneralReport report = solver.solve({device, right_side}, found);
        solution = found.read();
        return report;
    }
};

/// Diffusion and a little convection on a square, with its edge held.
System drift(int side) {
    System system;
    for (int node = 0; node < side * side; ++node) {
        if (node / side % (side - 1) == 0 || node % side % (side - 1) == 0) {
            system.add_row({{node, 1}});
        } else {
            system.add_row({{node - side, -1},
                            {node - 1, -1 - 4.0 / side},
                            {node, 4},
                            {node + 1, -1 + 4.0 / side},
                            {node + side, -1}});
        }
    }
    return system;
}

std::vector<double> wavy(int size) {
    std::vector<double> values(size);
    for (int at = 0; at < size; ++at) values[at] = 1 + std::sin(0.001 * at * at);
    return values;
}

TECIDO_ON_EACH_DEVICE(GeneralSolvers);

TEST_P(GeneralSolvers, FindAKnownSolutionAndMultigridKeepsIterationsFew) {
    for (int method = 0; method < std::ssize(krylov_names); ++method) {
        for (const auto& [side, has_multigrid] : {std::pair{30, false}, {30, true}, {200, true}}) {
            const System system = drift(side);
            const std::vector<double> exact = wavy(side * side);
            std::vector<double> found;
            const GeneralReport report =
                system.solve(device(), {static_cast<KrylovMethod>(method), has_multigrid, 1e-11},
                             system.times(exact), found);
            EXPECT_TRUE(report.converged) << method;
            EXPECT_LE(report.iterations, has_multigrid ? 20 : 300) << method;
            EXPECT_THAT(found, ::testing::Pointwise(::testing::DoubleNear(1e-7), exact)) << method;
        }
    }
}

TEST_P(GeneralSolvers, TheImprovedBicgstabTakesThePlainOnesSteps) {
    const System system = drift(30);
    std::vector<double> plain;
    std::vector<double> improved;
    system.solve(device(), {KrylovMethod::bicgstab, false, 1e-11, 6}, system.times(wavy(900)), plain);
    const GeneralReport report =
        system.solve(device(), {KrylovMethod::ibicgstab, false, 1e-11, 6}, system.times(wavy(900)), improved);
    EXPECT_FALSE(report.converged);
    EXPECT_LT(report.residual, 0.5);
    EXPECT_THAT(improved, ::testing::Pointwise(::testing::DoubleNear(1e-8), plain));
}

TEST_P(GeneralSolvers, ASystemWithNoSolutionIsNeverCalledSolved) {
    System system;
    system.add_row({{0, 1}, {1, -1}});
    system.add_row({{0, -1}, {1, 1}});
    for (int method = 0; method < std::ssize(krylov_names); ++method) {
        std::vector<double> found;
        const GeneralReport report =
            system.solve(device(), {static_cast<KrylovMethod>(method), false}, {1, 1}, found);
        EXPECT_FALSE(report.converged) << method;
        EXPECT_TRUE(report.broke_down) << method;
        EXPECT_TRUE(std::isfinite(found[0] + found[1])) << method;
    }
}

}  // namespace
}  // namespace tecido::testing
