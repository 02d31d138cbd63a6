#include <gmock/gmock.h>

#include <cmath>

#include "base/text.hpp"
#include "device/cpu_device.hpp"
#include "physics/cardiac/beats/conduction_velocity.hpp"
#include "support/devices.hpp"
#include "support/meshes.hpp"
#include "support/split_runs.hpp"

namespace tecido::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::NanSensitiveDoubleNear;
using ::testing::Pointwise;

TECIDO_ON_EACH_DEVICE(TissueBeats);

MATCHER_P(NearOrBothNan, margin, "") {
    return ::testing::Value(std::get<0>(arg), NanSensitiveDoubleNear(std::get<1>(arg), margin));
}

/// Every 30 ms from 6 ms on, V rises from -80 mV by 100 mV in 2 ms, stays for 1 ms, and falls in 10.
Overrides sawtooth(const Workspace& space) {
    return {space.use_model(model_text("membrane.V = -80", "0", "twice = 2 * V in [mV]\nminus = -V in [mV]")),
            "time={end='95 ms', step='0.05 ms'}", "probes={p=['5 mm']}",
            "stimulus={up={start='6 ms', duration='2 ms', period='30 ms', current='50 A/F'}}",
            "stimulus.down={start='9 ms', duration='10 ms', period='30 ms', current='-10 A/F'}"};
}

Columns beats_of(const Workspace& space) { return read_csv(space.out() / "beats.csv"); }

/// A column of regions.csv, in the row of a region and a map.
double statistic(const Workspace& space, const std::string& region_and_map, const std::string& column) {
    const std::string text = read_text_file(space.out() / "regions.csv");
    const auto row = std::ranges::count(text.substr(0, text.find("\n" + region_and_map + ",")), '\n');
    return read_csv(space.out() / "regions.csv").at(column).at(row);
}

/// The APD90 that a trace shows, from a resting value and the time of the steepest rise.
std::pair<double, double> read_off(const Columns& traces, const std::string& column, double rest_mV) {
    const std::vector<double>& times_ms = traces.at("time_ms");
    const std::vector<double>& mV = traces.at(column);
    std::size_t steepest = 1;
    for (std::size_t row = 1; row < mV.size(); ++row) {
        if (mV[row] - mV[row - 1] > mV[steepest] - mV[steepest - 1]) steepest = row;
    }
    const auto peak = std::ranges::max_element(mV);
    const auto end =
        std::find_if(peak, mV.end(), [&](double value) { return value < std::lerp(*peak, rest_mV, 0.9); });
    const double upstroke_ms = (times_ms[steepest] + times_ms[steepest - 1]) / 2;
    return {upstroke_ms, times_ms.at(end - mV.begin()) - upstroke_ms};
}

TEST_P(TissueBeats, EachHasItsExactTimesAtEveryLevel) {
    const Workspace space(device());
    const RunSummary summary =
        space.run(sawtooth(space) + Overrides{"output.apd_levels=[30, 50]", "output.beats=[2, 'last']"});
    const Columns beats = beats_of(space);
    const auto expect = [&](const char* column, const std::vector<double>& values) {
        EXPECT_THAT(beats.at(column), Pointwise(NearOrBothNan(2e-3), values)) << column;
    };
    expect("beat", {1, 2, 3});
    // The upstroke is even, so its time is the middle of the part above the foot.
    const double first_ms = beats.at("activation_ms")[0];
    EXPECT_NEAR(first_ms, 7.15, 0.03);
    expect("activation_ms", {first_ms, first_ms + 30, first_ms + 60});
    expect("apd30_ms", std::vector(3, 12 - first_ms));
    expect("apd50_ms", std::vector(3, 14 - first_ms));
    expect("apd90_ms", std::vector(3, 18 - first_ms));
    expect("cycle_length_ms", {NAN, 30, 30});
    expect("diastolic_ms", {NAN, 12 + first_ms, 12 + first_ms});
    expect("v_rest_mV", {-80, -80, -80});
    expect("v_peak_mV", {20, 20, 20});
    EXPECT_EQ(summary.results["probes"]["p"]["beats"], 3);
    EXPECT_NEAR(statistic(space, "(all),beat2_activation_ms", "mean"), first_ms + 30, 2e-3);
    EXPECT_NEAR(statistic(space, "(all),last_activation_ms", "lowest"), first_ms + 60, 2e-3);
    EXPECT_NEAR(statistic(space, "(all),last_apd30_ms", "median"), 12 - first_ms, 2e-3);
}

