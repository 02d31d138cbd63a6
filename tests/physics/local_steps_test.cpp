#include <numbers>
#include <numeric>

#include "device/cpu_device.hpp"
#include "support/devices.hpp"
#include "support/split_runs.hpp"

namespace tecido::testing {
namespace {

const Overrides human_cable = {"model.source=tentusscher2006-epi", "time.step=auto",
                               "stimulus.s1.current=60 A/F"};

/// Between the times at which a probe rises through -30 mV.
std::vector<double> cycle_lengths_ms(const Columns& traces, const std::string& column) {
    const std::vector<double>& voltages = traces.at(column);
    std::vector<double> times;
    for (std::size_t row = 1; row < voltages.size(); ++row) {
        if (voltages[row - 1] < -30 && voltages[row] >= -30) times.push_back(traces.at("time_ms")[row]);
    }
    std::adjacent_difference(times.begin(), times.end(), times.begin());
    return {times.begin() + (times.empty() ? 0 : 1), times.end()};
}

TECIDO_ON_EACH_DEVICE(LocalStepping);

TEST_P(LocalStepping, ASecondBeatIsThatOfAFineStepOnCoarseAndFineGrids) {
    const Workspace space(device());
    for (const char* model : {"tentusscher2006-epi", "courtemanche1998"}) {
        for (const char* spacing : {"geometry.spacing=0.25 mm", "geometry.spacing=0.025 mm"}) {
            // The second pulse has both its edges within steps.
            const Overrides beats = human_cable + Overrides{fmt::format("model.source={}", model), spacing,
                                                            "stimulus.s1.period=600.07 ms",
                                                            "time.end=1000 ms", "output.measure_from=600 ms"};
            const RunSummary local = space.run(beats);
            const RunSummary fine = space.run(beats + Overrides{"time.step=0.01 ms"});
            EXPECT_LT(local.local_steps.value().busy_share, 0.03) << model << spacing;
            EXPECT_FALSE(fine.local_steps);
            EXPECT_NEAR(activation_ms(local, "near"), activation_ms(fine, "near"), 0.05) << model << spacing;
            EXPECT_NEAR(travel_ms(local) / travel_ms(fine), 1, 0.01) << model << spacing;
            EXPECT_NEAR(local.probes.at("far").apd90_ms.value(), fine.probes.at("far").apd90_ms.value(), 1.5)
                << model << spacing;
        }
    }
}

TEST_P(LocalStepping, ASpiralKeepsThePeriodOfAFixedStep) {
    const Workspace space(device());
    const Overrides spiral =
        human_cable +
        Overrides{
            "geometry={size=['32 mm', '32 mm'], spacing='0.25 mm'}",
            "model.scale={gCaL=0.1, gKs=8, gKr=5, gK1=3}",
            "tissue.conductivity=0.05 S/m",
            "stimulus.s1={where='x < 2 [mm]', duration='2 ms', current='40 A/F'}",
            "stimulus.s2={where='max(x, y) < 16 [mm]', start='100 ms', duration='2 ms', current='40 A/F'}",
            "probes={corner=['29 mm', '29 mm']}",
            "time.end=700 ms"};
    EXPECT_LT(space.run(spiral).local_steps.value().busy_share, 0.4);
    const std::vector<double> local = cycle_lengths_ms(space.traces(), "corner.V");
    space.run(spiral + Overrides{"time.step=0.02 ms"});
    const std::vector<double> fixed = cycle_lengths_ms(space.traces(), "corner.V");
    ASSERT_GE(fixed.size(), 4U);
    ASSERT_EQ(local.size(), fixed.size());
    // The tip meanders, so single turns differ by 1% even between fixed steps.
    EXPECT_NEAR(std::reduce(local.begin(), local.end()) / std::reduce(fixed.begin(), fixed.end()), 1, 0.01);
}

// A corner of cells that fire, cut off from the rest, makes the run take local steps.
TEST_P(LocalStepping, DiffusionConservesChargeBetweenBusyAndCalmNodes) {
    const Workspace space(device());
    const PreparedTissue prepared = space.prepare(
        {space.use_model(passive_model), "method.precision=double",
         "geometry={size=['16 mm', '12 mm'], spacing='0.4 mm'}",
         "tissue={conductivity=['0.25 S/m', '0.1 S/m'], fibre=['1 + y / 9 [mm]', 1, 0]}",
         "region.cells={where='x > 15 [mm]', model={source='tentusscher2006-epi'}, tissue={conductivity='0 "
         "S/m'}}",
         "stimulus.s1={where='max(x, y) < 2 [mm]', start='0.3 ms', duration='0.77 ms', current='200 A/F'}",
         "probes={}", "time={end='6 ms'}"});
    ASSERT_GT(prepared.plan().local_steps.value().short_steps, 4);
    const std::vector<double> voltages = space.final_voltages(prepared);
    double sum_mV = 0;
    for (const Slot slot : prepared.geometry().select(1.0))
        sum_mV += prepared.geometry().position_mm(slot)[0] < 15 ? voltages[slot] : 0;
    EXPECT_NEAR(sum_mV, 25 * 0.77 * 200, 1e-8);
    const double busy_share = RunSummary(run_case(prepared, device(), {})).local_steps.value().busy_share;
    EXPECT_GT(busy_share, 0.01);
    EXPECT_LT(busy_share, 0.6);
}

TEST_P(LocalStepping, PartsAndResumedRunsAgreeBitForBit) {
    const Workspace space(device());
    // One grid has several short steps in a step, and the other several stages of diffusion.
    for (const char* conductivity :
         {"tissue.conductivity=['0.03 S/m', '0.01 S/m']", "tissue.conductivity=1 S/m"}) {
        const Overrides sheet =
            curved_sheet + Overrides{conductivity, "time={end='16 ms'}", "tissue.fibre=[2, 1, 0]",
                                     "stimulus.s1.period=10 ms"};
        run_into(space, "whole", sheet);
        run_into(space, "first", sheet + Overrides{"time.end=10 ms", "output.checkpoint_every=1 s"},
                 {.parts = {.count = 3, .halo = HaloExchange::overlapped}});
        run_into(space, "first", sheet,
                 {.resume = folder_of(space, "first"), .parts = {.count = 2, .halo = HaloExchange::staged}});
        EXPECT_EQ(digest_results(folder_of(space, "first")), digest_results(folder_of(space, "whole")))
            << conductivity;
    }
}

TEST_P(LocalStepping, ABranchIsStimulatedFromItsFirstStep) {
    const Workspace space(device());
    const Overrides cable = human_cable + Overrides{"geometry.spacing=0.25 mm", "stimulus.s1.start=10 ms"};
    const RunSummary whole = space.run(cable);
    run_into(space, "rest",
             cable + Overrides{"stimulus={}", "time.end=10 ms", "output.checkpoint_every=1 s"});
    const RunSummary branch = run_case(space.prepare(cable), device(), {.resume = folder_of(space, "rest")});
    EXPECT_NEAR(activation_ms(branch, "far"), activation_ms(whole, "far"), 1e-3);
}

// Only a large tissue takes strides.
const Overrides large_sheet = {"model.source=tentusscher2006-epi",
                               "geometry={size=['128 mm', '128 mm'], spacing='0.5 mm'}",
                               "tissue.conductivity=0.4 S/m",
                               "method.resolution=grid",
                               "time.step=auto",
                               "stimulus.s1={where='x < 120 [mm]', duration='2 ms', current='40 A/F'}",
                               "probes={far=['126 mm', '3 mm']}"};

TEST_P(LocalStepping, ATissueAtRestTakesStridesAndItsNextBeatIsThatOfAStripWithout) {
    const Workspace space(device());
    const Overrides beats = large_sheet + Overrides{"stimulus.s1.period=701.1 ms", "time.end=1050 ms",
                                                    "output.measure_from=700 ms"};
    const RunSummary sheet = space.run(beats);
    const std::vector<double> held_mV = space.traces().at("far.V");
    const RunSummary strip = space.run(beats + Overrides{"geometry.size=['128 mm', '4 mm']"});
    const std::vector<double> stepped_mV = space.traces().at("far.V");
    EXPECT_GT(sheet.local_steps.value().stride_share, 0.1);
    EXPECT_EQ(strip.local_steps.value().stride_share, 0);
    EXPECT_NEAR(activation_ms(sheet, "far"), activation_ms(strip, "far"), 0.005);
    EXPECT_NEAR(sheet.probes.at("far").apd90_ms.value(), strip.probes.at("far").apd90_ms.value(), 0.02);
    for (std::size_t row = 4000; row < 7000; ++row)
        ASSERT_NEAR(held_mV[row], stepped_mV.at(row), 0.013) << row;
}

// A corner of cells that fire, cut off from the rest, makes the run take local steps.
TEST_P(LocalStepping, StridesDiffuseAsTheHeatEquationHasIt) {
    const Workspace space(device());
    const RunSummary summary = space.run(
        large_sheet +
        Overrides{
            space.use_model(passive_model), "method.precision=double", "tissue.conductivity=0.28 S/m",
            "region.cells={where='y > 127 [mm]', model={source='tentusscher2006-epi'}, "
            "tissue={conductivity='0 S/m'}}",
            "stimulus.s1={where='x > 0 [mm]', duration='1 ms', current='0.1 [A/F] * cos(pi * x / 16 [mm])'}",
            "probes={far=['0.25 mm', '3 mm']}", "time.end=128 ms"});
    EXPECT_GT(summary.local_steps.value().stride_share, 0.8);
    const double per_mm = std::numbers::pi / 16;
    const double exact_mV = 0.1 * std::cos(0.25 * per_mm) * std::exp(-0.2 * per_mm * per_mm * 127.5);
    EXPECT_NEAR(space.traces().at("far.V").back() / exact_mV, 1, 0.006);
}

TEST_P(LocalStepping, ARunThatStopsWithinAStrideGoesOnBitForBitInPartsAndWithNewPulses) {
    const Workspace space(device());
    const Overrides late = large_sheet + Overrides{"stimulus.s1.start=21 ms", "time.end=30 ms"};
    run_into(space, "first", late + Overrides{"time.end=12 ms", "output.checkpoint_every=1 s"},
             {.parts = {.count = 3, .halo = HaloExchange::overlapped}});
    for (const char* start : {"stimulus.s1.start=12 ms", "stimulus.s1.start=12.6 ms"}) {
        const Overrides sooner = late + Overrides{start};
        const RunSummary branch =
            run_case(space.prepare(sooner), device(), {.resume = folder_of(space, "first")});
        EXPECT_GT(branch.local_steps.value().busy_share, 0);
        EXPECT_EQ(activation_ms(branch, "far"), activation_ms(space.run(sooner), "far")) << start;
    }
    run_into(space, "whole", late);
    run_into(space, "first", late, {.resume = folder_of(space, "first"), .parts = {.count = 2}});
    EXPECT_EQ(digest_results(folder_of(space, "first")), digest_results(folder_of(space, "whole")));
    EXPECT_GT(space.run(late).local_steps.value().stride_share, 0.3);
}

TEST_P(LocalStepping, StridesSuitAFastLayerAndLeaveAPacemakerItsRate) {
    const Workspace space(device());
    const Overrides layered =
        large_sheet +
        Overrides{"region.fast={where='abs(x - 123 [mm]) < 0.5 [mm]', tissue.conductivity='3 S/m'}",
                  "stimulus.s1.start=300.1 ms", "time.end=320 ms"};
    const Overrides strip = {"geometry.size=['128 mm', '4 mm']"};
    ASSERT_FALSE(space.prepare(layered).plan().local_steps.value().stiff_slots.empty());
    const RunSummary sheet = space.run(layered);
    EXPECT_GT(sheet.local_steps.value().stride_share, 0.4);
    EXPECT_NEAR(activation_ms(sheet, "far"), activation_ms(space.run(layered + strip), "far"), 0.005);

    const Overrides drifting =
        large_sheet + Overrides{"model.scale.gK1=0.05", "stimulus={}", "time.end=900 ms"};
    EXPECT_NEAR(activation_ms(space.run(drifting), "far"), activation_ms(space.run(drifting + strip), "far"),
                0.1);
}

// V does not show this state, which explodes at first and then saturates.
TEST_P(LocalStepping, AQuickEventWithinACalmCellIsFollowed) {
    const Workspace space(device());
    const Overrides hidden = {
        space.use_model(model_text("membrane.V = -80\nmembrane.g = 1\nmembrane.c = 0.001",
                                   "if(V > -60, 400 * g, 0) - 0.02 * (V + 80)",
                                   "dot(g) = if(V > -60, -4 * g, 0)\n"
                                   "dot(c) = if(g < 0.01 and V < -20, 6 * c * (1 - c), 0)")),
        "geometry.spacing=0.5 mm", "stimulus.s1.where=x < 1 [m]", "time={end='80 ms'}",
        "output.record=['c']"};
    ASSERT_TRUE(space.run(hidden).local_steps);
    const std::vector<double> values = space.traces().at("far.c");
    EXPECT_GE(std::ranges::min(values), 0.000999);
    EXPECT_LT(std::ranges::max(values), 1.01);
    EXPECT_NEAR(values.back(), 1, 1e-4);
}

// Channels that calcium opens release more of it. With a lag between the two, they inactivate first.
TEST_P(LocalStepping, ARegenerativeReleaseKeepsItsSize) {
    const Workspace space(device());
    const Overrides release = {
        space.use_model(model_text("membrane.V = -80\nmembrane.g = 1\nmembrane.c = 0.03\nmembrane.R = "
                                   "1\nmembrane.O = 0\nmembrane.out = 0",
                                   "if(V > -60, 400 * g, 0) - 0.02 * (V + 80)",
                                   "dot(g) = if(V > -60, -4 * g, 0)\nopening = 0.5 * c^2 * R - 0.2 * O\n"
                                   "dot(R) = -opening - 0.3 * c * R\ndot(O) = opening - 0.3 * c * O\n"
                                   "dot(c) = 30 * (0.03 + 16 * O - c) - c^2\ndot(out) = O")),
        "geometry.spacing=0.5 mm",
        "stimulus={}",
        "time={end='200 ms'}",
        "output.record=['out']",
        "output.trace_every=1 ms"};
    ASSERT_TRUE(space.run(release).local_steps);
    const double local = space.traces().at("far.out").back();
    space.run(release + Overrides{"time.step=0.002 ms"});
    EXPECT_NEAR(local / space.traces().at("far.out").back(), 1, 0.003);
}

TEST(LocalSteps, RunInTheInterpreterToo) {
    const Overrides cable = human_cable + Overrides{"geometry.spacing=0.25 mm", "time.end=20 ms"};
    const RunSummary interpreted = Workspace(*make_cpu_device({.use_compiler = false})).run(cable);
    EXPECT_LT(interpreted.local_steps.value().busy_share, 0.7);
    EXPECT_NEAR(travel_ms(interpreted), travel_ms(Workspace(*make_cpu_device()).run(cable)), 0.01);
}

TEST(LocalSteps, GiveWayToTheOutputsAndToOtherMethods) {
    const std::unique_ptr<Device> cpu = make_cpu_device();
    const Workspace space(*cpu);
    const auto step_ms = [&](const std::string& change) {
        return space.prepare(human_cable + Overrides{"geometry.spacing=0.4 mm", change}).plan().step_ms;
    };
    EXPECT_GT(step_ms("method.tolerance=1e-3"), 0.15);
    EXPECT_DOUBLE_EQ(step_ms("output.every=0.3 ms"), 0.1);
    EXPECT_DOUBLE_EQ(step_ms("output.record=['ina.INa']"), 0.1);
    EXPECT_DOUBLE_EQ(step_ms("output.trace_every=0.01 ms"), 0.02);
    for (const char* change :
         {"method.local_steps=off", "method.reaction=rush-larsen", "method.diffusion=implicit"})
        EXPECT_DOUBLE_EQ(step_ms(change), 0.02) << change;
    EXPECT_THAT(refusal([&] { static_cast<void>(space.parse({"method.tolerance=1e-4"})); }),
                ::testing::HasSubstr("only local steps"));
    EXPECT_THAT(refusal([&] { step_ms("method.tolerance=1"); }),
                ::testing::HasSubstr("between 1e-6 and 1e-2"));
}

}  // namespace
}  // namespace tecido::testing
