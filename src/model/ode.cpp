#include "model/ode.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"
#include "base/text.hpp"
#include "expr/derivative.hpp"
#include "expr/interpreter.hpp"
#include "expr/simplify.hpp"
#include "model/added_states.hpp"

namespace tecido {

namespace {

constexpr std::size_t longest_chain = 1000;

/// The factor from a variable's unit to ms or mV.
double factor_to(const Variable& variable, const char* unit) {
    const Unit wanted = parse_unit(unit);
    if (variable.unit.converts_to(wanted)) return conversion_factor(variable.unit, wanted);
    if (!variable.unit.is_dimensionless()) {
        throw InputError(variable.place(),
                         "this is {}, but must be {}. Correct its unit, or set model.voltage.",
                         describe_dimension(variable.unit), describe_dimension(wanted));
    }
    warn(variable.place(), "it has no dimension and is taken to be in {}.{}", unit,
         std::string_view(unit) == "ms" ? " Set model.time_unit if it is another." : "");
    return 1;
}

double ms_per_time_unit(const Model& model) {
    if (!model.time) return 1;
    const Variable& time = model.variables[*model.time];
    const auto usual = model.metadata.find(usual_time_unit_key);
    if (usual == model.metadata.end() || !time.unit.is_dimensionless()) return factor_to(time, "ms");
    warn({model.source},
         "it gives no unit of time, so that is taken to be {}. Set model.time_unit if it is another.",
         usual->second);
    return conversion_factor(parse_unit(usual->second), parse_unit("ms"));
}

/// Writes out the model's variables in one graph, each when it is first needed.
class Flattener {
public:
    Flattener(const Model& model, const OdeOptions& options, const CellInputs& inputs)
        : model_(model), options_(options), inputs_(inputs) {}

    Graph graph;

    void fix(int variable, Expr value) { known_.insert_or_assign(2 * variable, value); }
    void fix_rate(int variable, Expr rate) { known_.insert_or_assign(2 * variable + 1, rate); }

    /// Adds to one input of the model's graph, for all that is written out from now on.
    void add_to(int input, Expr amount) { known_.insert_or_assign(input, resolve(input) + amount); }

    Expr initial_value_of(int state) {
        const std::vector<Expr> given = adjustments(state, Adjustment::Kind::set);
        return given.empty() ? expression(*model_.variables[state].initial) : given[0];
    }

    Expr value_of(int variable) { return resolve(2 * variable); }
    Expr rate_of(int variable) { return resolve(2 * variable + 1); }

    Expr expression(NodeId root) {
        for (const int input : inputs_of(model_.graph, root)) resolve(input);
        return substitute(model_.graph, root, graph, [&](int input) { return known_.at(input); });
    }

private:
    // A stack of its own, which also shows the members of a loop.
    Expr resolve(int wanted) {
        std::vector<int> path = {wanted};
        while (!known_.contains(wanted)) {
            const std::vector<int> needs = needs_of(path.back());
            const auto missing =
                std::ranges::find_if(needs, [&](int input) { return !known_.contains(input); });
            if (missing == needs.end()) {
                known_.emplace(path.back(), build(path.back()));
                path.pop_back();
            } else if (const auto loop = std::ranges::find(path, *missing); loop != path.end()) {
                refuse_loop({loop, path.end()});
            } else if (path.size() == longest_chain) {
                throw InputError(model_.variables[Model::variable_of(wanted)].place(),
                                 "it depends on a chain of over {} variables. Join some of their equations.",
                                 longest_chain);
            } else {
                path.push_back(*missing);
            }
        }
        return known_.at(wanted);
    }

    std::vector<Expr> adjustments(int variable, Adjustment::Kind kind) {
        std::vector<Expr> found;
        for (int index = 0; index < std::ssize(options_.adjustments); ++index) {
            const Adjustment& each = options_.adjustments[index];
            if (each.variable == variable && each.kind == kind)
                found.push_back(graph.input(inputs_.parameter(index)));
        }
        return found;
    }

