#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "codegen/passes.hpp"
#include "model/ode.hpp"

namespace tecido {

namespace {

/// `factor * exp(argument)`
struct Exponential {
    Expr argument;
    double factor;
};

std::optional<Exponential> as_exponential(Expr x) {
    if (x.op() == Op::exp) return Exponential{x.arg(0), 1};
    if (x.op() == Op::multiply && x.arg(0).op() == Op::exp && x.arg(1).is_constant()) {
        return Exponential{x.arg(0).arg(0), x.arg(1).value()};
    }
    return std::nullopt;
}

/// Rewrites `a exp(u) + b`, for constants of opposite sign, as `-b expm1(u + log(-a / b))`.
Expr introduce_expm1(Graph& graph, NodeId /*old*/, const Node& node) {
    if (node.op != Op::add && node.op != Op::subtract) return graph.add(node);
    const std::array signs{1.0, node.op == Op::add ? 1.0 : -1.0};
    for (int side = 0; side < 2; ++side) {
        const std::optional<Exponential> term = as_exponential(graph.at(node.args[side]));
        const Expr other = graph.at(node.args[1 - side]);
        if (!term || !other.is_constant()) continue;
        const double b = signs[1 - side] * other.value();
        const double ratio = -signs[side] * term->factor / b;
        if (ratio > 0 && std::isfinite(ratio)) {
            return make(Op::expm1, ratio == 1 ? term->argument : term->argument + std::log(ratio)) * -b;
        }
    }
    return graph.add(node);
}

/// `slope * V + intercept`
struct Line {
    double slope;
    double intercept;

    [[nodiscard]] double root() const { return -intercept / slope; }
};

std::optional<Line> combine(Op op, const Line& a, const Line& b, const Line& c) {
    if (a.slope == 0 && b.slope == 0 && c.slope == 0)
        return Line{0, apply(op, a.intercept, b.intercept, c.intercept)};
    switch (op) {
        case Op::negate: return Line{-a.slope, -a.intercept};
        case Op::add: return Line{a.slope + b.slope, a.intercept + b.intercept};
        case Op::subtract: return Line{a.slope - b.slope, a.intercept - b.intercept};
        case Op::multiply:
            if (a.slope != 0 && b.slope != 0) return std::nullopt;
            return Line{a.slope * b.intercept + b.slope * a.intercept, a.intercept * b.intercept};
        case Op::divide:
            if (b.slope != 0) return std::nullopt;
            return Line{a.slope / b.intercept, a.intercept / b.intercept};
        default: return std::nullopt;
    }
}

/// The nodes that are straight lines in the voltage.
std::vector<std::optional<Line>> find_lines(const Graph& graph,
                                            std::span<const std::optional<double>> fixed) {
    std::vector<std::optional<Line>> lines(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Node& node = graph[id];
        if (node.op == Op::constant) {
            lines[id] = Line{0, node.value};
        } else if (node.op == Op::input) {
            if (node.input == CellInputs::voltage) lines[id] = Line{1, 0};
            if (node.input < std::ssize(fixed) && fixed[node.input]) lines[id] = Line{0, *fixed[node.input]};
        } else if (std::ranges::all_of(node.operands(),
                                       [&](NodeId operand) { return lines[operand].has_value(); })) {
            const auto of = [&](int position) {
                return position < arity(node.op) ? *lines[node.args[position]] : Line{};
            };
            lines[id] = combine(node.op, of(0), of(1), of(2));
        }
    }
    return lines;
}

/// Where denominators vanish: at voltages, and at the zeros of sums that hold other variables.
class Zeros {
public:
    Zeros(const Function& function, std::span<const std::optional<double>> fixed, bool has_membrane)
        : graph_(function.graph), lines_(find_lines(graph_, fixed)), has_membrane_(has_membrane) {
        const std::vector<bool> live = live_nodes(graph_, function.outputs);
        for (NodeId id = 0; id < graph_.size(); ++id) {
            if (live[id] && graph_[id].op == Op::divide) collect(graph_[id].args[1], false);
        }
    }

    /// The root that a node shares with a denominator, and the node's slope there.
    [[nodiscard]] std::optional<Line> vanishing_line(NodeId id) const {
        if (!lines_[id] || lines_[id]->slope == 0) return std::nullopt;
        const std::optional<double> root = known_root(lines_[id]->root());
        return root ? std::optional(Line{lines_[id]->slope, *root}) : std::nullopt;
    }

