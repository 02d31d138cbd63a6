#include "geometry/fitted/level_forks.hpp"

#include <cmath>
#include <map>
#include <numbers>

namespace tecido {

namespace {

constexpr double half_turn = std::numbers::pi;
constexpr int deepest = 12;

/// Whether a value is linear in one of its operands, with a constant slope.
bool is_linear_in(Expr value, int position) {
    const Op op = value.op();
    return op == Op::add || op == Op::subtract || op == Op::negate ||
           ((op == Op::multiply || (op == Op::divide && position == 0)) &&
            value.arg(1 - position).is_constant());
}

double slope_in(Expr value, int position) {
    switch (value.op()) {
        case Op::multiply: return value.arg(1 - position).value();
        case Op::divide: return 1 / value.arg(1).value();
        case Op::negate: return -1;
        case Op::subtract: return position == 0 ? 1 : -1;
        default: return 1;
    }
}

/// The first term that has this operation.
std::optional<Expr> find_term(Expr value, Op op, int depth = 0) {
    if (value.op() == op) return value;
    for (int position = 0; position < arity(value.op()) && depth < deepest; ++position) {
        if (!is_linear_in(value, position)) continue;
        if (const std::optional<Expr> term = find_term(value.arg(position), op, depth + 1)) return term;
    }
    return std::nullopt;
}

/// A level as `slope * (core - threshold)`.
struct Threshold {
    Expr core;
    double slope = 1;
    double threshold = 0;
};

Threshold as_threshold(Expr level) {
    Threshold form{level};
    for (int position = 0; position < arity(form.core.op()); ++position) {
        const Expr value = form.core;
        const bool is_sum = value.op() == Op::add || value.op() == Op::subtract;
        if (!is_linear_in(value, position) || (is_sum && !value.arg(1 - position).is_constant())) continue;
        const double slope = slope_in(value, position);
        const double offset = is_sum ? slope_in(value, 1 - position) * value.arg(1 - position).value() : 0;
        form = {value.arg(position), form.slope * slope, (form.threshold - offset) / slope};
        position = -1;
    }
    return form;
}

/// It has the sign of `atan2(y, x) - angle`, and is made of planes.
Expr beyond_angle(Expr y, Expr x, double angle) {
    if (std::abs(angle) >= half_turn) return y.number(-angle);
    const auto exact = [](double part) { return std::abs(part) < 1e-15 ? 0 : part; };
    const Expr ahead = y * exact(std::cos(angle)) - x * exact(std::sin(angle));
    return make(angle > 0 ? Op::min : Op::max, y, ahead);
}

/// Each half of the plane gets an angle whose jump lies in the other half.
Fork fork_at_axis(Expr level, Expr angle) {
    const Expr y = angle.arg(0);
    const Expr x = angle.arg(1);
    const Expr radius = make(Op::sqrt, x * x + y * y);
    const auto half = [&](double side) {
        return replace_in(level, angle,
                          make(Op::atan, x / (radius + y * side)) * (-2 * side) + side * half_turn / 2);
    };
    return {Op::select, half(-1), half(1), make(Op::less, y, y.number(0))};
}

std::optional<Fork> fork_within(Expr value, int depth) {
    const Op op = value.op();
    if (op == Op::min || op == Op::max) return Fork{op, value.arg(0), value.arg(1)};
    if (op == Op::abs) return Fork{Op::max, value.arg(0), -value.arg(0)};
    if (op == Op::select) return Fork{op, value.arg(1), value.arg(2), value.arg(0)};
    for (int position = 0; position < arity(op) && depth < deepest; ++position) {
        std::optional<Fork> fork =
            is_linear_in(value, position) ? fork_within(value.arg(position), depth + 1) : std::nullopt;
        if (!fork) continue;
        for (Expr* part : {&fork->first, &fork->second}) {
            Node node = (*value.graph)[value.id];
            node.args.at(position) = part->id;
            *part = value.graph->add(node);
        }
        if (slope_in(value, position) < 0 && !fork->condition)
            fork->op = fork->op == Op::min ? Op::max : Op::min;
        return fork;
    }
    return std::nullopt;
}

}  // namespace

std::optional<Fork> find_fork(Expr level) {
    if (const std::optional<Fork> fork = fork_within(level, 0)) return fork;
    const Threshold form = as_threshold(level);
    const Expr core = form.core;
    if (form.threshold == 0 && (core.op() == Op::multiply || core.op() == Op::divide) &&
        core.arg(0).id != core.arg(1).id)
        return Fork{Op::multiply, core.arg(0) * form.slope, core.arg(1)};
    const std::optional<Expr> angle = find_term(level, Op::atan2);
    if (angle && angle->id != core.id) return fork_at_axis(level, *angle);
    return std::nullopt;
}

std::optional<Expr> find_floor(Expr level) {
    const std::optional<Expr> outer = find_term(level, Op::floor);
    return outer ? find_floor(outer->arg(0)).value_or(*outer) : outer;
}

Expr replace_in(Expr level, Expr old, Expr replacement) {
    std::map<NodeId, Expr> done = {{old.id, replacement}};
    const std::function<Expr(Expr)> visit = [&](Expr value) {
        if (const auto known = done.find(value.id); known != done.end()) return known->second;
        Node node = (*value.graph)[value.id];
        std::array<double, 3> numbers = {};
        bool is_constant = true;
        bool is_changed = false;
        for (int position = 0; position < arity(node.op); ++position) {
            const Expr operand = visit(value.arg(position));
            is_changed = is_changed || operand.id != node.args.at(position);
            is_constant = is_constant && operand.is_constant();
            node.args.at(position) = operand.id;
            if (operand.is_constant()) numbers.at(position) = operand.value();
        }
        const Expr result = !is_changed   ? value
                            : is_constant ? value.number(apply(node.op, numbers[0], numbers[1], numbers[2]))
                                          : value.graph->add(node);
        return done.emplace(value.id, result).first->second;
    };
    return visit(level);
}

std::optional<Expr> restate(Expr level, const std::function<bool(Expr)>& has_few_values) {
    const auto [core, slope, threshold] = as_threshold(level);
    const Op op = core.op();
    if (op == Op::atan2) return beyond_angle(core.arg(0), core.arg(1), threshold) * slope;
    if ((op == Op::pow && core.arg(1).is(2)) || (op == Op::multiply && core.arg(0).id == core.arg(1).id))
        return threshold > 0 ? (make(Op::abs, core.arg(0)) + -std::sqrt(threshold)) * slope
                             : level.number(slope);
    if (op != Op::sin && op != Op::cos) return std::nullopt;
    if (std::abs(threshold) >= 1) return level.number(-threshold * slope);
    const Expr turns = core.arg(0) * (0.5 / half_turn) + (op == Op::sin ? -0.25 : 0);
    const Expr crest = make(Op::floor, turns + 0.5);
    if (!has_few_values(crest)) return std::nullopt;
    return (std::acos(threshold) / (2 * half_turn) - make(Op::abs, turns - crest)) * slope;
}

}  // namespace tecido