TEST_P(TissueBeats, OneThatIsCutShortHasNoDurationAndAlternansHasItsSign) {
    const Workspace space(device());
    // The second beat's fall pauses for 3 ms. The third is followed by another when it has fallen by 70%.
    space.run(sawtooth(space) + Overrides{"stimulus.pause={start='40 ms', duration='3 ms', current='10 A/F'}",
                                          "stimulus.rest={start='49 ms', duration='3 ms', current='-10 A/F'}",
                                          "time.end=60 ms"});
    EXPECT_THAT(beats_of(space).at("alternans_ms"), Pointwise(NearOrBothNan(2e-3), {std::nan(""), 3.0}));
    EXPECT_NEAR(statistic(space, "(all),alternans_ms", "mean"), 3, 2e-3);

    const RunSummary cut = space.run(
        sawtooth(space) + Overrides{"stimulus.early={start='16 ms', duration='1 ms', current='80 A/F'}",
                                    "stimulus.back={start='19 ms', duration='8 ms', current='-10 A/F'}",
                                    "time.end=30 ms"});
    EXPECT_FALSE(cut.probes.at("p").apd90_ms);
    const Columns beats = beats_of(space);
    ASSERT_EQ(beats.at("beat").size(), 2U);
    EXPECT_NEAR(beats.at("v_rest_mV")[1], -50, 1e-2);
    EXPECT_NEAR(beats.at("activation_ms")[1] + beats.at("apd90_ms")[1], 17 + 6.3, 2e-3);
}

TEST_P(TissueBeats, ActivationIsTheUpstrokeEvenWhereOnlyTheDomeReachesZero) {
    const Workspace space(device());
    for (const Overrides& model : {Overrides{"model.source=tentusscher2006-epi"},
                                   {"model={source='courtemanche1998', scale={gNa=0.7, gKur=0.2}}"}}) {
        const RunSummary summary =
            space.run(model + Overrides{"time.end=400 ms", "output.trace_every=0.02 ms"});
        const Columns traces = space.traces();
        const auto [upstroke_ms, apd90_ms] = read_off(traces, "far.V", traces.at("far.V")[100]);
        EXPECT_NEAR(activation_ms(summary, "far"), upstroke_ms, 0.05);
        EXPECT_NEAR(summary.probes.at("far").apd90_ms.value(), apd90_ms, 0.5);
        EXPECT_EQ(summary.results["probes"]["far"]["beats"], 1);
    }
}

TEST_P(TissueBeats, CellsThatFireAsTheySettleInHighPotassiumActivateAtTheirUpstroke) {
    const Workspace space(device());
    const RunSummary summary = space.run({"model={source='tentusscher2006-epi', parameters.Ko='20 mM'}",
                                          "time.end=300 ms", "output.trace_every=0.02 ms"});
    const std::vector<double> mV = space.traces().at("far.V");
    const auto rows = std::ranges::find_if(mV, [](double value) { return value > -20; }) - mV.begin();
    EXPECT_NEAR(activation_ms(summary, "far"), 0.02 * static_cast<double>(rows), 0.1);
}

TEST_P(TissueBeats, TheRestIsFoundEvenIfCellsSettleSlowlyOrFireOnTheWay) {
    const Workspace space(device());
    for (const char* model : {"model={source='courtemanche1998', parameters.Ko='9 mM'}",
                              "model={source='tentusscher2006-epi', parameters.Ko='12 mM'}"}) {
        const Overrides usual = {model, "time={end='600 ms'}", "output.trace_every=0.1 ms"};
        space.run(usual + Overrides{"stimulus={}"});
        const double rest_mV = space.traces().at("far.V").back();
        const RunSummary summary = space.run(usual);
        EXPECT_NEAR(summary.probes.at("far").apd90_ms.value(),
                    read_off(space.traces(), "far.V", rest_mV).second, 3)
            << model;
    }
}

