#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "expr/derivative.hpp"
#include "expr/interpreter.hpp"
#include "expr/simplify.hpp"
#include "support/kernels.hpp"

namespace tecido {
namespace {

using testing::count_operations;

double value_at(Expr expression, const std::vector<double>& inputs) {
    return evaluate_nodes(*expression.graph, inputs)[expression.id];
}

/// Random expressions of three inputs, with many constants and repeats. Divisors and bases stay
/// away from 0, and conditions from their borders, so that rounding cannot grow.
class RandomFunction {
public:
    explicit RandomFunction(unsigned seed) : random_(seed) {
        for (int output = 0; output < 3; ++output) function.outputs.push_back(expression(4).id);
    }

    std::vector<double> inputs() { return {uniform(), uniform(), uniform()}; }

    Function function;

private:
    // The standard's distributions differ between libraries; the engine does not.
    unsigned below(unsigned limit) { return random_() % limit; }
    double uniform() { return (below(4000) + 0.5) / 1000 - 2; }
    Expr input() { return function.graph.input(static_cast<int>(below(3))); }
    Expr constant() { return function.graph.constant(std::array{0.0, 1.0, -1.0, 2.0, 0.5, -1.5}[below(6)]); }

    Expr condition(int depth) {
        const Expr first = below(3) == 0 ? constant() : input();
        const Expr test = make(below(2) == 0 ? Op::less : Op::less_equal, first, constant());
        if (depth == 0 || below(2) == 0) return test;
        const Expr other = condition(depth - 1);
        if (below(2) == 0) return make(Op::logical_or, test, other);
        return make(Op::logical_and, make(Op::logical_not, test), other);
    }

    Expr expression(int depth) {
        if (depth == 0 || below(8) == 0) return below(2) == 0 ? constant() : input();
        const Expr a = expression(depth - 1);
        const Expr b = expression(depth - 1);
        const Expr positive = (make(Op::sin, b) + 2) * 0.5;
        switch (below(12)) {
            case 0: return -a;
            case 1:
            case 2: return a + b;
            case 3: return a - b;
            case 4:
            case 5: return a * b;
            case 6: return a / positive;
            case 7: return a / a.number(-4);
            case 8: return make(Op::pow, positive, a.number(below(13) * 0.5 - 3));
            case 9: return make(Op::pow, a.number(1.5), make(Op::tanh, a));
            case 10: return make(Op::max, a, b);
            default: return select(condition(2), a, b);
        }
    }

