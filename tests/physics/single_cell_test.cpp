#include <gmock/gmock.h>

#include <cmath>

#include "support/cases.hpp"
#include "support/devices.hpp"
#include "support/kernels.hpp"

namespace tecido::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TECIDO_ON_EACH_DEVICE(SingleCell);

/// The peak, and the time from the pulse until 90% repolarisation, by the reference solver.
std::pair<double, double> reference_beat(const std::string& model, double pulse_A_per_F) {
    const CellKind kind = kind_of(load_model(model));
    StiffSolver solver(analyse_cell(kind, {}).rates, kind.ode.inputs, kind.inputs, 1e-5);
    EXPECT_TRUE(solver.advance(10, 0));
    const double rest_mV = solver.inputs()[0];
    double peak_mV = rest_mV;
    double end_ms = 0;
    const auto observe = [&](const CellSample& sample) {
        peak_mV = std::max(peak_mV, sample.inputs[0]);
        const double above_mV = sample.inputs[0] - (rest_mV + 0.1 * (peak_mV - rest_mV));
        if (end_ms == 0 && above_mV < 0)
            end_ms = sample.inputs[kind.ode.inputs.time()] - 10 - above_mV / sample.rates[0];
    };
    EXPECT_TRUE(solver.advance(1, pulse_A_per_F, observe) && solver.advance(500, 0, observe));
    return {peak_mV, end_ms};
}

TEST_P(SingleCell, EveryKindOfBuiltInModelMatchesTheReferenceSolver) {
    for (const std::string model :
         {"hodgkin-huxley1952", "mitchell-schaeffer2003", "tentusscher2004-mid", "tentusscher2006-epi",
          "courtemanche1998", "bondarenko2004", "ohara-rudy2011-endo"}) {
        const auto [peak_mV, end_ms] = reference_beat(model, 50);
        const Biomarkers beat = Workspace(device()).run_cell({"model.source=" + model}).beat;
        EXPECT_NEAR(beat.peak_mV, peak_mV, 0.3) << model;
        EXPECT_NEAR((beat.upstroke_ms.value() + beat.apd90_ms.value()) / end_ms, 1, 0.005) << model;
    }
}

TEST_P(SingleCell, BiomarkersAndTracesMatchAnExactDecay) {
    const Workspace space(device());
    for (const char* step : {"time.step=auto", "time.step=0.013 ms"}) {
        const Biomarkers beat =
            space
                .run_cell({space.use_model(model_text("membrane.V = -80", "-leak", "leak = (V + 80) / 100")),
                           step, "pacing.current=200 uA/cm^2", "pacing.capacitance=2 uF/cm^2",
                           R"(output.record=["leak"])"})
                .beat;
        const double rise_mV = 10000 * -std::expm1(-0.01);
        EXPECT_NEAR(beat.peak_mV, rise_mV - 80, 0.01);
        EXPECT_NEAR(beat.upstroke_mV_per_ms.value(), 100, 0.5);
        EXPECT_NEAR(beat.upstroke_ms.value() + beat.apd50_ms.value(), 1 + 100 * std::log(2), 0.05);
        EXPECT_NEAR(beat.upstroke_ms.value() + beat.apd90_ms.value(), 1 + 100 * std::log(10), 0.15);
        const Columns traces = space.traces();
        ASSERT_EQ(traces.at("V").size(), 6001U);
        for (std::size_t row = 110; row <= 6000; ++row) {
            ASSERT_NEAR(traces.at("V")[row], rise_mV * std::exp((11 - traces.at("time_ms")[row]) / 100) - 80,
                        0.03);
            ASSERT_NEAR(traces.at("leak")[row], (traces.at("V")[row] + 80) / 100, 1e-5);
        }
    }
}

