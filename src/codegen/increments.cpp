#include <algorithm>
#include <cmath>
#include <map>

#include "codegen/passes.hpp"
#include "expr/derivative.hpp"
#include "expr/elimination.hpp"

namespace tecido {

namespace {

/// Solves (I - step J) change = step f. This keeps every linear invariant of the group.
std::vector<Expr> implicit_changes(Graph& graph, std::span<const NodeId> rates,
                                   const std::vector<int>& states, Expr step) {
    std::vector<FormulaRow> rows(states.size());
    std::vector<Expr> right;
    for (int column = 0; column < std::ssize(states); ++column) {
        const std::vector<std::optional<Expr>> derivatives = differentiate(graph, rates, states[column]);
        for (int row = 0; row < std::ssize(states); ++row) {
            const Expr identity = graph.constant(row == column ? 1 : 0);
            if (derivatives[row]) rows[row].emplace(column, identity - *derivatives[row] * step);
        }
        rows[column].try_emplace(column, graph.constant(1));
        right.push_back(graph.at(rates[column]) * step);
    }
    return eliminate(rows, right);
}

/// The time over which a rate acts in effect, when it decays with this slope during the step.
Expr effective_step(Expr slope, Expr step, Decay decay) {
    const Expr x = slope * step;
    if (decay == Decay::exact) return make(Op::exprel, x) * step;
    // exp(x) is taken as 1 / (1 - x cubic), from the series of exp(-x). The bound keeps that finite.
    const Expr bounded = make(Op::max, x, x.number(-100));
    const Expr cubic = ((bounded * (-1.0 / 24) + 1.0 / 6) * bounded + -0.5) * bounded + 1;
    return cubic * step / (x.number(1) - x * cubic);
}

std::vector<Expr> changes(Graph& graph, std::span<const NodeId> rates, const StateUpdate& update, Expr step,
                          Decay decay) {
    const int state = update.states[0];
    const Expr rate = graph.at(rates[0]);
    switch (update.method) {
        case StateUpdate::Method::euler: break;
        case StateUpdate::Method::gate: {
            // Both products depend on the voltage alone in most gates, and so go into a table.
            const LinearForm form = linear_form(graph, rate.id, state).value();
            const Expr span = effective_step(form.slope, step, decay);
            return {form.intercept * span + form.slope * span * graph.input(state)};
        }
        case StateUpdate::Method::exponential: {
            const Expr zero = graph.constant(0);
            const Expr slope = differentiate(graph, rates, state)[0].value_or(zero);
            return {rate * effective_step(make(Op::min, slope, zero), step, decay)};
        }
        case StateUpdate::Method::implicit: return implicit_changes(graph, rates, update.states, step);
    }
    return {rate * step};
}

/// Takes back, in proportion, what rounding has added to the sum of a chain.
void hold_total(Graph& graph, const StateUpdate& update, Expr step, std::vector<Expr>& change) {
    Expr shortfall = graph.constant(*update.total);
    for (const int state : update.states) shortfall = shortfall - graph.input(state);
    shortfall = shortfall * make(Op::less, graph.constant(0), step);  // a step of 0 changes nothing
    for (std::size_t at = 0; at < change.size(); ++at)
        change[at] = change[at] + graph.input(update.states[at]) * shortfall;
}

/// A rate that is not finite turns its whole group to NaN. Its own state becomes infinite instead, which
/// tells it from the others.
void mark_failures(Graph& graph, std::span<const NodeId> rates, std::vector<Expr>& change) {
    const Expr infinite = graph.constant(HUGE_VAL);
    for (std::size_t at = 0; at < change.size(); ++at)
        change[at] =
            select(make(Op::less, make(Op::abs, graph.at(rates[at])), infinite), change[at], infinite);
}

/// Writes the changes so that the totals of ions, and so the cell's charge, are kept to second order. Any
/// explicit updates must come after all others.
class Conserver {
public:
    Conserver(Function& rates, const CellInputs& layout, Expr step, Decay decay)
        : rates_(rates), graph_(rates.graph), layout_(layout), step_(step), decay_(decay) {}

