#include <gmock/gmock.h>

#include <numbers>

#include "support/devices.hpp"
#include "support/meshes.hpp"
#include "support/species.hpp"

namespace tecido::testing {
namespace {

using std::numbers::pi;

TECIDO_ON_EACH_DEVICE(Transport);

const Overrides crowding = {"define={X='x / 1 [mm]', Y='y / 1 [mm]', Z='z / 1 [mm]'}",
                            "species.u={diffusion='0.02 [mm^2/ms] * (1 + X)', chemotaxis.a='0.1 [mm^2/ms] * "
                            "(Y - 0.3)', initial='if(X + Y < 0.7, 5, 0)'}",
                            "species.a={diffusion='0.01 mm^2/ms', chemotaxis.u='-0.01 mm^2/ms', initial='1 + "
                            "cos(7 * X) * cos(5 * Y + 3 * Z)'}"};

TEST_P(Transport, ConservesMassToRoundingAndStaysNonNegative) {
    const Workspace space(device());
    const std::string holed =
        "geometry={size=['1.1 mm', '0.9 mm', '0.5 mm'], spacing='0.1 mm', level_set='0.04 - (X - 0.5)^2 - (Y "
        "- 0.5)^2'}";
    for (const std::string& geometry :
         {holed, use_mesh(space, box_mesh(Shape::tetrahedron, {8, 7, 4}, 0.125, true))}) {
        for (const auto& [method, rounding] : {std::pair{Overrides{"time.step=auto"}, 1e-14},
                                               {{"time.step=0.25 ms"}, 1e-14},
                                               {{"method.precision=mixed"}, 1e-6}}) {
            const SpeciesEnd end =
                solve_species(space, crowding + method + Overrides{space.use_model(inert_species), geometry});
            for (const int species : {0, 1})
                EXPECT_NEAR(end.means[species] / end.first_means[species], 1, rounding)
                    << geometry << method[0];
            EXPECT_EQ(end.lowest_ever, 0) << geometry << method[0];
            EXPECT_GT(end.worst_error(0, [](const Point& at) { return at[0] + at[1] < 0.7 ? 5 : 0; }), 2);
        }
    }
}

TEST_P(Transport, DiffusesAtSecondOrderInEachDimension) {
    const Workspace space(device());
    for (int dimension = 1; dimension <= 3; ++dimension) {
        const auto error = [&](int cells) {
            const std::string size =
                std::string("'1 mm','1 mm','1 mm',").substr(0, 7 * static_cast<std::size_t>(dimension));
            return solve_species(space,
                                 {space.use_model(inert_species),
                                  fmt::format("geometry={{size=[{}], spacing='{} mm'}}", size, 1.0 / cells),
                                  "species.u={diffusion='0.03 mm^2/ms', initial='cos(pi * x / 1 [mm]) * "
                                  "cos(pi * y / 1 [mm]) * cos(pi * z / 1 [mm])'}"})
                .worst_error(0, [&](const Point& at) {
                    return std::cos(pi * at[0]) * std::cos(pi * at[1]) * std::cos(pi * at[2]) *
                           std::exp(-0.03 * dimension * pi * pi);
                });
        };
        EXPECT_NEAR(std::log2(error(10) / error(20)), 2, 0.1) << dimension;
    }
}

TEST_P(Transport, DiffusesAtSecondOrderOnObtuseTriangles) {
    const Workspace space(device());
    // The first is watched for its sign, and the second has both.
    for (const double level : {2, 0}) {
        const auto error = [&](int cells) {
            return solve_species(
                       space,
                       {space.use_model(inert_species),
                        use_mesh(space, box_mesh(Shape::triangle, {cells, cells, 1}, 1.0 / cells, true)),
                        fmt::format(
                            "species.u={{diffusion='0.03 mm^2/ms', initial='{} + cos(pi * x / 1 [mm])'}}",
                            level)})
                .worst_error(0, [&](const Point& at) {
                    return level + std::cos(pi * at[0]) * std::exp(-0.03 * pi * pi);
                });
        };
        EXPECT_GT(std::log2(error(10) / error(40)) / 2, 1.6);
    }
}

TEST_P(Transport, AFisherFrontTravelsAtItsExactSpeed) {
    const Workspace space(device());
    const std::string model = space.use_model(species_model({{"u", "0", "u * (1 - u)"}}));
    const auto front_mm = [&](const std::string& initial, double end_ms) {
        const SpeciesEnd end = solve_species(
            space, {model, "geometry={size=['300 mm'], spacing='0.1 mm'}", "method.precision=mixed",
                    fmt::format("species.u={{diffusion='1 mm^2/ms', initial='{}'}}", initial),
                    fmt::format("time.end={} ms", end_ms)});
        return 300 * (end.means[0] - end.first_means[0]);
    };
    // The wave of Ablowitz and Zeppetella keeps its shape, at 5 / sqrt(6).
    EXPECT_NEAR(front_mm("(1 + exp((x - 40 [mm]) / 1 [mm] / sqrt(6)))^-2", 10) / 10, 5 / std::sqrt(6), 1e-3);
    // From a step the front nears a speed of 2, lagging by 1.5 log(t) + 3 sqrt(pi / t) and terms in 1 / t.
    const auto theory_mm = [](double t) { return 2 * t - 1.5 * std::log(t) - 3 * std::sqrt(pi / t); };
    const std::string step = "if(x < 10 [mm], 1, 0)";
    EXPECT_NEAR((front_mm(step, 50) - front_mm(step, 30)) / (theory_mm(50) - theory_mm(30)), 1, 0.01);
}

TEST_P(Transport, CellsSettleExponentiallyInAFixedAttractant) {
    const Workspace space(device());
    for (const double pull : {2, -2}) {
        const auto settle = [&](int cells) {
            return solve_species(space, {space.use_model(inert_species),
                                         fmt::format("geometry.spacing={} mm", 1.0 / cells), "time.end=3 ms",
                                         fmt::format("species={{u={{diffusion='1 mm^2/ms', chemotaxis.a='{} "
                                                     "mm^2/ms'}}, a.fixed='x / 1 [mm]'}}",
                                                     pull)});
        };
        const auto exact = [&](const Point& at) { return pull * std::exp(pull * at[0]) / std::expm1(pull); };
        const SpeciesEnd coarse = settle(20);
        EXPECT_NEAR(std::log2(coarse.worst_error(0, exact) / settle(40).worst_error(0, exact)), 2, 0.15);
        for (int node = 1; node < 20; ++node)
            EXPECT_NEAR(coarse.values[0][node] / coarse.values[0][node - 1], std::exp(pull / 20), 1e-6);
    }
}

TEST_P(Transport, CellsSettleOnAMeshBetweenAnAttractantAndARepellent) {
    const Workspace space(device());
    const auto error = [&](int cells) {
        return solve_species(
                   space,
                   {space.use_model(species_model({{"u", "1", "0"}, {"a", "0", "0"}, {"b", "0", "0"}})),
                    use_mesh(space, box_mesh(Shape::triangle, {cells, cells, 1}, 1.0 / cells, true)),
                    "species={u={diffusion='1 mm^2/ms', chemotaxis={a='1 mm^2/ms', b='-1 mm^2/ms'}}, "
                    "a.initial='x / 1 [mm]', b.initial='y / 1 [mm]'}"})
            .worst_error(0, [](const Point& at) {
                return std::exp(at[0] - at[1]) / -(std::expm1(1) * std::expm1(-1));
            });
    };
    const double fine = error(16);
    EXPECT_LT(fine, 0.1);
    EXPECT_GT(error(8) / fine, 1.6);
}

TEST_P(Transport, HeldEndsGiveTheProfileOfTwoLayersInSeries) {
    const Workspace space(device());
    const SpeciesEnd end = solve_species(
        space,
        {space.use_model(inert_species), "time.end=4 ms",
         "species={u.diffusion='1 mm^2/ms', a={diffusion='0.1 mm^2/ms', initial='if(x < 0.2 [mm], 1, 0)'}}",
         "region.left={where='x < 0.05 [mm]', species.u.fixed=4}",
         "region.right={where='x > 0.95 [mm]', species.u.fixed=0}",
         "region.quick={where='x > 0.5 [mm]', species.u.diffusion='3 mm^2/ms'}"});
    EXPECT_LT(end.worst_error(0,
                              [](const Point& at) {
                                  return at[0] < 0.5 ? 1 + 3 * (0.5 - at[0]) / 0.475
                                                     : (0.975 - at[0]) / 0.475;
                              }),
              1e-6);
    EXPECT_EQ(end.values[0][0], 4);
    EXPECT_NEAR(end.means[1], 0.2, 1e-14);
}

TEST_P(Transport, AVolumeOfNoDiffusionIsAWall) {
    const Workspace space(device());
    const SpeciesEnd end = solve_species(
        space, {space.use_model(inert_species),
                "species.u={diffusion='1 mm^2/ms', initial='if(x < 0.25 [mm], 2, 0)'}",
                "region.wall={where='abs(x - 0.525 [mm]) < 0.01 [mm]', species.u.diffusion='0 mm^2/ms'}"});
    EXPECT_LT(end.worst_error(0, [](const Point& at) { return at[0] < 0.5 ? 1 : 0; }), 1e-9);
}

TEST_P(Transport, ASliverDoesNotSetTheStep) {
    const Workspace space(device());
    Mesh mesh = box_mesh(Shape::triangle, {30, 30, 1}, 1.0 / 30);
    const auto solve = [&] {
        return solve_species(space,
                             {space.use_model(inert_species), use_mesh(space, mesh),
                              "species.u={diffusion='0.1 mm^2/ms', initial='2 + cos(pi * x / 1 [mm])'}"});
    };
    const std::int64_t usual_steps = solve().counts.steps;
    mesh.points[15 * 31 + 15][0] += 0.9999 / 30;
    const SpeciesEnd end = solve();
    EXPECT_LT(end.counts.steps, 20 * usual_steps);
    EXPECT_LT(end.worst_error(
                  0, [](const Point& at) { return 2 + std::cos(pi * at[0]) * std::exp(-0.1 * pi * pi); }),
              3e-3);
    EXPECT_NEAR(end.means[0], end.first_means[0], 1e-13);
}

}  // namespace
}  // namespace tecido::testing