TEST_P(TissueBeats, TheRestFollowsPotassiumThatRisesInABranch) {
    const Workspace space(device());
    const Overrides paced = {"model.source=tentusscher2006-epi", "stimulus.s1.period=800 ms"};
    run_into(space, "normal", paced + Overrides{"time.end=500 ms", "output.checkpoint_every=1 s"});
    run_into(space, "high", paced + Overrides{"time.end=1200 ms", "model.parameters.Ko=10 mM"},
             {.resume = folder_of(space, "normal")});
    const Columns beats = read_csv(folder_of(space, "high") / "beats.csv");
    EXPECT_NEAR(beats.at("v_rest_mV").back(),
                read_csv(folder_of(space, "high") / "probes.csv").at("far.V").back(), 0.5);
    EXPECT_GT(beats.at("apd90_ms").back(), 200);
}

TEST_P(TissueBeats, NodesThatThePulseFiresHaveNoVelocityAndNoFalseRestitution) {
    const Workspace space(device());
    const RunSummary summary = space.run(
        {"model.source=tentusscher2006-epi", "probes.under=['0.55 mm']", "stimulus.s1.period=600 ms",
         "time.end=600 ms", "restitution={longest='380 ms', shortest='260 ms', decrement='20 ms'}"});
    const Json& probes = summary.results["probes"];
    EXPECT_TRUE(probes["under"]["cv_m_per_s"].is_null());
    EXPECT_NEAR(statistic(space, "(all),cv_m_per_s", "mean") / probes["far"]["cv_m_per_s"].get<double>(), 1,
                0.08);
    EXPECT_EQ(probes["under"]["shortest_interval_ms"], probes["far"]["shortest_interval_ms"]);
}

TEST_P(TissueBeats, DurationStartsFromTheTrueRestEvenUnderAStimulusAtTimeZero) {
    const Workspace space(device());
    for (const char* potassium : {"9 mM", "10 [mM] - x * 0.4 [mM/mm]"}) {
        const Overrides raised = {"model.source=tentusscher2006-epi",
                                  fmt::format("model.parameters.Ko={}", potassium), "probes.near=['0.55 mm']",
                                  "time.end=380 ms"};
        space.run(raised + Overrides{"stimulus={}", "time.end=20 ms"});
        const Columns quiet = space.traces();
        const RunSummary summary = space.run(raised);
        for (const std::string probe : {"near", "far"})
            EXPECT_NEAR(summary.probes.at(probe).apd90_ms.value(),
                        read_off(space.traces(), probe + ".V", quiet.at(probe + ".V").back()).second, 0.6)
                << potassium << " at " << probe;
    }
}

TEST_P(TissueBeats, AnActionPotentialThatPointsDownIsMeasuredAsItsMirrorImage) {
    const Workspace space(device());
    const auto run = [&](int sign, const std::string& threshold = "auto") {
        const std::string model =
            model_text("membrane.V = 0\nmembrane.h = 1",
                       fmt::format("{} * (h * u * u * (1 - u) / 0.3 - u / 6)", 100 * sign),
                       fmt::format("u = V / {}\ndot(h) = if(u < 0.13, (1 - h) / 120, -h / 20)", 100 * sign));
        return space.run({space.use_model(model), fmt::format("stimulus.s1.current={} A/F", 60 * sign),
                          "time.end=120 ms", "output.activation_threshold=" + threshold});
    };
    const RunSummary up = run(1);
    const RunSummary down = run(-1);
    EXPECT_NEAR(activation_ms(down, "far"), activation_ms(up, "far"), 0.02);
    EXPECT_NEAR(down.probes.at("far").apd90_ms.value(), up.probes.at("far").apd90_ms.value(), 0.05);
    EXPECT_THAT(down.warnings, ::testing::IsEmpty());
    EXPECT_NEAR(activation_ms(run(-1, "-50 mV"), "far"), activation_ms(run(1, "50 mV"), "far"), 0.02);
}

