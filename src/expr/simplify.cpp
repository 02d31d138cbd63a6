#include "expr/simplify.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>

namespace tecido {

namespace {

/// `factor * rest`. Folded products keep their constant on the right, at the top.
struct Scaled {
    Expr rest;
    double factor;
};

Scaled as_scaled(Expr x) {
    if (x.op() == Op::multiply && x.arg(1).is_constant()) return {x.arg(0), x.arg(1).value()};
    return {x, 1};
}

Expr scale(Expr x, double factor) {
    if (x.is_constant()) return x.number(x.value() * factor);
    if (x.op() == Op::divide && x.arg(0).is_constant()) return (x.arg(0).value() * factor) / x.arg(1);
    const auto [rest, inner] = as_scaled(x);
    factor *= inner;
    return factor == 0 ? x.number(0) : factor == 1 ? rest : rest * factor;
}

/// Whether constants may be gathered into this one. (x / 3e-4)^16 must not become x^16 * 2e56,
/// neither of which a float holds.
bool may_gather(double gathered, double first, double second) {
    const auto decades = [](double value) { return std::abs(std::log10(std::abs(value))); };
    return decades(gathered) <= std::max({10.0, decades(first), decades(second)});
}

Expr shift(Expr x, double amount) {
    if (x.op() == Op::add && x.arg(1).is_constant()) {
        amount += x.arg(1).value();
        x = x.arg(0);
    }
    return amount == 0 ? x : x + amount;
}

Expr fold_product(Expr a, Expr b) {
    if (a.is_constant()) return scale(b, a.value());
    if (b.is_constant()) return scale(a, b.value());
    const Scaled left = as_scaled(a);
    const Scaled right = as_scaled(b);
    if (!may_gather(left.factor * right.factor, left.factor, right.factor)) return a * b;
    return scale(left.rest * right.rest, left.factor * right.factor);
}

Expr fold_quotient(Expr a, Expr b) {
    if (b.is_constant()) return b.is(0) ? a / b : scale(a, 1 / b.value());
    if (a.is(0)) return a;
    const Scaled below = as_scaled(b);
    if (a.is_constant()) return (a.value() / below.factor) / below.rest;
    const Scaled above = as_scaled(a);
    if (!may_gather(above.factor / below.factor, above.factor, below.factor)) return a / b;
    return scale(above.rest / below.rest, above.factor / below.factor);
}

Expr fold_sum(Expr a, Expr b) {
    if (a.is_constant()) return shift(b, a.value());
    if (b.is_constant()) return shift(a, b.value());
    if (const Scaled right = as_scaled(b); right.factor == -1) return a - right.rest;
    if (const Scaled left = as_scaled(a); left.factor == -1) return b - left.rest;
    return a + b;
}

Expr fold_difference(Expr a, Expr b) {
    if (b.is_constant()) return shift(a, -b.value());
    if (a.is(0)) return scale(b, -1);
    if (const Scaled right = as_scaled(b); right.factor == -1) return fold_sum(a, right.rest);
    return a - b;
}

Expr whole_power(Expr base, int exponent) {
    if (exponent == 0) return base.number(1);
    if (exponent == 1) return base;
    const Expr half = whole_power(base, exponent / 2);
    const Expr square = fold_product(half, half);
    return exponent % 2 == 0 ? square : fold_product(square, base);
}

Expr fold_power(Expr base, Expr exponent) {
    if (base.is_constant() && base.value() > 0) return make(Op::exp, scale(exponent, std::log(base.value())));
    const double size = std::abs(exponent.value());
    if (!exponent.is_constant() || size > 32 || 2 * size != std::floor(2 * size)) {
        return make(Op::pow, base, exponent);
    }
    Expr power = whole_power(base, static_cast<int>(size));
    if (size != std::floor(size)) power = fold_product(power, make(Op::sqrt, base));
    return exponent.value() < 0 ? fold_quotient(base.number(1), power) : power;
}

Expr fold_logic(Op op, Expr a, Expr b) {
    if (a.is_constant()) std::swap(a, b);
    if (!b.is_constant() || !is_condition(a.op())) return make(op, a, b);
    const bool decided = (b.value() != 0) == (op == Op::logical_or);
    return decided ? b.number(b.value() != 0 ? 1 : 0) : a;
}

bool is_choice_of_constants(Expr x) {
    return x.op() == Op::select && x.arg(1).is_constant() && x.arg(2).is_constant();
}

/// Folds a node whose operands are constants but for one choice between two constants.
std::optional<Expr> fold_known(Graph& graph, const Node& node) {
    std::optional<Expr> choice;
    std::array<double, 3> if_true{};
    std::array<double, 3> if_false{};
    for (int position = 0; position < arity(node.op); ++position) {
        const Expr operand = graph.at(node.args[position]);
        if (operand.is_constant()) {
            if_true[position] = if_false[position] = operand.value();
        } else if (is_choice_of_constants(operand) && !choice) {
            choice = operand.arg(0);
            if_true[position] = operand.arg(1).value();
            if_false[position] = operand.arg(2).value();
        } else {
            return std::nullopt;
        }
    }
    const auto result = [&](const auto& values) {
        return graph.constant(apply(node.op, values[0], values[1], values[2]));
    };
    if (!choice) return result(if_true);
    const Expr first = result(if_true);
    return select(*choice, first, result(if_false));
}

Expr fold(Graph& graph, NodeId /*old*/, const Node& node) {
    if (arity(node.op) == 0) return graph.add(node);
    if (const std::optional<Expr> known = fold_known(graph, node)) return *known;
    const Expr a = graph.at(node.args[0]);
    const Expr b = graph.at(node.args[1]);
    switch (node.op) {
        case Op::negate: return scale(a, -1);
        case Op::add: return fold_sum(a, b);
        case Op::subtract: return fold_difference(a, b);
        case Op::multiply: return fold_product(a, b);
        case Op::divide: return fold_quotient(a, b);
        case Op::pow: return fold_power(a, b);
        case Op::logical_and:
        case Op::logical_or: return fold_logic(node.op, a, b);
        case Op::select: {
            const Expr c = graph.at(node.args[2]);
            if (a.is_constant()) return a.is(0) ? c : b;
            return b.id == c.id || (b.is_constant() && c.is(b.value())) ? b : graph.add(node);
        }
        default: return graph.add(node);
    }
}

}  // namespace

Function fold_constants(const Function& function) { return rewrite(function, fold); }

Function share_subexpressions(const Function& function) {
    std::map<std::tuple<Op, std::array<NodeId, 3>, std::uint64_t, int>, NodeId> known;
    return rewrite(function, [&](Graph& graph, NodeId, const Node& node) {
        std::array<NodeId, 3> operands = node.args;
        if ((node.op == Op::add || node.op == Op::multiply) && operands[0] > operands[1]) {
            std::swap(operands[0], operands[1]);
        }
        const auto [entry, is_new] = known.try_emplace(
            {node.op, operands, std::bit_cast<std::uint64_t>(node.value), node.input}, graph.size());
        return is_new ? graph.add(node) : graph.at(entry->second);
    });
}

}  // namespace tecido
