#include <gmock/gmock.h>

#include <cmath>

#include "support/cases.hpp"
#include "support/devices.hpp"
#include "support/kernels.hpp"

namespace tecido::testing {
namespace {

TECIDO_ON_EACH_DEVICE(Integration);

const Overrides one_cell = {R"(geometry.size=["0.1 mm"])", R"(probes={cell=["0 mm"]})", "stimulus={}"};

TEST(Gates, AreFoundByTheirFormAndIntegratedExactly) {
    const CellKind kind = kind_of(parse_model(
        model_text("membrane.V = -20\nmembrane.a = 0.1\nmembrane.b = 0.1\nmembrane.c = 0.1\nmembrane.m = 0.1",
                   "0",
                   "on = exp(V / 20)\noff = 3\ndot(a) = on * (1 - a) - off * a\n"
                   "flux = on - (on + off) * b\ndot(b) = flux\n"
                   "dot(c) = (on / (on + off) - c) / (1 / (on + off))\ndot(m) = -m^2"),
        "gates"));
    EXPECT_THAT(analyse_cell(kind, {}).structure.gates, ::testing::ElementsAre(1, 2, 3));

    const double rate = std::exp(-1) + 3;
    const double wanted = (std::exp(-1) / rate - 0.1) * (1 - std::exp(-2 * rate));
    for (const Scheme scheme : {Scheme::automatic, Scheme::rush_larsen}) {
        const std::vector<double> increments =
            increments_at(compile(kind, 2, {scheme, Precision::full}), kind.inputs);
        for (const int gate : {1, 2, 3}) EXPECT_NEAR(increments[gate], wanted, 1e-15);
    }
}

TEST(StiffSolver, MatchesAnExactSolution) {
    const CellKind kind = kind_of(
        parse_model(model_text("membrane.V = 1\nmembrane.f = 0", "-V", "dot(f) = 1e6 * (V - f)"), "stiff"));
    StiffSolver solver(kind.ode.rates, kind.ode.inputs, kind.inputs, 1e-8);
    ASSERT_TRUE(solver.advance(2, 3));
    EXPECT_NEAR(solver.inputs()[0], 3 - 2 * std::exp(-2), 1e-5);
    EXPECT_NEAR(solver.inputs()[1], solver.inputs()[0], 1e-5);
}

TEST_P(Integration, EachSchemeConvergesToTheReferenceSolver) {
    const CellKind kind = kind_of(load_model("tentusscher2006-epi"));
    StiffSolver solver(kind.ode.rates, kind.ode.inputs, kind.inputs, 1e-7);
    ASSERT_TRUE(solver.advance(1, 50) && solver.advance(4, 0));
    const Workspace space(device());
    const auto error_mV = [&](const std::string& scheme, const std::string& step) {
        space.run(one_cell + Overrides{"model.source=tentusscher2006-epi",
                                       R"(stimulus.s={duration="1 ms", current="50 A/F"})", "time.end=5 ms",
                                       "method.reaction=" + scheme, "time.step=" + step});
        return std::abs(space.traces().at("cell.V").back() - solver.inputs()[0]);
    };
    const double classic_mV = error_mV("rush-larsen", "0.01 ms");
    EXPECT_NEAR(classic_mV / error_mV("rush-larsen", "0.005 ms"), 2, 0.3);
    EXPECT_LT(error_mV("auto", "0.01 ms"), classic_mV);
    EXPECT_LT(error_mV("auto", "0.001 ms"), 0.02);
    EXPECT_LT(error_mV("euler", "0.01 ms"), 0.1);  // in sub-steps, which its stiff gates force
}

TEST_P(Integration, MixedPrecisionKeepsIncrementsBelowAFloatsLastDigit) {
    const Workspace space(device());
    const Overrides slow =
        one_cell + Overrides{space.use_model(model_text("membrane.V = 0\nmembrane.K = 145\nmembrane.g = 0.9",
                                                        "0", "dot(K) = -2e-5\ndot(g) = (0.901 - g) / 2000")),
                             R"(output.record=["K", "g"])", "time.end=1000 ms", "time.step=0.01 ms",
                             "output.trace_every=100 ms"};
    space.run(slow);
    EXPECT_NEAR(space.traces().at("cell.K").back(), 144.98, 1e-5);
    EXPECT_NEAR(space.traces().at("cell.g").back(), 0.901 - 0.001 * std::exp(-0.5), 2e-6);

    space.run(slow + Overrides{R"(method.skip_passes=["slow-states"])"});
    EXPECT_EQ(space.traces().at("cell.K").back(), 145);
    EXPECT_NEAR(space.traces().at("cell.g").back(), 0.9, 1e-6);
}

TEST_P(Integration, AStiffMarkovChainStaysPositiveAndSumsToOne) {
    const Workspace space(device());
    const std::string model =
        model_text("membrane.V = 0\nmembrane.C = 1\nmembrane.O = 0\nmembrane.I = 0", "0.01",
                   "opening = 900 * exp(V / 10) * C - 300 * O\nclosing = 0.03 * O - 0.01 * I\n"
                   "dot(C) = -opening\ndot(O) = opening - closing\ndot(I) = closing");
    space.run(one_cell +
              Overrides{space.use_model(model), R"(output.record=["C", "O", "I"])", "time.end=2000 ms"});
    const Columns traces = space.traces();
    for (std::size_t row = 0; row < traces.at("time_ms").size(); ++row) {
        ASSERT_NEAR(traces.at("cell.C")[row] + traces.at("cell.O")[row] + traces.at("cell.I")[row], 1, 1e-6);
        ASSERT_GE(std::min({traces.at("cell.C")[row], traces.at("cell.O")[row], traces.at("cell.I")[row]}),
                  0);
    }
    const CellKind kind = kind_of(parse_model(model, "chain"));
    StiffSolver solver(kind.ode.rates, kind.ode.inputs, kind.inputs, 1e-7);
    ASSERT_TRUE(solver.advance(2000, 0));
    EXPECT_NEAR(traces.at("cell.O").back(), solver.inputs()[2], 2e-5);
}

TEST_P(Integration, AFastBufferNeedsNoShorterStepAndKeepsItsTotal) {
    const Workspace space(device());
    const Overrides buffer =
        one_cell +
        Overrides{
            space.use_model(model_text(
                "membrane.V = 0\nmembrane.Ca = 1\nmembrane.B = 0\nmembrane.x = 1", "0",
                "binding = 500 * Ca * (1 - B) - 250 * B\ndot(Ca) = -binding - 1e-9 * Ca^2\ndot(B) = binding\n"
                "dot(x) = 400 * (0.25 - x^2)")),
            R"(output.record=["Ca", "B", "x"])", "time.end=2 ms", "method.precision=double"};
    EXPECT_EQ(space.prepare(buffer).plan().cells[0].program.substeps, 1);
    space.run(buffer);
    EXPECT_NEAR(space.traces().at("cell.Ca").back(), 0.5, 1e-8);
    EXPECT_NEAR(space.traces().at("cell.B").back(), 0.5, 1e-8);
    EXPECT_NEAR(space.traces().at("cell.x").back(), 0.5, 1e-8);
}

TEST_P(Integration, VoltagesBeyondTheTableUseTheFormulas) {
    const Workspace space(device());
    const Overrides shocked = {"model.source=tentusscher2006-epi", "tissue.conductivity=0 S/m", "stimulus={}",
                               "time.end=0.2 ms", "model.initial.V=(x - 5 [mm]) * 35 [mV/mm]"};
    const std::vector<double> wanted =
        space.final_voltages(space.prepare(shocked + Overrides{"method.precision=double"}));
    const std::vector<double> got =
        space.final_voltages(space.prepare(shocked + Overrides{"method.voltage_tables=on"}));
    EXPECT_GT(wanted[99], VoltageTable::reach_mV);
    for (std::size_t slot = 0; slot < 100; ++slot) EXPECT_NEAR(got[slot], wanted[slot], 0.01) << slot;
}

}  // namespace
}  // namespace tecido::testing