TEST_P(TissueBeats, ANegativeCurrentThatExcitesNothingGetsAHint) {
    const RunSummary summary = Workspace(device()).run({"stimulus.s1.current=-80 A/F"});
    EXPECT_EQ(summary.activated_fraction, 0);
    EXPECT_THAT(summary.warnings, ::testing::ElementsAre(HasSubstr("a positive current")));
}

TEST_P(TissueBeats, ARecordedVariableHasItsAmplitudeAndDurations) {
    const std::unique_ptr<Device> interpreter = make_cpu_device({.use_compiler = false});
    for (Device* each : {&device(), interpreter.get()}) {
        const Workspace space(*each);
        space.run(sawtooth(space) + Overrides{"output.record=['twice', 'minus']", "output.apd_levels=[50]",
                                              "method.precision=double"});
        const Columns beats = beats_of(space);
        for (const auto& [name, factor] : {std::pair{"twice", 2.0}, {"minus", -1.0}}) {
            EXPECT_THAT(beats.at(name + std::string("_amplitude")),
                        Pointwise(DoubleNear(1e-3), std::vector(3, factor * 100)));
            EXPECT_THAT(beats.at(name + std::string("_duration50_ms")),
                        Pointwise(DoubleNear(1e-3), beats.at("apd50_ms")));
            EXPECT_THAT(beats.at(name + std::string("_duration90_ms")),
                        Pointwise(DoubleNear(1e-3), beats.at("apd90_ms")));
        }
    }
}

TEST_P(TissueBeats, TheCalciumTransientIsThatOfTheTrace) {
    const Workspace space(device());
    space.run({"model.source=tentusscher2006-epi", "output.record=['Ki', 'Cai']", "output.transients=['Cai']",
               "time={end='500 ms'}", "probes={p=['7 mm']}"});
    const Columns traces = space.traces();
    const std::vector<double>& calcium = traces.at("p.Cai");
    const Columns beats = beats_of(space);
    EXPECT_FALSE(beats.contains("Ki_amplitude"));
    const double baseline = calcium[std::lround(10 * beats.at("activation_ms")[0]) - 10];
    const auto peak = std::ranges::max_element(calcium);
    const auto end = std::find_if(peak, calcium.end(),
                                  [&](double value) { return value < std::lerp(*peak, baseline, 0.9); });
    EXPECT_NEAR(beats.at("Cai_amplitude")[0] / (*peak - baseline), 1, 1e-3);
    EXPECT_NEAR(beats.at("activation_ms")[0] + beats.at("Cai_duration90_ms")[0],
                0.1 * static_cast<double>(end - calcium.begin()), 0.5);
}

TEST_P(TissueBeats, TheVelocityAtANodeIsThatBetweenTwoProbes) {
    const Workspace space(device());
    for (const char* spacing :
         {"geometry.spacing=0.1 mm", "geometry.spacing=0.5 mm", "geometry.spacing=1 mm"}) {
        const RunSummary summary =
            space.run({"model.source=tentusscher2006-epi", "method.resolution=auto", "time.step=auto",
                       spacing, "stimulus.s1.where=x > 9 [mm]", "stimulus.s1.duration=2 ms",
                       "region.middle.where=x > 2 [mm] and x < 6 [mm]"});
        const double speed =
            (summary.probes.at("near").node_mm[0] - summary.probes.at("far").node_mm[0]) / travel_ms(summary);
        EXPECT_NEAR(beats_of(space).at("cv_x_m_per_s")[1] / -speed, 1, 0.015) << spacing;
        EXPECT_NEAR(summary.results["regions"]["middle"]["median_cv_m_per_s"].get<double>() / speed, 1,
                    0.015);
        EXPECT_LT(statistic(space, "middle,cv_m_per_s", "sd"), 0.015 * speed) << spacing;
    }
}