    std::vector<int> needs_of(int input) {
        const int index = Model::variable_of(input);
        const Variable& variable = model_.variables[index];
        if (Model::is_rate(input) && variable.copy_of) return {2 * *variable.copy_of + 1};
        if (!adjustments(index, Adjustment::Kind::set).empty()) return {};
        if (!variable.definition) {
            throw InputError(
                variable.place(),
                "this variable has no value. Give it an equation, an initial value or a connection.");
        }
        return inputs_of(model_.graph, *variable.definition);
    }

    Expr build(int input) {
        const int index = Model::variable_of(input);
        const Variable& variable = model_.variables[index];
        if (Model::is_rate(input) && variable.copy_of) {
            const Unit& original = model_.variables[*variable.copy_of].unit;
            return rate_of(*variable.copy_of) *
                   (original.converts_to(variable.unit) ? conversion_factor(original, variable.unit) : 1);
        }
        const std::vector<Expr> given = adjustments(index, Adjustment::Kind::set);
        Expr value = given.empty() ? expression(*variable.definition) : given[0];
        for (const Expr factor : adjustments(index, Adjustment::Kind::scale)) value = value * factor;
        return value;
    }

    [[noreturn]] void refuse_loop(const std::vector<int>& loop) const {
        std::vector<const Variable*> members;
        std::vector<std::string> names;
        for (const int input : loop) {
            const Variable& variable = model_.variables[Model::variable_of(input)];
            if (variable.copy_of) continue;
            members.push_back(&variable);
            names.push_back(variable.name);
        }
        throw InputError(
            members.at(0)->place(),
            "these variables form an algebraic loop, which tecido cannot solve: {} -> {}. Solve it for "
            "one of them, or make one a state.",
            join(names, " -> "), names[0]);
    }

    const Model& model_;
    const OdeOptions& options_;
    const CellInputs& inputs_;
    std::map<int, Expr> known_;  ///< by the input of the model's graph
};

/// `voltage` is -1 if there is none.
std::vector<int> order_states(const Model& model, int voltage) {
    if (voltage >= 0 && !model.variables[voltage].is_state()) {
        throw InputError(model.variables[voltage].place(),
                         "the membrane voltage has no differential equation. Set model.voltage to a state.");
    }
    std::vector<int> states;
    for (int index = 0; index < std::ssize(model.variables); ++index) {
        if (model.variables[index].is_state())
            states.insert(index == voltage ? states.begin() : states.end(), index);
    }
    if (states.empty())
        throw InputError({model.source}, "the model has no states. Give it a differential equation.");
    return states;
}

std::vector<int> own_stimuli(const Model& model, const OdeOptions& options) {
    if (!options.has_membrane) return {};
    std::vector<int> own = options.stimulus ? std::vector{*options.stimulus} : find_own_stimulus(model);
    for (const int index : own) {
        if (!model.variables[index].is_state() && index != model.time) continue;
        throw InputError(
            model.variables[index].place(),
            "a state or the time cannot be switched off. Set model.stimulus to the stimulus current.");
    }
    return own;
}

/// Gives an Ode its functions, in its units.
class OdeWriter {
public:
    OdeWriter(const Model& model, const OdeOptions& options, Ode& ode)
        : model_(model),
          options_(options),
          ode_(ode),
          ms_per_unit_(ms_per_time_unit(model)),
          mV_per_unit_(ode.has_membrane ? factor_to(model.variables[ode.state_variables[0]], "mV") : 1),
          own_stimuli_(own_stimuli(model, options)) {}