    [[nodiscard]] bool is_vanishing_sum(NodeId id) const { return sums_.contains(id); }

private:
    [[nodiscard]] std::optional<double> known_root(double root) const {
        for (const double known : roots_) {
            if (std::abs(known - root) <= 1e-9 * ((has_membrane_ ? 1 : 0) + std::abs(root))) return known;
        }
        return std::nullopt;
    }

    void collect(NodeId id, bool in_exponent) {
        if (!visited_.emplace(id, in_exponent).second) return;
        const Node& node = graph_[id];
        if (lines_[id]) {
            const double root = lines_[id]->root();
            if (lines_[id]->slope != 0 && (has_membrane_ || in_exponent) && !known_root(root))
                roots_.push_back(root);
        } else if (node.op == Op::multiply) {
            collect(node.args[0], in_exponent);
            collect(node.args[1], in_exponent);
        } else if (node.op == Op::divide || node.op == Op::negate || node.op == Op::pow) {
            collect(node.args[0], in_exponent);
        } else if (node.op == Op::expm1 || node.op == Op::tanh) {
            collect(node.args[0], true);
        } else if (node.op == Op::subtract && graph_[node.args[0]].op == Op::expm1 &&
                   graph_[node.args[1]].op == Op::expm1) {
            collect(graph_[node.args[0]].args[0], true);  // sinh
        } else if (in_exponent && (node.op == Op::add || node.op == Op::subtract)) {
            sums_.insert(id);
        }
    }

    const Graph& graph_;
    std::vector<std::optional<Line>> lines_;
    bool has_membrane_;
    std::vector<double> roots_;
    std::set<NodeId> sums_;
    std::set<std::pair<NodeId, bool>> visited_;
};

}  // namespace

Function repair_singularities(const Function& function, std::span<const std::optional<double>> fixed,
                              bool has_membrane) {
    const Function accurate = rewrite(function, introduce_expm1);
    const Zeros zeros(accurate, fixed, has_membrane);
    const std::vector<bool> uses_parameter =
        nodes_using(accurate.graph, [](int input) { return input != CellInputs::voltage; });
    std::map<double, Expr> distances;
    return rewrite(accurate, [&](Graph& graph, NodeId old, const Node& node) {
        if (zeros.is_vanishing_sum(old)) return make(Op::nonzero, graph.add(node));
        const std::optional<Line> line = zeros.vanishing_line(old);
        if (!line) return graph.add(node);
        const double root = line->intercept;
        auto distance = distances.find(root);
        if (distance == distances.end()) {
            // Where a parameter moves the root, its own expression serves, so that its value stays data.
            const Expr exact = uses_parameter[old] ? graph.add(node) * (1 / line->slope)
                                                   : graph.input(CellInputs::voltage) + -root;
            distance = distances.emplace(root, make(Op::nonzero, exact)).first;
        }
        return distance->second * line->slope;
    });
}

Function forgive_rounding(const Function& function) {
    // Which nodes cannot be negative, and so need no guard.
    std::vector<bool> positive(function.graph.size());
    for (NodeId id = 0; id < function.graph.size(); ++id) {
        const Node& node = function.graph[id];
        const bool keeps_sign = node.op == Op::add || node.op == Op::multiply || node.op == Op::divide;
        positive[id] = (node.op == Op::constant && node.value >= 0) || node.op == Op::exp ||
                       node.op == Op::abs || (keeps_sign && positive[node.args[0]] && positive[node.args[1]]);
    }
    return rewrite(function, [&](Graph& graph, NodeId old, Node node) {
        const bool whole_power = node.op == Op::pow && graph[node.args[1]].op == Op::constant &&
                                 graph[node.args[1]].value == std::floor(graph[node.args[1]].value);
        if ((node.op == Op::sqrt || node.op == Op::pow) && !whole_power &&
            !positive[function.graph[old].args[0]]) {
            const Expr base = graph.at(node.args[0]);
            node.args[0] =
                select(make(Op::less, base.number(-1e-6), base), make(Op::max, base, base.number(0)), base)
                    .id;
        }
        return graph.add(node);
    });
}

}  // namespace tecido
