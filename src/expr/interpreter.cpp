#include "expr/interpreter.hpp"

#include <algorithm>

namespace tecido {

Interpreter::Interpreter(const Function& function, int inputs, int batch) : batch_(batch) {
    const Graph& graph = function.graph;
    const std::vector<bool> live = live_nodes(graph, function.outputs);
    std::vector<int> row_of(graph.size());
    int rows = std::max(inputs, 1);
    for (NodeId id = 0; id < graph.size(); ++id) {
        if (live[id]) row_of[id] = graph[id].op == Op::input ? graph[id].input : rows++;
    }
    rows_.resize(static_cast<std::size_t>(rows) * batch);
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Node& node = graph[id];
        if (!live[id] || node.op == Op::input) continue;
        if (node.op == Op::constant) {
            std::ranges::fill(row(row_of[id]), node.value);
        } else if (node.op == Op::pow && graph[node.args[1]].op == Op::constant &&
                   graph[node.args[1]].value == 2) {
            instructions_.push_back({Op::multiply, row_of[id], {row_of[node.args[0]], row_of[node.args[0]]}});
        } else {
            instructions_.push_back(
                {node.op, row_of[id], {row_of[node.args[0]], row_of[node.args[1]], row_of[node.args[2]]}});
        }
    }
    for (const NodeId output : function.outputs) outputs_.push_back(row_of[output]);
}

void Interpreter::set_inputs(std::span<const double> values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
        std::ranges::fill(row(static_cast<int>(index)), values[index]);
    }
}

void Interpreter::run(int count) {
    for (const auto& [op, result, operands] : instructions_) {
        double* out = row(result).data();
        const double* a = row(operands[0]).data();
        const double* b = row(operands[1]).data();
        const double* c = row(operands[2]).data();
        const auto each = [&](auto formula) {
#pragma omp simd
            for (int lane = 0; lane < count; ++lane) out[lane] = formula(a[lane], b[lane]);
        };
        // The common operations get loops of their own, which the compiler vectorises.
        switch (op) {
            case Op::add: each(std::plus()); break;
            case Op::subtract: each(std::minus()); break;
            case Op::multiply: each(std::multiplies()); break;
            case Op::divide: each(std::divides()); break;
            case Op::negate: each([](double x, double) { return -x; }); break;
            case Op::sqrt: each([](double x, double) { return std::sqrt(x); }); break;
            case Op::exp: each([](double x, double) { return std::exp(x); }); break;
            case Op::abs: each([](double x, double) { return std::abs(x); }); break;
            case Op::min: each([](double x, double y) { return y < x ? y : x; }); break;
            case Op::max: each([](double x, double y) { return y > x ? y : x; }); break;
            case Op::less: each([](double x, double y) { return x < y ? 1.0 : 0.0; }); break;
            case Op::less_equal: each([](double x, double y) { return x <= y ? 1.0 : 0.0; }); break;
            default:
                for (int lane = 0; lane < count; ++lane) out[lane] = apply(op, a[lane], b[lane], c[lane]);
        }
    }
}

std::vector<double> evaluate_nodes(const Graph& graph, std::span<const double> inputs, bool as_floats) {
    std::vector<double> values(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Node& node = graph[id];
        if (node.op == Op::constant) {
            values[id] = node.value;
        } else if (node.op == Op::input) {
            values[id] = static_cast<std::size_t>(node.input) < inputs.size() ? inputs[node.input] : 0;
        } else {
            values[id] = apply(node.op, values[node.args[0]], values[node.args[1]], values[node.args[2]]);
        }
        if (as_floats) values[id] = static_cast<float>(values[id]);
    }
    return values;
}

std::vector<double> evaluate(const Function& function, std::span<const double> inputs) {
    const std::vector<double> values = evaluate_nodes(function.graph, inputs);
    std::vector<double> outputs;
    outputs.reserve(function.outputs.size());
    for (const NodeId output : function.outputs) outputs.push_back(values[output]);
    return outputs;
}

}  // namespace tecido
