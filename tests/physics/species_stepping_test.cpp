#include <gmock/gmock.h>

#include "app/examples.hpp"
#include "device/cpu_device.hpp"
#include "support/devices.hpp"
#include "support/species.hpp"

namespace tecido::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TECIDO_ON_EACH_DEVICE(Stepping);

const std::string immune(example_text("immune"));
const Overrides immune_line = {"geometry.size=['1 mm']", "species.LPS.initial=if(x > 0.8 [mm], 100, 0)",
                               "probes={}", "output={}"};

TEST_P(Stepping, AGivenStepIsExactlyEulersMethodWithUpwindFluxes) {
    const Workspace space(device());
    const SpeciesEnd end =
        solve_species(space, {space.use_model(species_model({{"u", "1", "-u * a"}, {"a", "0", "u - a + t"}})),
                              "time={end='0.0505 ms', step='0.001 ms'}", "method.chemotaxis=upwind",
                              "species={u={diffusion='0.1 mm^2/ms', chemotaxis.a='0.3 mm^2/ms'}, "
                              "a={diffusion='0.2 mm^2/ms', initial='2 + sin(x / 0.1 [mm])'}}"});
    std::vector<double> u(20, 1);
    std::vector<double> a(20);
    for (int node = 0; node < 20; ++node) a[node] = 2 + std::sin((node + 0.5) / 2);
    for (int step = 0; step <= 50; ++step) {
        const double h = step < 50 ? 0.001 : 0.0005;
        const std::vector old_u = u;
        const std::vector old_a = a;
        for (int node = 0; node < 20; ++node) {
            u[node] -= h * old_u[node] * old_a[node];
            a[node] += h * (old_u[node] - old_a[node] + 0.001 * step);
            if (node == 19) break;
            const double rise = old_a[node + 1] - old_a[node];
            const double flux =
                400 * h *
                (0.1 * (old_u[node] - old_u[node + 1]) + 0.3 * rise * old_u[rise > 0 ? node : node + 1]);
            u[node] -= flux;
            u[node + 1] += flux;
            a[node] += 400 * h * 0.2 * rise;
            a[node + 1] -= 400 * h * 0.2 * rise;
        }
    }
    EXPECT_THAT(end.values[0], ::testing::Pointwise(::testing::DoubleNear(1e-13), u));
    EXPECT_THAT(end.values[1], ::testing::Pointwise(::testing::DoubleNear(1e-13), a));
    EXPECT_EQ(end.counts.most_substeps, 1);
}

TEST_P(Stepping, TheErrorFollowsTheToleranceAtThirdOrder) {
    const Workspace space(device());
    const auto solve = [&](double tolerance) {
        const SpeciesEnd end = solve_species(
            space,
            {space.use_model(species_model({{"u", "1", "-a"}, {"a", "0", "u"}, {"b", "0", "cos(t)"}})),
             "time.end=10 ms", "method.longest_step=10 ms", fmt::format("method.tolerance={}", tolerance)});
        EXPECT_NEAR(end.means[2], std::sin(10), 10 * tolerance);
        return std::pair(std::hypot(end.means[0] - std::cos(10), end.means[1] - std::sin(10)),
                         static_cast<double>(end.counts.steps));
    };
    const auto [coarse, few] = solve(1e-5);
    const auto [fine, many] = solve(1e-8);
    EXPECT_LT(coarse, 1e-4);
    EXPECT_NEAR(std::log(coarse / fine) / std::log(many / few), 3, 0.3);
}

TEST_P(Stepping, AutomaticStepsAreThousandsOfTimesThePapersAndAsAccurate) {
    const Workspace space(device());
    const SpeciesEnd automatic = solve_species(space, immune_line, immune);
    const SpeciesEnd fine = solve_species(space, immune_line + Overrides{"time.step=5e-5 day"}, immune);
    const SpeciesEnd coarse = solve_species(space, immune_line + Overrides{"time.step=0.25 day"}, immune);
    EXPECT_LT(automatic.counts.steps, 1000);
    EXPECT_EQ(automatic.lowest_ever, 0);
    EXPECT_EQ(coarse.lowest_ever, 0);
    EXPECT_GT(coarse.counts.most_substeps, 8);
    for (int species = 0; species < 8; ++species) {
        EXPECT_NEAR(automatic.means[species] / fine.means[species], 1, 2e-4) << species;
        EXPECT_NEAR(coarse.means[species] / fine.means[species], 1, 0.05) << species;
    }
}

TEST_P(Stepping, IncrementsFarBelowAFloatsLastDigitStillCount) {
    const Workspace space(device());
    const SpeciesEnd end = solve_species(space, {space.use_model(species_model({{"u", "1.3", "-1e-8 * u"}})),
                                                 "method.precision=mixed", "time={end='50 s', step='1 ms'}"});
    EXPECT_NEAR((end.means[0] - 1.3) / (1.3 * std::expm1(-5e-4)), 1, 0.05);
}

TEST_P(Stepping, RoundingDoesNotDrainFastBinding) {
    const Workspace space(device());
    const SpeciesEnd end =
        solve_species(space, {space.use_model(species_model({{"a", "1", "10 * c - 100 * a * b"},
                                                             {"b", "1", "10 * c - 100 * a * b"},
                                                             {"c", "0", "100 * a * b - 10 * c"}})),
                              "method.precision=mixed", "time={end='400 ms', step='0.002 ms'}",
                              "species.a={diffusion='1e-3 mm^2/ms', initial='1 + x / 1 [mm]'}"});
    EXPECT_NEAR(end.means[0] + end.means[2], 1.5, 1e-4);
}

