#include "codegen/voltage_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include "base/host.hpp"
#include "base/memo.hpp"
#include "codegen/passes.hpp"
#include "expr/interpreter.hpp"
#include "expr/simplify.hpp"
#include "model/ode.hpp"

namespace tecido {

namespace {

using FixedInputs = std::span<const std::optional<double>>;

/// Places within a row: the two Chebyshev points that fix its line, then the three where the error
/// of that line is greatest.
constexpr std::array<double, 5> sample_points = {0.5 - std::numbers::sqrt2 / 4, 0.5 + std::numbers::sqrt2 / 4,
                                                 1e-7, 0.5, 1 - 1e-7};
constexpr int samples_per_row = sample_points.size();

std::vector<bool> depends_on_voltage_alone(const Graph& graph, FixedInputs fixed) {
    std::vector<bool> result = nodes_using(graph, [&](int input) {
        return input != CellInputs::voltage && (input >= std::ssize(fixed) || !fixed[input]);
    });
    result.flip();
    return result;
}

/// Which nodes cost more to compute than to look up.
std::vector<bool> find_costly(const Graph& graph) {
    constexpr int cost_of_lookup = 8;
    const std::vector<bool> varies =
        nodes_using(graph, [](int input) { return input == CellInputs::voltage; });
    std::vector<int> cost(graph.size());
    std::vector<bool> costly(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Op op = graph[id].op;
        if (!varies[id] || op == Op::input) continue;
        const bool is_function = (op >= Op::exp && op <= Op::tanh && op != Op::nonzero) || op == Op::pow;
        cost[id] = is_function ? cost_of_lookup : op == Op::divide ? 3 : 1;
        for (const NodeId operand : graph[id].operands()) cost[id] = std::min(cost[id] + cost[operand], 1000);
        costly[id] = cost[id] >= cost_of_lookup && !is_condition(op);
    }
    return costly;
}

VoltageTable::Column fit(const std::vector<double>& samples) {
    // Values this far below the typical one need no relative accuracy.
    std::vector<double> sizes;
    for (std::size_t at = 0; at < samples.size(); at += std::size_t{16} * samples_per_row) {
        sizes.push_back(std::isfinite(samples[at]) ? std::abs(samples[at]) : 0);
    }
    std::ranges::sort(sizes);
    const double negligible = std::max(1e-6 * sizes[sizes.size() / 2], 1e-30);

    VoltageTable::Column column;
    for (std::size_t row = 0; row < VoltageTable::rows; ++row) {
        const std::span<const double> f = std::span(samples).subspan(row * samples_per_row, samples_per_row);
        const double slope = (f[1] - f[0]) / (sample_points[1] - sample_points[0]);
        column.slopes.push_back(slope);
        column.values.push_back(f[0] - slope * sample_points[0]);
        for (int at = 2; at < samples_per_row; ++at) {
            const double error = std::abs(column.values.back() + slope * sample_points[at] - f[at]);
            // Beside a zero no line is accurate in proportion, and a quotient may depend on that.
            const bool usable = std::isfinite(error) && std::abs(f[at]) < 1e30 && f[at] * f[2] >= 0;
            column.worst_error =
                std::max(column.worst_error, usable ? error / std::max(std::abs(f[at]), negligible)
                                                    : std::numeric_limits<double>::infinity());
        }
    }
    return column;
}

/// Of a function of V alone, at the `sample_points` of all rows.
std::vector<double> sample(const Function& formula) {
    constexpr int batch = 64 * samples_per_row;
    std::vector<double> samples(std::size_t{VoltageTable::rows} * samples_per_row);
    Interpreter interpreter(formula, CellInputs::voltage + 1, batch);
    for (int first = 0; first < std::ssize(samples); first += batch) {
        const std::span<double> voltages_mV = interpreter.input(CellInputs::voltage);
        for (int lane = 0; lane < batch; ++lane) {
            const int row = (first + lane) / samples_per_row;
            voltages_mV[lane] = (row + sample_points[lane % samples_per_row]) / VoltageTable::rows_per_mV -
                                VoltageTable::reach_mV;
        }
        interpreter.run();
        std::ranges::copy(interpreter.output(0), &samples[first]);
    }
    return samples;
}

std::vector<VoltageTable::Column> fit_columns(const Function& formulas, FixedInputs fixed) {
    // Few columns differ between the runs of a sweep.
    static Memo<VoltageTable::Column> fitted(600);
    const Function of_voltage = rewrite(formulas, [&](Graph& graph, NodeId, const Node& node) {
        return node.op == Op::input && node.input != CellInputs::voltage
                   ? graph.constant(fixed[node.input].value())
                   : graph.add(node);
    });
    std::vector<VoltageTable::Column> columns(formulas.outputs.size());
    parallel_ranges(std::ssize(columns), 1, [&](std::int64_t index, std::int64_t) {
        const Function formula = extract(of_voltage.graph, std::array{of_voltage.outputs[index]});
        columns[index] = fitted.get(identity_of(formula), [&] { return fit(sample(formula)); });
    });
    return columns;
}

}  // namespace

int VoltageTable::padded_columns(int group) const {
    return (static_cast<int>(columns.size()) + group - 1) / group * group;
}

std::vector<double> VoltageTable::interleave(int group) const {
    const std::size_t row_size = std::size_t{2} * padded_columns(group);
    std::vector<double> numbers(rows * row_size);
    constexpr std::size_t cached_rows = 32;
    for (std::size_t first = 0; first < rows; first += cached_rows) {
        for (std::size_t column = 0; column < columns.size(); ++column) {
            const std::size_t start = column / group * 2 * group + column % group;
            for (std::size_t row = first; row < first + cached_rows; ++row) {
                numbers[row * row_size + start] = columns[column].values[row];
                numbers[row * row_size + start + group] = columns[column].slopes[row];
            }
        }
    }
    return numbers;
}

TabulatedFunction tabulate(const Function& original, FixedInputs fixed, int first_input) {
    const Function function =
        share_subexpressions(gather_factors(original, depends_on_voltage_alone(original.graph, fixed)));
    std::vector<bool> removable = depends_on_voltage_alone(function.graph, fixed);
    const std::vector<bool> costly = find_costly(function.graph);
    for (NodeId id = 0; id < function.graph.size(); ++id) removable[id] = removable[id] && costly[id];

    // What fails the check is computed from its parts, which are tried in turn.
    std::map<NodeId, VoltageTable::Column> accepted;
    for (bool settled = false; !settled;) {
        std::vector<NodeId> untried = largest_removable(function, removable);
        std::erase_if(untried, [&](NodeId id) { return accepted.contains(id); });
        settled = true;
        std::vector<VoltageTable::Column> columns = fit_columns(extract(function.graph, untried), fixed);
        for (std::size_t at = 0; at < untried.size(); ++at) {
            if (columns[at].worst_error <= VoltageTable::tolerance) {
                accepted.emplace(untried[at], std::move(columns[at]));
            } else {
                removable[untried[at]] = settled = false;
            }
        }
    }
    TabulatedFunction result{split_off(function, removable, first_input)};
    for (const NodeId id : largest_removable(function, removable))
        result.table.columns.push_back(std::move(accepted.at(id)));
    return result;
}

}  // namespace tecido