    /// The stimulus enters by one inlet alone, so that it counts once. That is the first which also moves
    /// another state, or else the first of all.
    void write() {
        constexpr int most_inlets = 10;
        if (!ode_.has_membrane || ode_.holds_voltage()) {
            write_with(std::nullopt);
            return;
        }
        std::vector<int> inlets;
        inlets.reserve(own_stimuli_.size());
        for (const int own : own_stimuli_) inlets.push_back(2 * own);
        std::ranges::copy(find_current_inlets(model_, ode_.state_variables[0]), std::back_inserter(inlets));
        // The last always serves.
        if (inlets.size() > most_inlets) inlets.erase(inlets.begin() + most_inlets - 1, inlets.end() - 1);
        std::optional<Ode> first;
        for (const int inlet : inlets) {
            const Reach reach = write_with(inlet);
            if (reach == Reach::other_states) return;
            if (reach == Reach::voltage && !first) first = ode_;
        }
        ode_ = std::move(first.value());
    }

private:
    /// Which rates a current at an inlet adds to.
    enum class Reach { nothing, voltage, other_states };

    static Expr times(Expr value, double factor) { return factor == 1 ? value : value * factor; }

    /// The input that stands for the current at the inlet, in the inlet's unit, until its scale is known.
    [[nodiscard]] int inflow() const { return ode_.inputs.count(); }

    void fix_inputs(Flattener& flat, std::optional<int> inlet) const {
        Graph& graph = flat.graph;
        const Expr zero = graph.constant(0);
        for (int index = 0; index < std::ssize(model_.variables); ++index) {
            const std::string& binding = model_.variables[index].binding;
            if (binding == "pace" || binding == "diffusion_current") flat.fix(index, zero);
        }
        for (const int own : own_stimuli_) flat.fix(own, zero);
        for (const int held : options_.held) flat.fix_rate(held, zero);
        if (model_.time) flat.fix(*model_.time, times(graph.input(ode_.inputs.time()), 1 / ms_per_unit_));
        for (int state = 0; state < ode_.inputs.states; ++state)
            flat.fix(ode_.state_variables[state],
                     times(graph.input(state), state == 0 ? 1 / mV_per_unit_ : 1));
        if (!inlet) return;
        flat.add_to(*inlet, graph.input(inflow()));
        if (Model::is_rate(*inlet)) return;
        // A stimulus that is computed from the inlet passes its current on, and nothing else.
        const Variable* source = &model_.variables[Model::variable_of(*inlet)];
        for (const int own : own_stimuli_) {
            const Variable& variable = model_.variables[own];
            if (&variable == source ||
                !model_.depends_on(own, [&](const Variable& other) { return &other == source; }))
                continue;
            if (const auto form = linear_form(graph, flat.expression(*variable.definition).id, inflow()))
                flat.fix(own, form->slope * graph.input(inflow()));
        }
    }

    Reach write_with(std::optional<int> inlet) {
        Flattener flat(model_, options_, ode_.inputs);
        Graph& graph = flat.graph;
        fix_inputs(flat, inlet);
        std::vector<NodeId> rates;
        std::vector<NodeId> initial;
        for (const int variable : ode_.state_variables) {
            const double scale = rates.empty() ? mV_per_unit_ : 1;
            rates.push_back(times(flat.rate_of(variable), scale / ms_per_unit_).id);
            initial.push_back(times(flat.initial_value_of(variable), scale).id);
        }
        std::vector<NodeId> recorded;
        for (const std::optional<int> variable : options_.recorded) {
            const Expr value = variable ? flat.value_of(*variable) : graph.constant(std::nan(""));
            const bool is_voltage = ode_.has_membrane && variable == ode_.state_variables[0];
            recorded.push_back(is_voltage ? graph.input(CellInputs::voltage).id : value.id);
        }

        const Expr zero = graph.constant(0);
        Expr current = zero;
        Reach reach = Reach::nothing;
        if (inlet) {
            const std::optional<LinearForm> form = linear_form(graph, rates[0], inflow());
            if (!form || form->slope.is(0)) return reach;
            const Expr stimulus = graph.input(ode_.inputs.stimulus());
            rates[0] = (form->intercept + stimulus).id;
            // A parameter may cut the inlet off from dV/dt.
            current = stimulus * select(make(Op::equal, form->slope, zero), zero, 1.0 / form->slope);
            const bool moves_others = std::ranges::any_of(
                differentiate(graph, std::span(rates).subspan(1), inflow()), &std::optional<Expr>::has_value);
            reach = moves_others ? Reach::other_states : Reach::voltage;
        }
        ode_.rates = with_inflow(graph, rates, current);
        ode_.initial = fold_constants(with_inflow(graph, initial, zero));
        ode_.recorded = with_inflow(graph, recorded, current);
        return reach;
    }

