#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tecido {

/// Comparisons and logic give 1 or 0, and any value but 0 counts as true.
enum class Op : std::uint8_t {
    constant,
    input,
    // One argument.
    negate,
    exp,
    expm1,
    exprel,   ///< (exp(x) - 1) / x, and 1 at 0
    nonzero,  ///< x, moved just off zero if it is there
    log,
    sqrt,
    sin,
    cos,
    tan,
    asin,
    acos,
    atan,
    tanh,
    floor,
    abs,
    logical_not,
    // Two arguments.
    add,
    subtract,
    multiply,
    divide,
    pow,
    atan2,
    min,
    max,
    less,
    less_equal,
    equal,
    not_equal,
    logical_and,
    logical_or,
    // Three arguments.
    select,  ///< condition, value if true, value if false
};

constexpr int arity(Op op) { return op <= Op::input ? 0 : op < Op::add ? 1 : op < Op::select ? 2 : 3; }
constexpr bool is_condition(Op op) { return op == Op::logical_not || (op >= Op::less && op < Op::select); }

/// The result of an operation on numbers: the definition that every back end follows.
double apply(Op op, double a, double b = 0, double c = 0);

using NodeId = std::uint32_t;

struct Node {
    Op op = Op::constant;
    std::array<NodeId, 3> args = {};
    double value = 0;  ///< of a constant
    int input = 0;     ///< which of the graph's inputs

    [[nodiscard]] std::span<const NodeId> operands() const {
        return {args.data(), static_cast<std::size_t>(arity(op))};
    }
};

class Graph;

/// A node together with its graph, so that formulas can be written with operators.
struct Expr {
    Graph* graph;
    NodeId id;

    [[nodiscard]] Op op() const;
    [[nodiscard]] Expr arg(int position) const;
    [[nodiscard]] bool is_constant() const { return op() == Op::constant; }
    [[nodiscard]] bool is(double number) const { return is_constant() && value() == number; }
    [[nodiscard]] double value() const;
    /// A constant in the same graph.
    [[nodiscard]] Expr number(double value) const;
};

/// Expressions over numbered inputs. Nodes are only ever added, each after its operands.
class Graph {
public:
    Expr add(const Node& node);
    Expr constant(double value) { return add({.op = Op::constant, .value = value}); }
    Expr input(int index) { return add({.op = Op::input, .input = index}); }
    Expr at(NodeId id) { return {this, id}; }

    const Node& operator[](NodeId id) const { return nodes_[id]; }
    [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes_.size()); }

private:
    std::vector<Node> nodes_;
};

Expr make(Op op, Expr a);
Expr make(Op op, Expr a, Expr b);
Expr select(Expr condition, Expr if_true, Expr if_false);

Expr operator-(Expr a);
Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
Expr operator/(Expr a, Expr b);
inline Expr operator+(Expr a, double b) { return a + a.number(b); }
inline Expr operator-(double a, Expr b) { return b.number(a) - b; }
inline Expr operator*(Expr a, double b) { return a * a.number(b); }
inline Expr operator/(double a, Expr b) { return b.number(a) / b; }

/// Some results of a graph.
struct Function {
    Graph graph;
    std::vector<NodeId> outputs;
};

/// Which nodes the roots need.
std::vector<bool> live_nodes(const Graph& graph, std::span<const NodeId> roots);

/// Which nodes depend on an input for which `chosen` holds.
std::vector<bool> nodes_using(const Graph& graph, const std::function<bool(int input)>& chosen);

/// The inputs that a node depends on, in order.
std::vector<int> inputs_of(const Graph& graph, NodeId root);

bool uses_input(const Function& function, int input);

/// Gives the replacement of the node `old`; `node` is its copy, with operands already in `into`.
using RewriteRule = std::function<Expr(Graph& into, NodeId old, const Node& node)>;

/// Copies what the roots need into another graph, node by node, and returns their new ids.
std::vector<NodeId> copy_nodes(const Graph& from, std::span<const NodeId> roots, Graph& into,
                               const RewriteRule& rule);

/// Copies one expression with every input replaced.
Expr substitute(const Graph& from, NodeId root, Graph& into,
                const std::function<Expr(int input)>& replacement);

/// The function with each live node passed through a rule.
Function rewrite(const Function& function, const RewriteRule& rule);

/// The function that gives some nodes of a graph, with nothing else in it.
Function extract(const Graph& graph, std::span<const NodeId> roots);

/// For the key of a cache: bytes that only the same function, with the same values, gives.
std::string identity_of(const Function& function, std::span<const double> values = {});

}  // namespace tecido