TEST_P(SingleCell, AtTheSameStepItGivesWhatALoneNodeOfTissueDoes) {
    const Workspace space(device());
    const Overrides common = {"model.source=tentusscher2006-epi", "time.step=0.02 ms", "time.end=330 ms",
                              "method.precision=double"};
    space.run(common + Overrides{"stimulus.s1.where=true", R"(geometry.size=["0.1 mm"])",
                                 R"(probes={cell=["0 mm"]})"});
    const std::vector<double> in_tissue = space.traces().at("cell.V");
    space.run_cell(common + Overrides{"pacing.current=80 A/F", "pacing.start=0 ms"});
    EXPECT_THAT(space.traces().at("V"), ::testing::Pointwise(::testing::DoubleNear(1e-7), in_tissue));
}

TEST_P(SingleCell, SlowConcentrationsFollowDoublePrecisionOverManyBeats) {
    const Workspace space(device());
    const Overrides paced = {"model.source=ohara-rudy2011-endo", "pacing.beats=20",
                             R"(output.record=["Ki", "Nai"])", "output.trace_every=10 ms"};
    space.run_cell(paced + Overrides{"method.precision=double"});
    const Columns exact = space.traces();
    space.run_cell(paced);
    for (const char* name : {"Ki", "Nai"}) {
        EXPECT_GT(std::abs(exact.at(name).back() - exact.at(name).front()), 0.01);
        EXPECT_NEAR(space.traces().at(name).back(), exact.at(name).back(), 2e-4) << name;
    }
}

// With the gate open by h when it fires, a Mitchell-Schaeffer beat lasts tau_close log(h / h_min).
TEST_P(SingleCell, RestitutionFollowsTheModelsOwnLaw) {
    const Workspace space(device());
    for (const char* protocol : {"restitution.protocol=s1s2", "restitution.protocol=dynamic"}) {
        const CellSummary summary = space.run_cell({"model.source=mitchell-schaeffer2003", protocol,
                                                    "pacing.beats=3", "restitution.decrement=100 ms"});
        const Columns curve = read_csv(space.out() / "restitution.csv");
        ASSERT_EQ(curve.at("interval_ms").size(), 9U);
        const auto open = [&](int row) {
            return 1 - 0.85 * std::exp(-(curve.at("diastolic_ms")[row] + 2) / 120);
        };
        for (int row = 1; row <= 6; ++row)
            EXPECT_NEAR(curve.at("apd90_ms")[row] - curve.at("apd90_ms")[0],
                        150 * std::log(open(row) / open(0)), 3)
                << row;
        EXPECT_GT(summary.steepest_restitution.value(), 0.5);
    }
}

TEST_P(SingleCell, AnS2InTheRefractoryPeriodGivesNoPoint) {
    const Workspace space(device());
    space.run_cell(
        {"pacing.beats=1", R"(restitution={longest="400 ms", shortest="200 ms", decrement="100 ms"})"});
    EXPECT_THAT(read_csv(space.out() / "restitution.csv").at("apd90_ms"),
                ::testing::ElementsAre(::testing::Gt(200), ::testing::IsNan(), ::testing::IsNan()));
}

TEST_P(SingleCell, AWeakPulseIsWarnedOfAndAFailureIsNamed) {
    const Workspace space(device());
    const CellSummary weak = space.run_cell({"pacing.current=5 A/F"});
    EXPECT_FALSE(weak.beat.apd90_ms.has_value());
    EXPECT_THAT(weak.warnings, ::testing::ElementsAre(HasSubstr("did not fire")));

    const std::string doomed = space.use_model(
        model_text("membrane.V = 0\nmembrane.fuse = 0", "0", "dot(fuse) = log(50 - engine.time)"));
    EXPECT_THAT([&] { space.run_cell({doomed}); },
                ::testing::ThrowsMessage<RunError>(AllOf(HasSubstr("membrane.fuse"), HasSubstr("at 50"))));
    EXPECT_NEAR(space.traces().at("time_ms").back(), 50, 0.21);
}

}  // namespace
}  // namespace tecido::testing
