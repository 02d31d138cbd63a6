#include <gmock/gmock.h>

#include "support/devices.hpp"
#include "support/meshes.hpp"
#include "support/split_runs.hpp"

namespace tecido::testing {
namespace {

using ::testing::HasSubstr;

/// Checks that parts, and a stop at some time, change no result.
void expect_same_when_split(const Workspace& space, const Overrides& overrides, const std::string& stop) {
    run_into(space, "whole", overrides);
    run_into(space, "split", overrides + Overrides{"time.end=" + stop, "output.checkpoint_every=1 s"},
             {.parts = {.count = 3}});
    run_into(space, "split", overrides, {.resume = folder_of(space, "split"), .parts = {.count = 2}});
    EXPECT_EQ(digest_results(folder_of(space, "split")), digest_results(folder_of(space, "whole")));
}

/// Uncoupled cells, all stimulated.
const Overrides staggered_cells = {"tissue.conductivity=0 S/m", "stimulus.s1.where=true",
                                   "stimulus.s1.start=1 [ms] + x / 0.5 [m/s]"};

TECIDO_ON_EACH_DEVICE(StartFields);

TEST_P(StartFields, EachNodeGetsTheWholeChargeOfEachPulseAtItsOwnTime) {
    const Workspace space(device());
    // The pulses of the train overlap in time, and those of the other stimulus overlap them in space.
    const PreparedTissue prepared = space.prepare(
        staggered_cells +
        Overrides{space.use_model(passive_model), "time.end=12 ms", "time.step=0.03 ms",
                  "stimulus.s1.period=3 ms", "stimulus.s1.count=2",
                  "stimulus.s1.current=1 [A/F] * (1 + x / 1 [mm])",
                  "stimulus.s2={after='s1', interval='2 ms', duration='0.5 ms', current='2 A/F'}",
                  "stimulus.s3={start='4 ms', duration='2 ms', current='5 A/F'}"});
    const std::vector<double> voltages_mV = space.final_voltages(prepared);
    for (const Slot slot : prepared.geometry().select(1.0)) {
        const double x_mm = prepared.geometry().position_mm(slot)[0];
        const auto on_ms = [&](double start_ms, double duration_ms) {
            return std::clamp(12 - start_ms - 2 * x_mm, 0.0, duration_ms);
        };
        EXPECT_NEAR(voltages_mV[slot], (1 + x_mm) * (on_ms(1, 1) + on_ms(4, 1)) + 2 * on_ms(6, 0.5) + 10,
                    1e-3)
            << x_mm;
    }
}

TEST_P(StartFields, CellsFireByTheMapWithAnySteps) {
    const Workspace space(device());
    const double latency_ms =
        activation_ms(space.run(staggered_cells + Overrides{"stimulus.s1.start=0 ms"}), "near");
    for (const char* steps : {"time.step=0.02 ms", "time.step=auto", "method.diffusion=implicit"}) {
        const RunSummary summary = space.run(staggered_cells + Overrides{steps});
        EXPECT_NEAR(activation_ms(summary, "near"), 7.1 + latency_ms, 0.05) << steps;
        EXPECT_NEAR(activation_ms(summary, "far"), 15.1 + latency_ms, 0.05) << steps;
    }
    expect_same_when_split(space, staggered_cells + Overrides{"time.step=auto"}, "10 ms");
}

TEST_P(StartFields, NodesThatAMapNeverActivatedAreLeftAlone) {
    const Workspace space(device());
    std::string times;
    for (int node = 0; node < 100; ++node)
        times += node < 50 ? fmt::format("{}\n", node / 5.0) : node < 70 ? "-1\n" : "nan\n";
    const RunSummary summary =
        space.run(staggered_cells + Overrides{fmt::format("data.lat={{file='{}', unit='ms'}}",
                                                          space.write("lat.dat", times).string()),
                                              "stimulus.s1.start=lat"});
    EXPECT_EQ(summary.activated_fraction, 0.5);
    EXPECT_NEAR(activation_ms(summary, "near"), 6.5, 0.5);
}

TEST_P(StartFields, TheirBeatsArePacedAndNotFocal) {
    const Workspace space(device());
    for (const char* from : {"reentry.from=last-pulse", "reentry.from=0 ms"}) {
        const RunSummary summary = space.run({"stimulus.s1.where=x < 2 [mm] or x > 8 [mm]", "time.end=100 ms",
                                              from, "stimulus.s1.start=if(x < 5 [mm], 2 [ms], 40 [ms])",
                                              "region.gap={where='abs(x - 5 [mm]) < 0.5 [mm]', scar=true}"});
        EXPECT_EQ(summary.activated_fraction, 1);
        EXPECT_EQ(summary.reentry.value().outcome, ReentrySummary::Outcome::none) << from;
    }
}

TEST_P(StartFields, AResumedRunMayGainOneButNotChangeItsPast) {
    const Workspace space(device());
    run_into(space, "first", staggered_cells + Overrides{"time.end=10 ms", "output.checkpoint_every=1 s"});
    const auto resume = [&](const std::string& change) {
        return refusal([&] {
            run_into(space, "second", staggered_cells + Overrides{change},
                     {.resume = folder_of(space, "first")});
        });
    };
    EXPECT_EQ(resume("stimulus.s2={start='10 [ms] + x / 1 [m/s]', duration='1 ms', current='1 A/F'}"),
              "accepted");
    EXPECT_THAT(resume("stimulus.s2={start='9 [ms] + x / 1 [m/s]', duration='1 ms', current='1 A/F'}"),
                HasSubstr("the past cannot change"));
    EXPECT_THAT(resume("stimulus.s1.start=1.05 [ms] + x / 1 [m/s]"), HasSubstr("the past cannot change"));
}

TEST_P(StartFields, WhatCannotVaryIsRefused) {
    const Workspace space(device());
    const auto refusal_of = [&](const Overrides& overrides) {
        return refusal([&] { static_cast<void>(space.prepare(staggered_cells + overrides)); });
    };
    EXPECT_THAT(refusal_of({"stimulus.s1.start=x / 1 [m/s] - 3 [ms]"}), HasSubstr("before the run"));
    EXPECT_THAT(refusal_of({"stimulus.s1.start=x"}), HasSubstr("ms"));
    EXPECT_THAT(
        refusal_of({"physics=bidomain", "tissue={intracellular='0.1 S/m', extracellular='0.2 S/m'}",
                    "stimulus.s1={start='x / 1 [m/s]', duration='1 ms', extracellular_current='1 uA'}"}),
        HasSubstr("switches as a whole"));
}

TECIDO_ON_EACH_DEVICE(MappedStarts);

TEST_P(MappedStarts, EachCellGoesOnFromItsPhaseOfItsOwnPacedBeat) {
    const Workspace space(device());
    const Overrides cells = {"tissue.conductivity=0 S/m",
                             "prepace={period='500 ms', beats=4, current='80 A/F'}",
                             "model.scale.tau_close=0.6 + x / 20 [mm]",
                             "geometry.spacing=0.5 mm",
                             "probes={near=['3.25 mm'], far=['7.25 mm']}",
                             "time.end=400 ms",
                             "output.trace_every=1 ms",
                             "region.b={where='x > 5 [mm]', model.scale.tau_out=0.9}"};
    space.run(cells + Overrides{"stimulus.s1.where=true"});
    const Columns paced = space.traces();
    for (const char* step : {"time.step=0.02 ms", "time.step=auto"}) {
        // The probes' pulses were 65 and 145 ms ago.
        const RunSummary summary =
            space.run(cells + Overrides{"stimulus={}", step, "prepace.activation=500 [ms] - x / 0.05 [m/s]"});
        const Columns mapped = space.traces();
        for (int row = 0; row < 250; ++row) {
            ASSERT_NEAR(mapped.at("near.V")[row], paced.at("near.V")[row + 65], 1) << row;
            ASSERT_NEAR(mapped.at("far.V")[row], paced.at("far.V")[row + 145], 1) << row;
        }
        EXPECT_EQ(summary.activated_fraction, 0);
    }
}

TEST_P(MappedStarts, ABeatUnderWayIsNotCountedButTheNextIs) {
    const Workspace space(device());
    // The dome of these cells rises again after the start.
    const RunSummary summary = space.run(
        {"model.source=tentusscher2006-epi", "geometry.size=['2 mm']", "probes={a=['1.55 mm']}",
         "time.step=auto", "prepace={period='600 ms', beats=2, activation='-5 [ms] - x / 0.5 [m/s]'}",
         "time.end=900 ms", "stimulus.s1.start=500 ms"});
    EXPECT_NEAR(activation_ms(summary, "a"), 502, 2);
    EXPECT_NEAR(summary.probes.at("a").apd90_ms.value_or(0), 270, 40);
    EXPECT_THAT(read_csv(space.out() / "beats.csv").at("beat"), ::testing::ElementsAre(1));
}

const Overrides spiral_sheet = {
    "geometry={size=['30 mm', '30 mm'], spacing='0.5 mm', origin=['-15 mm', '-15 mm']}",
    "model.scale.tau_close=0.3",
    "model.scale.tau_open=0.3",
    "tissue.conductivity=0.03 S/m",
    "stimulus={}",
    "probes={}",
    "time.step=auto",
    "prepace.period=160 ms",
    "prepace.activation=160 [ms] * atan2(y, x) / (2 * pi)"};

TEST_P(MappedStarts, ASpiralMapStartsARotor) {
    const Workspace space(device());
    for (const char* resolution : {"method.resolution=grid", "method.resolution=quick"}) {
        const ReentrySummary found =
            space.run(spiral_sheet + Overrides{resolution, "time.end=600 ms", "reentry={}"}).reentry.value();
        EXPECT_EQ(found.outcome, ReentrySummary::Outcome::sustained) << resolution;
        EXPECT_EQ(found.rotors, 1) << resolution;
    }
    expect_same_when_split(space, spiral_sheet + Overrides{"time.end=20 ms"}, "10 ms");
}

TEST_P(MappedStarts, RefiningAMeshKeepsTheFrontOfItsMap) {
    const Workspace space(device());
    const Mesh strip = box_mesh(Shape::triangle, {10, 1, 0}, 1);
    // The cells up to 2 mm have fired, and the rest are about to.
    std::string times;
    for (const Point& at : strip.points)
        times += fmt::format("{}\n", at[0] < 2.5 ? 592 + 2 * at[0] : 2 * at[0] - 4);
    const RunSummary summary =
        space.run({use_mesh(space, strip), "geometry.refine=3", probes_on_nodes, "stimulus={}",
                   "prepace={period='600 ms', activation='due'}", "define.due=lat",
                   fmt::format("data.lat={{file='{}', unit='ms'}}", space.write("lat.dat", times).string())});
    const RunSummary paced =
        space.run({use_mesh(space, strip), "geometry.refine=3", probes_on_nodes, "prepace.period=600 ms"});
    EXPECT_NEAR(travel_ms(summary), travel_ms(paced), 0.1 * travel_ms(paced));
}

}  // namespace
}  // namespace tecido::testing
