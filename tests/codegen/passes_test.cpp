#include <gmock/gmock.h>

#include <cmath>

#include "codegen/printer.hpp"
#include "support/cases.hpp"
#include "support/kernels.hpp"

namespace tecido::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr double step_ms = 0.01;
const std::set<Pass> all_passes = {Pass::constants,   Pass::subexpressions, Pass::singularities,
                                   Pass::slow_states, Pass::divisions,      Pass::tables};

const CellKind& ten_tusscher() {
    static const CellKind kind = kind_of(load_model("tentusscher2006-epi"));
    return kind;
}

int operations(const std::set<Pass>& skipped, Op op) {
    return count_operations(compile(ten_tusscher(), step_ms, {.skipped = skipped}).increments, op);
}

/// The largest difference from the plain program along a beat, as a share of each state's largest increment.
double worst_error(const std::set<Pass>& skipped) {
    const CellProgram plain = compile(ten_tusscher(), step_ms, {.skipped = all_passes});
    const CellProgram program = compile(ten_tusscher(), step_ms, {.skipped = skipped});
    std::vector<double> largest(plain.inputs.states);
    std::vector<double> errors(plain.inputs.states);
    for (const CellSample& sample : analyse_cell(ten_tusscher(), {}).survey.samples) {
        const std::vector<double> wanted = increments_at(plain, sample.inputs);
        const std::vector<double> got = increments_at(program, sample.inputs);
        for (std::size_t state = 0; state < wanted.size(); ++state) {
            largest[state] = std::max(largest[state], std::abs(wanted[state]));
            errors[state] = std::isfinite(got[state])
                                ? std::max(errors[state], std::abs(got[state] - wanted[state]))
                                : 1e30;
        }
    }
    std::ranges::transform(errors, largest, errors.begin(), std::divides());
    return std::ranges::max(errors);
}

TEST(Passes, EachAloneAndAllTogetherKeepTheInterpretersValues) {
    for (const Pass pass : all_passes) {
        std::set<Pass> others = all_passes;
        others.erase(pass);
        EXPECT_LT(worst_error(others), pass == Pass::tables ? 1e-4 : 1e-10) << static_cast<int>(pass);
    }
    EXPECT_LT(worst_error({Pass::tables}), 1e-10);
    EXPECT_LT(worst_error({}), 1e-4);
}

TEST(Passes, EachRemovesTheWorkThatItIsFor) {
    EXPECT_LT(operations({Pass::tables}, Op::divide),
              operations({Pass::tables, Pass::constants}, Op::divide));
    EXPECT_LT(operations({Pass::tables}, Op::exp), operations({Pass::tables, Pass::subexpressions}, Op::exp));
    EXPECT_LT(operations({}, Op::divide), operations({Pass::divisions}, Op::divide));
    EXPECT_EQ(operations({}, Op::exp), 4);  // those of I_K1, which depends on K_i too
}

TEST(Passes, EulerWithoutPassesIsTheStepTimesTheRates) {
    const CellProgram program =
        compile(ten_tusscher(), 1e-4, {.scheme = Scheme::euler, .skipped = all_passes});
    const std::vector<double> rates = evaluate(ten_tusscher().ode.rates, ten_tusscher().inputs);
    const std::vector<double> increments = increments_at(program, ten_tusscher().inputs);
    for (std::size_t state = 0; state < rates.size(); ++state)
        EXPECT_DOUBLE_EQ(increments[state], 1e-4 * rates[state]);
}

TEST(VoltageTables, KeepJumpsAndZerosAccurate) {
    const CellKind kind =
        kind_of(parse_model(model_text("membrane.V = -80",
                                       "if(V < -40, exp(V / 9), 2 * exp(V / 30)) * if(V < -47.13, exp(V / "
                                       "50), exp(V / 70)) * (exp(V / 20) - 1.5)"),
                            "jumps"));
    const CellProgram program = compile(kind, 1e-7);
    EXPECT_GE(program.table.columns.size(), 3U);
    std::vector<double> inputs = kind.inputs;
    for (const double voltage_mV :
         {-127.9, -47.131, -47.129, -40.00001, -40.0, 8.1093, 8.1094, 33.3, 127.9}) {
        inputs[0] = voltage_mV;
        const double wanted = program.substep_ms * evaluate(kind.ode.rates, inputs)[0];
        EXPECT_NEAR(increments_at(program, inputs)[0] / wanted, 1, 3 * VoltageTable::tolerance) << voltage_mV;
    }
}

TEST(SlowStates, AreFoundByTheirMotion) {
    const CellProgram program = compile(ten_tusscher(), step_ms);
    std::vector<std::string> names;
    names.reserve(program.slow_states.compensated.size());
    for (const int state : program.slow_states.compensated)
        names.push_back(ten_tusscher().ode.state_names[state]);
    EXPECT_THAT(names, ::testing::UnorderedElementsAre("sodium.Nai", "potassium.Ki"));
    EXPECT_EQ(compile(ten_tusscher(), step_ms, {.precision = Precision::full}).words(), 19);
}

TEST(GeneratedSource, HoldsNoTextOfTheModel) {
    const CellKind kind = kind_of(
        parse_model(model_text("name: telltale\nmembrane.V = 0", "-telltale * V", "telltale = 2 : telltale"),
                    "telltale.mmt"));
    EXPECT_THAT(print_cell(compile(kind, step_ms), {}), Not(HasSubstr("telltale")));
}

TEST(GeneratedSource, IsTheSameForEveryValueOfAParameter) {
    const Model model = load_model("tentusscher2006-epi");
    const auto source = [&](double conductance, double calcium_mM) {
        CellKind kind{
            .ode = make_ode(model, {.adjustments = {{model.find("gKr", {})}, {model.find("Cao", {})}}})};
        kind.inputs = kind.ode.initial_inputs(std::array{conductance, calcium_mM});
        return print_cell(compile(kind, step_ms), {});
    };
    EXPECT_EQ(source(0.153, 2), source(0.1, 1.8));
}

}  // namespace
}  // namespace tecido::testing
