#include "expr/graph.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/large_vector.hpp"

namespace tecido {

namespace {

/// The nodes that the roots need, in order. The cost follows their number, and hardly the graph's size.
std::vector<NodeId> reachable(const Graph& graph, std::span<const NodeId> roots) {
    std::vector<bool> seen(graph.size());
    std::vector<NodeId> found;
    const auto add = [&](NodeId id) {
        if (!seen[id]) found.push_back(id);
        seen[id] = true;
    };
    std::ranges::for_each(roots, add);
    for (std::size_t done = 0; done < found.size();)
        std::ranges::for_each(graph[found[done++]].operands(), add);
    if (16 * found.size() < graph.size()) {
        std::ranges::sort(found);
        return found;
    }
    found.clear();
    for (NodeId id = 0; id < graph.size(); ++id) {
        if (seen[id]) found.push_back(id);
    }
    return found;
}

}  // namespace

double apply(Op op, double a, double b, double c) {
    constexpr double just_off_zero = 1e-12;
    switch (op) {
        case Op::constant:
        case Op::input: return a;
        case Op::negate: return -a;
        case Op::exp: return std::exp(a);
        case Op::expm1: return std::expm1(a);
        case Op::exprel: return a == 0 ? 1 : std::expm1(a) / a;
        case Op::nonzero: return std::abs(a) < just_off_zero ? just_off_zero : a;
        case Op::log: return std::log(a);
        case Op::sqrt: return std::sqrt(a);
        case Op::sin: return std::sin(a);
        case Op::cos: return std::cos(a);
        case Op::tan: return std::tan(a);
        case Op::asin: return std::asin(a);
        case Op::acos: return std::acos(a);
        case Op::atan: return std::atan(a);
        case Op::tanh: return std::tanh(a);
        case Op::floor: return std::floor(a);
        case Op::abs: return std::abs(a);
        case Op::logical_not: return a == 0 ? 1 : 0;
        case Op::add: return a + b;
        case Op::subtract: return a - b;
        case Op::multiply: return a * b;
        case Op::divide: return a / b;
        case Op::pow: return b == 2 ? a * a : std::pow(a, b);
        case Op::atan2: return std::atan2(a, b);
        case Op::min: return b < a ? b : a;
        case Op::max: return b > a ? b : a;
        case Op::less: return a < b ? 1 : 0;
        case Op::less_equal: return a <= b ? 1 : 0;
        case Op::equal: return a == b ? 1 : 0;
        case Op::not_equal: return a != b ? 1 : 0;
        case Op::logical_and: return a != 0 && b != 0 ? 1 : 0;
        case Op::logical_or: return a != 0 || b != 0 ? 1 : 0;
        case Op::select: return a != 0 ? b : c;
    }
    return a;
}

Op Expr::op() const { return (*graph)[id].op; }
Expr Expr::arg(int position) const { return graph->at((*graph)[id].args[position]); }
double Expr::value() const { return (*graph)[id].value; }
Expr Expr::number(double value) const { return graph->constant(value); }

Expr Graph::add(const Node& node) {
    nodes_.push_back(node);
    return at(size() - 1);
}

Expr make(Op op, Expr a) { return a.graph->add({op, {a.id}}); }
Expr make(Op op, Expr a, Expr b) { return a.graph->add({op, {a.id, b.id}}); }

Expr select(Expr condition, Expr if_true, Expr if_false) {
    return condition.graph->add({Op::select, {condition.id, if_true.id, if_false.id}});
}

Expr operator-(Expr a) { return make(Op::negate, a); }
Expr operator+(Expr a, Expr b) { return make(Op::add, a, b); }
Expr operator-(Expr a, Expr b) { return make(Op::subtract, a, b); }
Expr operator*(Expr a, Expr b) { return make(Op::multiply, a, b); }
Expr operator/(Expr a, Expr b) { return make(Op::divide, a, b); }

std::vector<bool> live_nodes(const Graph& graph, std::span<const NodeId> roots) {
    std::vector<bool> live(graph.size());
    for (const NodeId root : roots) live[root] = true;
    for (NodeId id = graph.size(); id-- > 0;) {
        if (!live[id]) continue;
        for (const NodeId operand : graph[id].operands()) live[operand] = true;
    }
    return live;
}

std::vector<bool> nodes_using(const Graph& graph, const std::function<bool(int)>& chosen) {
    std::vector<bool> uses(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Node& node = graph[id];
        uses[id] = node.op == Op::input
                       ? chosen(node.input)
                       : std::ranges::any_of(node.operands(), [&](NodeId operand) { return uses[operand]; });
    }
    return uses;
}

std::vector<int> inputs_of(const Graph& graph, NodeId root) {
    std::set<int> inputs;
    for (const NodeId id : reachable(graph, {&root, 1})) {
        if (graph[id].op == Op::input) inputs.insert(graph[id].input);
    }
    return {inputs.begin(), inputs.end()};
}

bool uses_input(const Function& function, int input) {
    const std::vector<bool> uses = nodes_using(function.graph, [&](int other) { return other == input; });
    return std::ranges::any_of(function.outputs, [&](NodeId output) { return uses[output]; });
}

std::vector<NodeId> copy_nodes(const Graph& from, std::span<const NodeId> roots, Graph& into,
                               const RewriteRule& rule) {
    LargeVector<NodeId> copy_of(from.size());
    for (const NodeId id : reachable(from, roots)) {
        Node node = from[id];
        for (int position = 0; position < arity(node.op); ++position) {
            node.args[position] = copy_of[node.args[position]];
        }
        copy_of[id] = rule(into, id, node).id;
    }
    std::vector<NodeId> copies;
    for (const NodeId root : roots) copies.push_back(copy_of[root]);
    return copies;
}

Expr substitute(const Graph& from, NodeId root, Graph& into, const std::function<Expr(int)>& replacement) {
    const auto rule = [&](Graph& graph, NodeId, const Node& node) {
        return node.op == Op::input ? replacement(node.input) : graph.add(node);
    };
    return into.at(copy_nodes(from, {&root, 1}, into, rule).front());
}

Function rewrite(const Function& function, const RewriteRule& rule) {
    Function result;
    result.outputs = copy_nodes(function.graph, function.outputs, result.graph, rule);
    return result;
}

Function extract(const Graph& graph, std::span<const NodeId> roots) {
    Function result;
    result.outputs = copy_nodes(graph, roots, result.graph,
                                [](Graph& into, NodeId, const Node& node) { return into.add(node); });
    return result;
}

std::string identity_of(const Function& function, std::span<const double> values) {
    std::string bytes;
    const auto add = [&](const auto& number) {
        bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    };
    add(function.graph.size());
    for (NodeId id = 0; id < function.graph.size(); ++id) {
        const Node& node = function.graph[id];
        add(node.op);
        std::ranges::for_each(node.operands(), add);
        if (node.op == Op::constant) add(node.value);
        if (node.op == Op::input) add(node.input);
    }
    add(function.outputs.size());
    std::ranges::for_each(function.outputs, add);
    std::ranges::for_each(values, add);
    return bytes;
}

}  // namespace tecido