TEST(Velocities, OfAPlaneWaveAreExactOnVoxelsAndMeshesAndEmptyAtACollision) {
    const std::unique_ptr<Device> cpu = make_cpu_device({});
    const Workspace space(*cpu);
    const std::vector<std::pair<std::string, Vector>> cases = {
        {"geometry={size=['2 mm', '2 mm', '2 mm'], spacing='0.2 mm'}", {0.3, -0.4, 0.5}},
        {use_mesh(space, box_mesh(Shape::triangle, {10, 10, 0}, 0.2, true)), {0.3, -0.4, 0}},
        {use_mesh(space, box_mesh(Shape::tetrahedron, {10, 10, 10}, 0.2, true)), {0.3, -0.4, 0.5}}};
    for (const auto& [geometry, velocity] : cases) {
        const PreparedTissue prepared = space.prepare({geometry, "probes={}"});
        const Geometry& nodes = prepared.geometry();
        std::vector<double> plane_ms(nodes.numbering().owned);
        std::vector<double> meeting_ms = plane_ms;
        const Slot middle = nodes.nearest({1, 1, velocity[2] * 2}).value();
        for (const Slot slot : nodes.select(1.0)) {
            plane_ms[slot] = dot(nodes.position_mm(slot), velocity) / dot(velocity, velocity);
            meeting_ms[slot] = -std::abs(nodes.position_mm(slot)[0] - nodes.position_mm(middle)[0]);
        }
        const VelocityFit fit(prepared.settings().anatomy, nodes);
        const auto maps = fit.map(plane_ms);
        for (const Slot slot : nodes.select(1.0)) {
            for (int axis = 0; axis < 3; ++axis)
                ASSERT_NEAR(maps.at(1 + axis)[slot], velocity.at(axis), 1e-5) << geometry;
        }
        EXPECT_TRUE(std::isnan(fit.map(meeting_ms)[0][middle])) << geometry;
    }
}

TEST_P(TissueBeats, RegionsHaveTheirOwnStatistics) {
    const Workspace space(device());
    // The pause lengthens the beat of 30 nodes by 3 ms.
    const RunSummary summary = space.run(
        sawtooth(space) +
        Overrides{"tissue.conductivity=0 S/m", "time.end=30 ms", "region.left.where=x < 6 [mm]",
                  "stimulus.pause={where='x < 3 [mm]', start='10 ms', duration='3 ms', current='10 A/F'}",
                  "stimulus.rest={where='x < 3 [mm]', start='19 ms', duration='3 ms', current='-10 A/F'}"});
    const double usual_ms = statistic(space, "(all),apd90_ms", "lowest");
    EXPECT_EQ(statistic(space, "left,apd90_ms", "nodes"), 60);
    EXPECT_NEAR(statistic(space, "left,apd90_ms", "highest"), usual_ms + 3, 2e-3);
    EXPECT_NEAR(summary.results["regions"]["left"]["mean_apd90_ms"], usual_ms + 1.5, 2e-3);
    EXPECT_NEAR(summary.results["regions"]["left"]["sd_apd90_ms"], 1.5, 2e-3);
    EXPECT_NEAR(summary.results["tissue"]["mean_apd90_ms"], usual_ms + 0.9, 2e-3);
}

/// Paced at a cycle length at which the APD depends on the diastolic interval.
const Overrides quickly_paced = {"model.parameters.tau_close=20 ms", "model.parameters.tau_open=30 ms",
                                 "geometry.spacing=0.2 mm", "stimulus.s1.period=120 ms", "time.end=240 ms"};

TEST_P(TissueBeats, AreTheSameInPartsAndAfterACheckpoint) {
    const Workspace space(device());
    const Overrides train = quickly_paced + Overrides{"geometry.spacing=0.1 mm", "time={end='500 ms'}",
                                                      "output.beats=[2, 4, 'last']", "output.record=['h']",
                                                      "output.checkpoint_every=1 s"};
    run_into(space, "whole", train);
    ASSERT_GE(read_csv(folder_of(space, "whole") / "beats.csv").at("beat").size(), 8U);
    for (const char* end : {"time.end=127 ms", "time.end=385 ms"}) {
        run_into(space, "resumed", train + Overrides{end}, {.parts = {.count = 2}});
        run_into(space, "resumed", train, {.resume = folder_of(space, "resumed"), .parts = {.count = 3}});
        EXPECT_EQ(digest_results(folder_of(space, "resumed")), digest_results(folder_of(space, "whole")))
            << end;
    }
}

