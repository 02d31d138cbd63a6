#include "physics/species/linearisation.hpp"

#include <Eigen/Core>

#include "base/random.hpp"
#include "expr/derivative.hpp"
#include "expr/elimination.hpp"
#include "expr/interpreter.hpp"
#include "expr/simplify.hpp"

namespace tecido {

namespace {

/// Adds it to a copy of the program's graph. A slope that is infinite, as a root's is at 0, counts as 0.
std::vector<FormulaRow> write_jacobian(const CellProgram& program, Graph& graph) {
    const std::span rates = std::span(program.increments.outputs).first(program.inputs.states);
    std::vector<FormulaRow> rows(rates.size());
    for (int column = 0; column < std::ssize(rates); ++column) {
        for (auto row = rows.begin();
             const std::optional<Expr>& slope : differentiate(graph, rates, column)) {
            if (slope)
                row->emplace(column, select(make(Op::less, make(Op::abs, *slope), graph.constant(HUGE_VAL)),
                                            *slope, graph.constant(0)));
            ++row;
        }
    }
    return rows;
}

/// For each diagonal entry of exp(J t), one over the first time at which it is over e, or 0. Unlike the other
/// entries, these do not depend on the species' units.
Eigen::VectorXd find_amplification(const Eigen::MatrixXd& jacobian, double end_ms) {
    constexpr int doublings = 40;
    Eigen::VectorXd rates_per_ms = Eigen::VectorXd::Zero(jacobian.rows());
    const double fastest_per_ms = jacobian.diagonal().cwiseAbs().maxCoeff();
    double time_ms = std::min(std::ldexp(end_ms, -doublings / 2), 0.01 / fastest_per_ms);
    Eigen::MatrixXd power = Eigen::MatrixXd::Identity(jacobian.rows(), jacobian.cols()) + time_ms * jacobian;
    for (int doubling = 0; doubling < doublings && time_ms < end_ms && power.allFinite(); ++doubling) {
        power = power.lazyProduct(power).eval();
        time_ms *= 2;
        for (Eigen::Index at = 0; at < power.rows(); ++at) {
            if (rates_per_ms[at] == 0 && power(at, at) > std::numbers::e) rates_per_ms[at] = 1 / time_ms;
        }
    }
    return rates_per_ms;
}

}  // namespace

Function write_node_solution(const CellProgram& program) {
    Function function{program.increments.graph};
    Graph& graph = function.graph;
    std::vector<FormulaRow> rows = write_jacobian(program, graph);
    std::vector<Expr> right;
    right.reserve(rows.size());
    for (int species = 0; species < program.inputs.states; ++species) {
        for (auto& entry : rows[species]) entry.second = -entry.second;
        Expr& diagonal = rows[species].try_emplace(species, graph.constant(0)).first->second;
        diagonal = diagonal + graph.input(program.first_column() + program.inputs.states + species);
        right.push_back(graph.input(program.first_column() + species));
    }
    for (const Expr value : eliminate(rows, right)) function.outputs.push_back(value.id);
    return share_subexpressions(fold_constants(function));
}

std::vector<double> find_growth_per_ms(const CellProgram& program, const std::vector<double>& typical_inputs,
                                       std::span<const Patchwork::Range> ranges, double end_ms) {
    const int count = program.inputs.states;
    const int samples = count > 30 ? 24 : 96;
    Graph graph = program.increments.graph;
    const std::vector<FormulaRow> rows = write_jacobian(program, graph);
    const CounterRandom random(1, "growth");
    std::uint64_t drawn = 0;
    std::vector<double> growth_per_ms(count);
    for (int sample = 0; sample < samples; ++sample) {
        std::vector<double> words;
        for (const auto [lowest, highest] : ranges) {
            const bool is_species = std::ssize(words) < count;
            // The first samples lack all that is scarce somewhere at the start.
            const bool is_scarce = std::abs(lowest) <= 1e-3 * std::abs(highest);
            const bool is_low =
                is_species && sample < samples / 6 ? is_scarce : random.uniform(drawn++) < 0.5;
            words.push_back(!is_species    ? (is_low ? lowest : highest)
                            : is_low       ? 0
                            : highest == 0 ? 1
                                           : highest);
        }
        const std::vector<double> values = evaluate_nodes(
            graph, program.inputs_from(words, typical_inputs, end_ms * random.uniform(drawn++)));
        const auto is_absent = [&](int species) {
            return words[species] == 0 && values[program.increments.outputs[species]] == 0;
        };
        Eigen::MatrixXd jacobian = Eigen::MatrixXd::Zero(count, count);
        for (int row = 0; row < count; ++row) {
            for (const auto& [column, slope] : rows[row])
                jacobian(row, column) = is_absent(row) && is_absent(column) ? values[slope.id] : 0;
        }
        const Eigen::VectorXd found_per_ms = find_amplification(jacobian, end_ms);
        for (int species = 0; species < count; ++species)
            growth_per_ms[species] = std::max(growth_per_ms[species], found_per_ms[species]);
    }
    // A power of two, so that a small change to a parameter leaves the kernel as it is.
    for (double& rate : growth_per_ms) rate = rate > 0 ? std::exp2(std::ceil(std::log2(rate))) : 0;
    return growth_per_ms;
}

}  // namespace tecido