    std::vector<Expr> changes_of(const StateUpdate& update, std::vector<NodeId> own_rates) {
        using enum StateUpdate::Method;
        if (update.method == gate || update.leads || update.goes_second)
            return changes(graph_, own_rates, update, step_, decay_);
        std::map<std::size_t, Expr> free_shares;
        for (std::size_t at = 0; at < own_rates.size(); ++at) {
            const int state = update.states[at];
            const std::optional<BufferedRate> parts = find_buffering(rates_, layout_, state);
            if (!parts || state == CellInputs::voltage) continue;
            free_shares.emplace(at, parts->free_share);
            // Under another name, the state's share is a constant to the Jacobian.
            own_rates[at] =
                (parts->flux * at_value(parts->free_share, state, graph_.input(layout_.count() + state))).id;
        }
        if (update.method == euler) own_rates[0] = with_shifts(own_rates[0]).id;
        std::vector<Expr> change = changes(graph_, own_rates, update, step_, decay_);
        for (std::size_t at = 0; at < change.size() && update.method != euler; ++at) {
            const int state = update.states[at];
            shifts_.emplace(
                state, update.method == implicit ? change[at] : change[at] * mean_share(own_rates, state));
        }
        for (const auto& [at, share] : free_shares) {
            const int state = update.states[at];
            change[at] = change[at] * at_value(share, state, graph_.input(state) + change[at] * 0.5) / share;
        }
        return change;
    }

private:
    /// A function of one state, at another value of it.
    Expr at_value(Expr function, int state, Expr value) {
        return substitute(graph_, function.id, graph_,
                          [&](int input) { return input == state ? value : graph_.input(input); });
    }

    /// About how much of its change an exponential update has made, on average over the step.
    Expr mean_share(std::span<const NodeId> rate, int state) {
        const Expr zero = graph_.constant(0);
        const Expr x = differentiate(graph_, rate, state)[0].value_or(zero) * step_;
        return select(make(Op::less, x, zero), x / (x * 2 + -12) + 0.5, zero);
    }

    /// A rate with each flux as the stiff states at its other end have taken it.
    Expr with_shifts(NodeId rate) {
        Expr sum = graph_.at(rate);
        for (const int input : inputs_of(graph_, rate)) {
            if (!shifts_.contains(input)) continue;
            if (const std::optional<Expr> slope = differentiate(graph_, {&rate, 1}, input)[0])
                sum = sum + *slope * shifts_.at(input);
        }
        return sum;
    }

    Function& rates_;
    Graph& graph_;
    const CellInputs& layout_;
    Expr step_;
    Decay decay_;
    std::map<int, Expr> shifts_;  ///< of each stiff state, to where its update takes its fluxes
};

}  // namespace

Function build_increments(const Function& rates, const CellInputs& layout, std::vector<StateUpdate> updates,
                          Decay decay, Totals totals) {
    Function extended = rates;
    Graph& graph = extended.graph;
    const Expr step = graph.input(layout.step());
    Conserver conserver(extended, layout, step, decay);
    std::ranges::stable_partition(
        updates, [](const StateUpdate& update) { return update.method != StateUpdate::Method::euler; });
    std::vector<NodeId> increments(layout.states);
    std::array<std::vector<int>, StateUpdate::turns> by_turn;
    for (const StateUpdate& update : updates) {
        std::vector<NodeId> own_rates;
        own_rates.reserve(update.states.size());
        for (const int state : update.states) own_rates.push_back(rates.outputs[state]);
        std::vector<Expr> change = totals == Totals::second_order
                                       ? conserver.changes_of(update, own_rates)
                                       : changes(graph, own_rates, update, step, decay);
        if (update.total) hold_total(graph, update, step, change);
        // The many states of one channel need not be told apart.
        const bool is_channel = (update.leads || update.goes_second) && change.size() > 2;
        if (change.size() > 1 && !is_channel) mark_failures(graph, own_rates, change);
        for (std::size_t at = 0; at < change.size(); ++at) {
            increments[update.states[at]] = change[at].id;
            by_turn.at(update.turn()).push_back(update.states[at]);
        }
    }

    Function result{.outputs = increments};
    std::map<int, Expr> advanced;
    for (const std::vector<int>& states : by_turn) {
        std::vector<NodeId> roots;
        roots.reserve(states.size());
        for (const int state : states) roots.push_back(increments[state]);
        const std::vector<NodeId> copies =
            copy_nodes(graph, roots, result.graph, [&](Graph& into, NodeId, const Node& node) {
                if (node.op != Op::input) return into.add(node);
                const int input = node.input % layout.count();  // a state's other name is its own again
                return advanced.contains(input) ? advanced.at(input) : into.input(input);
            });
        for (std::size_t at = 0; at < states.size(); ++at) {
            result.outputs[states[at]] = copies[at];
            advanced.emplace(states[at], result.graph.input(states[at]) + result.graph.at(copies[at]));
        }
    }
    return result;
}

}  // namespace tecido
