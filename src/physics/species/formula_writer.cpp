#include "physics/species/formula_writer.hpp"

#include <algorithm>

namespace tecido {

namespace {

const ModelVariable* variable_at(const Field& field, int input) {
    return input < Field::first_source ? nullptr
                                       : field.sources()[input - Field::first_source].target<ModelVariable>();
}

Patchwork within(const std::vector<bool>& is_in, const Field& field) {
    Patchwork values;
    for (const bool is_given : is_in)
        values.by_zone.push_back(is_given ? std::optional(field) : std::nullopt);
    return values;
}

}  // namespace

bool uses_model(const Field& field) {
    return std::ranges::any_of(
        field.sources(), [](const Source& source) { return source.target<ModelVariable>() != nullptr; });
}

bool uses_model(const Patchwork& patchwork) {
    return std::ranges::any_of(patchwork.by_zone,
                               [](const auto& field) { return field && uses_model(*field); });
}

Patchwork with_typical_variables(Patchwork patchwork) {
    for (std::optional<Field>& field : patchwork.by_zone) {
        if (field) field = with_variables(*field, [](int) { return 0.37; });
    }
    return patchwork;
}

Field with_variables(const Field& field, const std::function<double(int variable)>& value_of) {
    const auto replace = [&](Graph& into, NodeId, const Node& node) {
        const ModelVariable* variable = node.op == Op::input ? variable_at(field, node.input) : nullptr;
        return variable == nullptr ? into.add(node) : into.constant(value_of(variable->index));
    };
    return {rewrite(field.function(), replace), field.place(), field.sources()};
}

Expr FormulaWriter::variable(int index) {
    if (!variables_.contains(index)) {
        OdeOptions options = options_;
        options.recorded = {index};
        const Function own = make_ode(model_, options).recorded;
        variables_.emplace(index, substitute(own.graph, own.outputs[0], graph_,
                                             [&](int input) { return graph_.input(input); }));
    }
    return variables_.at(index);
}

Expr FormulaWriter::parameter(Patchwork values, const std::function<Site(const Site&)>& move) {
    for (std::optional<Field>& field : values.by_zone) {
        if (field && move) field = field->moved(move);
    }
    problem_.parameters.push_back(std::move(values));
    return graph_.input(problem_.ode.inputs.parameter(problem_.ode.inputs.parameters++));
}

Expr FormulaWriter::write_in_zones(const Field& field, const std::vector<bool>& is_in,
                                   const std::function<Site(const Site&)>& move) {
    const Graph& own = field.function().graph;
    const std::vector<bool> is_decided =
        nodes_using(own, [&](int input) { return variable_at(field, input) != nullptr; });
    std::map<NodeId, Expr> written;
    const auto expression_of = [&](NodeId id) {
        if (!written.contains(id)) {
            const Field part(extract(own, {&id, 1}), field.place(), field.sources());
            written.emplace(
                id,
                parameter(within(part.is_uniform() ? std::vector(is_in.size(), true) : is_in, part), move));
        }
        return written.at(id);
    };
    for (NodeId id = 0; id < own.size(); ++id) {
        if (!is_decided[id]) continue;
        Node node = own[id];
        for (int position = 0; position < arity(node.op); ++position) {
            const Node& operand = own[node.args[position]];
            const bool is_exponent = node.op == Op::pow && position == 1 && operand.op == Op::constant;
            node.args[position] = (is_exponent ? graph_.add(operand) : expression_of(node.args[position])).id;
        }
        written.emplace(
            id, node.op == Op::input ? variable(variable_at(field, node.input)->index) : graph_.add(node));
    }
    return expression_of(field.function().outputs[0]);
}

Expr FormulaWriter::write(const Patchwork& patchwork, const std::function<Site(const Site&)>& move) {
    // The zones that have one setting share its formula.
    std::map<std::string, std::pair<const Field*, std::vector<bool>>> groups;
    Patchwork rest = patchwork;
    for (std::size_t zone = 0; zone < rest.by_zone.size(); ++zone) {
        const std::optional<Field>& field = patchwork.by_zone[zone];
        if (!field || !uses_model(*field)) continue;
        groups.try_emplace(field->place().key, &*field, rest.by_zone.size()).first->second.second[zone] =
            true;
        rest.by_zone[zone].reset();
    }
    Expr value = rest.is_absent() ? graph_.constant(0) : parameter(rest, move);
    for (const auto& entry : groups) {
        const auto& [field, is_in] = entry.second;
        const Expr own = write_in_zones(*field, is_in, move);
        value = std::ranges::count(is_in, false) == 0 ? own
                                                      : select(parameter(within(is_in, 1.0), {}), own, value);
    }
    return value;
}

Expr FormulaWriter::write(const Field& field, const std::function<Site(const Site&)>& move) {
    return write(within(std::vector(problem_.is_held[0].size(), true), field), move);
}

int FormulaWriter::add_formula(Expr formula) {
    std::vector<NodeId>& outputs = problem_.ode.rates.outputs;
    outputs.push_back(formula.id);
    return static_cast<int>(outputs.size()) - 1 - problem_.ode.inputs.states;
}

}  // namespace tecido
