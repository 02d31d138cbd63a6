#include <cmath>
#include <random>

#include "device/cpu_device.hpp"
#include "support/devices.hpp"
#include "support/kernels.hpp"

namespace tecido::testing {
namespace {

TECIDO_ON_EACH_DEVICE(Dialect);

constexpr int first_operation = static_cast<int>(Op::negate);

Function every_operation() {
    Function function;
    const Expr x = function.graph.input(0);
    const Expr y = function.graph.input(1);
    for (int op = first_operation; op <= static_cast<int>(Op::select); ++op) {
        function.outputs.push_back(function.graph.add({static_cast<Op>(op), {x.id, y.id, x.id}}).id);
    }
    return function;
}

void expect_agreement_with_interpreter(Device& device, Precision precision) {
    std::mt19937 random(7);
    std::vector<double> x = {1, -1, -2, 0.25, -0.25, 3, 1e-20};
    std::vector<double> y = {1, 2, 3, 0, 0.5, -2, 1};
    while (x.size() < 500) {
        const float size = std::pow(10.0F, std::uniform_real_distribution(-6.0F, 1.5F)(random));
        x.push_back(random() % 2 == 0 ? size : -size);
        y.push_back(std::uniform_real_distribution(-3.0F, 3.0F)(random));
    }
    const Function function = every_operation();
    const auto results = run_compiled(device, precision, function, x, y);
    const double tolerance = precision == Precision::mixed ? 1e-5 : 2e-14;
    for (std::size_t at = 0; at < x.size(); ++at) {
        const std::vector<double> wanted = evaluate(function, std::array{x[at], y[at]});
        for (std::size_t index = 0; index < wanted.size(); ++index) {
            SCOPED_TRACE(fmt::format("operation {} of {} and {}", index + first_operation, x[at], y[at]));
            if (results[index][at] == wanted[index]) continue;
            if (std::isnan(wanted[index])) {
                ASSERT_TRUE(std::isnan(results[index][at]));
                continue;
            }
            // A logarithm near 1 is accurate in absolute terms only.
            const double floor = static_cast<Op>(index + first_operation) == Op::log ? 0.1 : 0;
            ASSERT_NEAR(results[index][at], wanted[index],
                        tolerance * std::max(floor, std::abs(wanted[index])));
        }
    }
}

TEST_P(Dialect, EveryOperationAgreesWithTheInterpreter) {
    expect_agreement_with_interpreter(device(), Precision::mixed);
    expect_agreement_with_interpreter(device(), Precision::full);
}

TEST(CpuDialect, EveryVectorWidthAgreesWithTheInterpreter) {
    for (const int bytes : {16, 64}) {
        expect_agreement_with_interpreter(*make_cpu_device({.vector_bytes = bytes}), Precision::mixed);
        expect_agreement_with_interpreter(*make_cpu_device({.vector_bytes = bytes}), Precision::full);
    }
}

TEST_P(Dialect, SigmoidsSurviveOverflowAndNanIsNotHidden) {
    Function function;
    const Expr growth = make(Op::exp, function.graph.input(0));
    function.outputs = {(1.0 / (growth + 1)).id, (growth / (growth + 1)).id};
    for (const Precision precision : {Precision::mixed, Precision::full}) {
        const auto results = run_compiled(device(), precision, function, {5000, -5000, std::nan("")}, {});
        EXPECT_NEAR(results[0][0], 0, 1e-30);
        EXPECT_NEAR(results[1][0], 1, 1e-6);
        EXPECT_EQ(results[0][1], 1);
        EXPECT_EQ(results[1][1], 0);
        EXPECT_TRUE(std::isnan(results[0][2]));
    }
}

}  // namespace
}  // namespace tecido::testing