    [[nodiscard]] Function with_inflow(const Graph& graph, std::span<const NodeId> roots,
                                       Expr current) const {
        return rewrite(extract(graph, roots), [&](Graph& into, NodeId, const Node& node) {
            if (node.op != Op::input || node.input != inflow()) return into.add(node);
            // The scale itself holds the inflow only in conditions.
            return substitute(graph, current.id, into, [&](int input) {
                return input == inflow() ? into.constant(0) : into.input(input);
            });
        });
    }

    const Model& model_;
    const OdeOptions& options_;
    Ode& ode_;
    double ms_per_unit_;
    double mV_per_unit_;
    std::vector<int> own_stimuli_;
};

void check_initial_values(const Model& model, const Ode& ode) {
    for (int state = 0; state < ode.inputs.states; ++state) {
        const std::vector<int> uses = inputs_of(ode.initial.graph, ode.initial.outputs[state]);
        if (!uses.empty() && uses.front() < ode.inputs.parameter(0)) {
            throw InputError(model.variables[ode.state_variables[state]].place(),
                             "its initial value depends on a state or on time. Use constants only.");
        }
    }
}

}  // namespace

Ode make_ode(const Model& model, const OdeOptions& options) {
    Ode ode{.source = model.source, .has_membrane = options.has_membrane, .adjustments = options.adjustments};
    const int voltage = !ode.has_membrane ? -1 : options.voltage ? *options.voltage : find_voltage(model);
    ode.state_variables = order_states(model, voltage);
    ode.inputs = {static_cast<int>(ode.state_variables.size()), static_cast<int>(options.adjustments.size())};

    if (!model.time)
        warn({model.source},
             "no variable is bound to time, so rates are taken to be per ms. Set model.time_unit if it is "
             "another.");
    for (int state = 0; state < ode.inputs.states; ++state) {
        ode.state_names.push_back(model.variables[ode.state_variables[state]].name);
        if (options.held.contains(ode.state_variables[state])) ode.held_states.insert(state);
        if (model.variables[ode.state_variables[state]].is_integral) ode.integrals.push_back(state);
    }
    OdeWriter(model, options, ode).write();
    if (const auto pores = std::ranges::find(ode.state_names, pores_name); pores != ode.state_names.end())
        write_electroporation(ode, static_cast<int>(pores - ode.state_names.begin()));
    check_initial_values(model, ode);
    return ode;
}

std::vector<double> Ode::initial_inputs(std::span<const double> parameters) const {
    std::vector<double> values(inputs.count());
    std::ranges::copy(parameters, values.begin() + inputs.parameter(0));
    std::ranges::copy(evaluate(initial, values), values.begin());
    return values;
}

std::optional<double> constant_value(const Model& model, int variable) {
    const std::optional<NodeId> initial = model.variables[variable].initial;
    const std::vector<int> needs = initial ? inputs_of(model.graph, *initial) : std::vector{2 * variable};
    const auto is_unknown = [&](int input) {
        const int needed = Model::variable_of(input);
        return model.varies(needed) ||
               model.depends_on(needed, [](const Variable& other) { return !other.definition; });
    };
    if (std::ranges::any_of(needs, is_unknown)) return std::nullopt;
    const OdeOptions options;
    const CellInputs inputs;
    Flattener flat(model, options, inputs);
    const NodeId value = initial ? flat.expression(*initial).id : flat.value_of(variable).id;
    return evaluate_nodes(flat.graph, {})[value];
}

Unit state_unit(const Model& model, const Ode& ode, int state) {
    return ode.has_membrane && state == CellInputs::voltage
               ? parse_unit("mV")
               : model.variables[ode.state_variables[state]].unit;
}

}  // namespace tecido