    std::mt19937 random_;
};

std::size_t live_size(const Function& function) {
    return std::ranges::count(live_nodes(function.graph, function.outputs), true);
}

TEST(Simplify, KeepsTheValuesOfRandomGraphsAndShrinksThem) {
    std::size_t before = 0;
    std::size_t after_folding = 0;
    std::size_t after_sharing = 0;
    for (unsigned seed = 0; seed < 400; ++seed) {
        RandomFunction random(seed);
        const Function folded = fold_constants(random.function);
        const Function shared = share_subexpressions(random.function);
        for (int trial = 0; trial < 5; ++trial) {
            const std::vector<double> inputs = random.inputs();
            const std::vector<double> wanted = evaluate(random.function, inputs);
            const std::vector<double> values = evaluate(folded, inputs);
            ASSERT_EQ(evaluate(shared, inputs), wanted) << seed;
            for (int output = 0; output < 3; ++output)
                ASSERT_NEAR(values[output], wanted[output], 1e-11 * (1 + std::abs(wanted[output]))) << seed;
        }
        ASSERT_EQ(live_size(share_subexpressions(shared)), live_size(shared)) << seed;
        before += live_size(random.function);
        after_folding += live_size(folded);
        after_sharing += live_size(shared);
    }
    EXPECT_LT(after_folding, before * 3 / 4);
    EXPECT_LT(after_sharing, before * 3 / 4);
}

TEST(Simplify, RemovesPowersDeadBranchesAndRepeats) {
    Function function;
    const Expr x = function.graph.input(0);
    const Expr y = function.graph.input(1);
    const Expr never = make(Op::less, x.number(2), x.number(1));
    const Expr power = make(Op::pow, x, x.number(2.5));
    function.outputs = {
        (select(never, make(Op::log, x), power) + make(Op::exp, x * y) + make(Op::exp, y * x)).id};
    const Function simple = share_subexpressions(fold_constants(function));
    EXPECT_EQ(count_operations(simple, Op::pow), 0);
    EXPECT_EQ(count_operations(simple, Op::log), 0);
    EXPECT_EQ(count_operations(simple, Op::exp), 1);
    EXPECT_EQ(evaluate(simple, std::vector{4.0, 0.0})[0], 34);
}

TEST(Interpreter, GivesEachLaneItsOwnValues) {
    RandomFunction random(7);
    Interpreter interpreter(random.function, 3, 9);
    std::vector<std::vector<double>> wanted;
    for (int lane = 0; lane < 9; ++lane) {
        const std::vector<double> inputs = random.inputs();
        for (int index = 0; index < 3; ++index) interpreter.input(index)[lane] = inputs[index];
        wanted.push_back(evaluate(random.function, inputs));
    }
    interpreter.run();
    for (int lane = 0; lane < 9; ++lane) {
        for (int output = 0; output < 3; ++output)
            EXPECT_EQ(interpreter.output(output)[lane], wanted[lane][output]);
    }
}

TEST(Derivative, OfEachOperationMatchesFiniteDifferences) {
    for (int code = static_cast<int>(Op::negate); code <= static_cast<int>(Op::select); ++code) {
        const auto op = static_cast<Op>(code);
        Graph graph;
        const Expr x = graph.input(0);
        const Expr a = x * x * 0.5 + x * 0.25;
        const Expr b = 0.9 - x;
        const Expr f = arity(op) == 1   ? make(op, a)
                       : arity(op) == 2 ? make(op, a, b)
                                        : select(make(Op::less, a, b), a, b);
        const Expr slope = differentiate(graph, {&f.id, 1}, 0)[0].value_or(graph.constant(0));
        for (const double at : {-0.3, 1e-3, 0.3, 0.8}) {
            constexpr double h = 1e-7;
            const double wanted = (value_at(f, {at + h}) - value_at(f, {at - h})) / (2 * h);
            if (std::isnan(wanted)) continue;  // a root or logarithm of a negative number
            EXPECT_NEAR(value_at(slope, {at}), wanted, 1e-6 * (1 + std::abs(wanted))) << code << " at " << at;
        }
    }
}

TEST(Derivative, IsEmptyWhereItIsZero) {
    Graph graph;
    const Expr f = make(Op::exp, graph.input(1)) + make(Op::floor, graph.input(0));
    EXPECT_FALSE(differentiate(graph, {&f.id, 1}, 0)[0]);
    EXPECT_EQ(value_at(*differentiate(graph, {&f.id, 1}, 1)[0], {0, 0}), 1);
}

TEST(LinearForm, IsFoundHoweverAGateIsSpelt) {
    Graph graph;
    const Expr m = graph.input(0);
    const Expr alpha = make(Op::sqrt, graph.input(1));
    const Expr beta = graph.input(2);
    const Expr sum = alpha + beta;
    for (const Expr rate : {alpha * (1.0 - m) - beta * m, (alpha / sum - m) / (1.0 / sum), -(m * sum - alpha),
                            select(make(Op::less, m, beta), alpha - sum * m, -m)}) {
        const std::optional<LinearForm> form = linear_form(graph, rate.id, 0);
        ASSERT_TRUE(form);
        EXPECT_DOUBLE_EQ(value_at(form->intercept, {0.3, 4, 5}), 2);
        EXPECT_DOUBLE_EQ(value_at(form->slope, {0.3, 4, 5}), -7);
    }
    for (const Expr rate : {m * (1.0 - m), beta / m, make(Op::exp, m), make(Op::abs, m)})
        EXPECT_FALSE(linear_form(graph, rate.id, 0));
    EXPECT_TRUE(linear_form(graph, sum.id, 0)->slope.is(0));
}

}  // namespace
}  // namespace tecido