TEST_P(Stepping, ASpeciesThatAlmostDiesOutReboundsOnTime) {
    const Workspace space(device());
    EXPECT_NEAR(
        solve_species(space, {space.use_model(species_model({{"u", "1", "a * u"}, {"a", "-4", "0.4"}})),
                              "time.end=20 ms"})
            .means[0],
        1, 0.02);
}

TEST_P(Stepping, ASinkThatEmptiesANodeStopsAtZero) {
    const Workspace space(device());
    for (const auto& [rate, left] : {std::pair{"-sqrt(u)", 0.25}, {"if(u > 0, -0.5, 0)", 0.5}}) {
        for (const char* step : {"auto", "0.001 ms"}) {
            const SpeciesEnd end = solve_species(
                space, {space.use_model(species_model({{"u", "0", rate}})), fmt::format("time.step={}", step),
                        "species.u.initial=if(x < 0.5 [mm], 1, 0.1)"});
            EXPECT_NEAR(end.values[0][0], left, 1e-3);
            EXPECT_EQ(end.values[0][19], 0);
            EXPECT_EQ(end.lowest_ever, 0);
        }
    }
}

TEST_P(Stepping, SaturatedUptakeNeverOvershootsZero) {
    const Workspace space(device());
    const std::string model = space.use_model(species_model({{"u", "1", "-u / (u + 0.001)"}}));
    for (const char* step : {"auto", "0.03 ms"}) {
        const SpeciesEnd end =
            solve_species(space, {model, "time.end=1.2 ms", fmt::format("time.step={}", step)});
        EXPECT_EQ(end.lowest_ever, 0) << step;
        EXPECT_LT(end.means[0], 1e-9) << step;
    }
}

TEST_P(Stepping, ASpeciesThatItsModelTakesBelowZeroGoesThere) {
    const Workspace space(device());
    const std::string model = space.use_model(species_model({{"u", "0.35", "-1"}}));
    EXPECT_NEAR(solve_species(space, {model}).means[0], -0.65, 1e-12);
    const SpeciesEnd fixed = solve_species(space, {model, "time.step=0.1 ms"});
    EXPECT_NEAR(fixed.means[0], -0.65, 1e-12);
    EXPECT_EQ(fixed.counts.most_substeps, 1);
}

TEST_P(Stepping, CrossesADoseThatStartsAndStopsAbruptly) {
    const Workspace space(device());
    const SpeciesSummary summary = run_species(
        space, {space.use_model(species_model({{"u", "0", "if(t > 0.3333 and t < 0.3343, 1000, 0)"}})),
                "method.precision=mixed"});
    EXPECT_NEAR(summary.means[0], 1, 1e-3);
}

TEST_P(Stepping, ParametersVaryByRegionAndByExpression) {
    const Workspace space(device());
    const SpeciesEnd end = solve_species(
        space, {space.use_model(species_model({{"u", "2 * c.k", "-k * u"}})), "method.tolerance=1e-8",
                "region.a={where='x < 0.3 [mm]', model.parameters.k='x / 1 [mm]'}",
                "region.b={where='x > 0.2 [mm] and x < 0.6 [mm]', model.scale.k=3}"});
    const auto exact = [](const Point& at) {
        const double k = (at[0] < 0.3 ? at[0] : 1) * (at[0] > 0.2 && at[0] < 0.6 ? 3 : 1);
        return 2 * k * std::exp(-k);
    };
    EXPECT_LT(end.worst_error(0, exact), 1e-7);
}

TEST_P(Stepping, ABlowUpStopsWithItsTimeAndPlaceAndKeepsTheResults) {
    const Workspace space(device());
    const Overrides runaway = {space.use_model(species_model({{"a", "1", "0"}, {"u", "0", "u^2"}})),
                               "species.u.initial=if(abs(x - 0.725 [mm]) < 1 [um], 2, 0.1)"};
    for (const char* step : {"auto", "1e-4 ms"}) {
        EXPECT_THAT([&] { run_species(space, runaway + Overrides{fmt::format("time.step={}", step)}); },
                    ::testing::ThrowsMessage<RunError>(
                        AllOf(::testing::StartsWith("u of"), HasSubstr("infinite at 0.50"),
                              HasSubstr("(0.725, 0, 0) mm"), HasSubstr("are kept"))));
        EXPECT_NEAR(read_csv(space.out() / "means.csv").at("time_ms").back(), 0.5, 0.006);
    }
}

TEST_P(Stepping, AReactionTooFastForTheStepIsReported) {
    const Workspace space(device());
    EXPECT_THAT(
        [&] {
            run_species(space,
                        {space.use_model(species_model({{"u", "1", "-1e7 * u"}})), "time.step=0.1 ms"});
        },
        ::testing::ThrowsMessage<RunError>(AllOf(HasSubstr("faster than"), HasSubstr("\"auto\""))));
}

TEST(SpeciesInTheInterpreter, MatchCompiledOnes) {
    const auto interpreter = make_cpu_device({.use_compiler = false});
    const auto compiler = make_cpu_device();
    for (const char* step : {"auto", "0.01 day"}) {
        const Overrides settings =
            immune_line + Overrides{"method.precision=double",
                                    "model.parameters={density='x / 1 [mm]', mu_CH='6 1/day'}",
                                    fmt::format("time.step={}", step)};
        EXPECT_THAT(solve_species(Workspace(*interpreter), settings, immune).means,
                    ::testing::Pointwise(::testing::DoubleNear(1e-9),
                                         solve_species(Workspace(*compiler), settings, immune).means));
    }
}

}  // namespace
}  // namespace tecido::testing