TEST_P(TissueBeats, OfAProbeOrAMeasureThatAResumeRemovesStayInTheTable) {
    const Workspace space(device());
    const Overrides train = quickly_paced + Overrides{"output.checkpoint_every=1 s"};
    run_into(space, "run", train + Overrides{"output.apd_levels=[50]"});
    const Columns before = read_csv(folder_of(space, "run") / "beats.csv");
    ASSERT_THAT(before.at("beat"), ::testing::ElementsAre(1, 2, 1, 2));
    for (const char* end : {"time.end=300 ms", "time.end=360 ms"})
        run_into(space, "run", train + Overrides{end, "probes={far=['7.05 mm']}"},
                 {.resume = folder_of(space, "run")});
    Columns after = read_csv(folder_of(space, "run") / "beats.csv");
    ASSERT_THAT(after.at("beat"), ::testing::ElementsAre(1, 2, 3, 1, 2));
    EXPECT_TRUE(std::isnan(after.at("apd50_ms")[2]));
    for (const char* column : {"activation_ms", "apd50_ms", "apd90_ms", "cv_m_per_s"}) {
        after.at(column).erase(after.at(column).begin() + 2);
        EXPECT_EQ(after.at(column), before.at(column)) << column;
    }
}

TEST_P(TissueBeats, APulseIsABeatUnderTheElectrodeOnlyIfTheCellsAnswerIt) {
    const Workspace space(device());
    const auto counts = [&](const Overrides& method, int start_ms, int current_A_per_F) {
        const RunSummary summary =
            space.run(method + Overrides{"model.source=tentusscher2006-epi", "time={end='400 ms'}",
                                         "probes={under=['0.55 mm'], beside=['1.25 mm'], far=['7.05 mm']}",
                                         fmt::format("stimulus.s2={{where='x < 1 [mm]', duration='2 ms', "
                                                     "current='{} A/F', start='{} ms'}}",
                                                     current_A_per_F, start_ms)});
        std::vector<int> beats;
        for (const Json& probe : summary.results["probes"]) beats.push_back(probe["beats"]);
        return beats;
    };
    for (const Overrides& method : {Overrides{}, {"method.local_steps=off"}, {"method.diffusion=implicit"}}) {
        for (const int current_A_per_F : {50, 150}) {
            EXPECT_THAT(counts(method, 285, current_A_per_F), ::testing::ElementsAre(1, 1, 1));
            EXPECT_THAT(counts(method, 340, current_A_per_F), ::testing::ElementsAre(2, 2, 2));
        }
    }
}

TEST_P(TissueBeats, ARestitutionCurveHasThePointsOfRunsWithEachPrematureBeat) {
    const Workspace space(device());
    const Overrides one_probe = quickly_paced + Overrides{"probes={far=['7.1 mm']}"};
    const Summary summary =
        run_into(space, "curve", one_probe + Overrides{"restitution={shortest='30 ms', decrement='30 ms'}"},
                 {.parts = {.count = 2}});
    const Columns curve = read_csv(folder_of(space, "curve") / "restitution.csv");
    ASSERT_THAT(curve.at("interval_ms"), ::testing::ElementsAre(120, 90, 60, 30));
    for (std::size_t row = 0; row < 4; ++row) {
        space.run(
            one_probe +
            Overrides{"stimulus.s1.count=3", "time.end=500 ms",
                      fmt::format("stimulus.s2={{where='x < 1 [mm]', duration='1 ms', current='80 A/F', "
                                  "after='s1', interval='{} ms'}}",
                                  curve.at("interval_ms")[row])});
        const Columns beats = beats_of(space);
        for (const char* column : {"apd90_ms", "diastolic_ms", "cv_m_per_s"})
            EXPECT_THAT(
                curve.at(column)[row],
                NanSensitiveDoubleNear(beats.at(column).size() == 4 ? beats.at(column)[3] : NAN, 1e-3))
                << column << row;
    }
    EXPECT_LT(curve.at("cv_m_per_s")[1], curve.at("cv_m_per_s")[0]);
    EXPECT_TRUE(std::isnan(curve.at("apd90_ms")[3]));
    EXPECT_GT(summary.results["probes"]["far"]["steepest_restitution"], 0);
}

TEST_P(TissueBeats, DynamicRestitutionEndsAtTwoToOneBlock) {
    const Workspace space(device());
    const Overrides one_probe = quickly_paced + Overrides{"probes={far=['7.1 mm']}"};
    space.run(one_probe +
              Overrides{"restitution={protocol='dynamic', shortest='40 ms', decrement='40 ms', beats=4}"});
    const Columns curve = read_csv(space.out() / "restitution.csv");
    space.run(one_probe +
              Overrides{"stimulus.s1.count=6", "time.end=1050 ms",
                        "stimulus.s2={where='x < 1 [mm]', duration='1 ms', current='80 A/F', after='s1', "
                        "interval='80 ms', period='80 ms', count=4}"});
    const std::vector<double> durations_ms = beats_of(space).at("apd90_ms");
    EXPECT_THAT(curve.at("apd90_ms"),
                Pointwise(NearOrBothNan(1e-3), {durations_ms.at(5), durations_ms.at(9), std::nan("")}));
}

TEST_P(TissueBeats, AProbeInANewLesionHasAnEmptyTraceFromThenOn) {
    const Workspace space(device());
    const Overrides start = {"time.end=20 ms", "output.checkpoint_every=1 s"};
    for (const Overrides& geometry :
         {Overrides{}, {use_mesh(space, box_mesh(Shape::triangle, {50, 3, 0}, 0.2)), probes_on_nodes}}) {
        // The second lesion ends just beside the probe.
        for (const char* where : {"abs(x - 7 [mm]) < 2 [mm]", "x > 6.75 [mm]"}) {
            run_into(space, "before", geometry + start);
            const RunSummary summary =
                run_into(space, "after",
                         geometry + Overrides{fmt::format("region.lesion={{where='{}', scar=true}}", where)},
                         {.resume = folder_of(space, "before")});
            const Columns traces = read_csv(folder_of(space, "after") / "probes.csv");
            EXPECT_GT(traces.at("far.V")[200], -20);
            EXPECT_TRUE(std::isnan(traces.at("far.V")[201])) << where;
            EXPECT_GT(traces.at("near.V").back(), -20);
            EXPECT_FALSE(summary.probes.at("far").activation_ms);
            EXPECT_EQ(read_csv(folder_of(space, "after") / "beats.csv").at("activation_ms"),
                      read_csv(folder_of(space, "before") / "beats.csv").at("activation_ms"));
        }
    }
    const RunSummary fibrotic =
        space.run({"region.f={where='abs(x - 7.05 [mm]) < 0.04 [mm]', fibrosis={fraction=1}}"});
    EXPECT_NEAR(fibrotic.probes.at("far").node_mm[0], 6.95, 1e-9);
}

TEST(BeatKeys, AreRefusedWithTheirRemedies) {
    const std::unique_ptr<Device> cpu = make_cpu_device({});
    const Workspace space(*cpu);
    const std::vector<std::pair<Overrides, std::string>> cases = {
        {{"output.apd_levels=[0.9]"}, "from 10 to 99"},
        {{"output.beats=['final']"}, "last"},
        {{"output.transients=['h']"}, "output.record"},
        {{"restitution={}"}, "a period"},
        {{"restitution={}", "probes={}"}, "[probes]"},
        {{"restitution={}", "stimulus.s1.period=10 ms", "stimulus.s1.count=2"}, "time.end to 20 ms"}};
    for (const auto& [overrides, remedy] : cases)
        EXPECT_THAT(refusal([&, &own = overrides] { return space.parse(own); }), HasSubstr(remedy));
}

}  // namespace
}  // namespace tecido::testing
