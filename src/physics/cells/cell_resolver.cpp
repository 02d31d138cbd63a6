#include "physics/cells/cell_resolver.hpp"

#include <algorithm>

#include "case/section.hpp"
#include "model/load.hpp"

namespace tecido {

namespace {

using Kind = VariableSetting::Kind;

void check_adjustable(const Model& model, int variable, const VariableSetting& setting) {
    const Place& place = setting.value.field.place();
    const Variable& target = model.variables[variable];
    if (setting.kind == Kind::initial && !target.is_state()) {
        throw InputError(place, "{} is no state, so it has no initial value. Set it under model.parameters.",
                         target.name);
    }
    if (setting.kind != Kind::initial && target.is_state()) {
        throw InputError(place,
                         "{} is a state. Set its starting value under model.initial. To keep it at that "
                         "value, list it in model.hold too, or fix it if it is a species.",
                         target.name);
    }
    if (variable == model.time || target.binding == "pace" || target.binding == "diffusion_current") {
        throw InputError(place, "{} is supplied by tecido and cannot be set. Remove this key.", target.name);
    }
}

/// 1 / (1 + (concentration / IC50)^hill)
Field unblocked_share(const VariableSetting& block, const VariableSetting* dose) {
    if (dose == nullptr) {
        throw InputError(block.value.field.place(),
                         "the drug has no concentration here. Add one, as in concentration = \"10 nM\".");
    }
    const Field dose_mM = in_unit(dose->value, parse_unit("mM"));
    if (dose_mM.is_uniform() && dose_mM.at(Point{}) < 0)
        throw InputError(dose_mM.place(), "it is negative. Give 0 or more.");
    const double per_mM = 1 / block.value.field.at(Point{});
    // The root makes a negative concentration in a field no number, which is refused with its position.
    return dose_mM.transformed([&](Expr value) {
        return 1.0 / (make(Op::pow, make(Op::sqrt, value * per_mM), value.number(2 * block.hill)) + 1);
    });
}

/// The value of a variable that is a plain number in its model, and so follows from no other.
std::optional<double> plain_value(const Model& model, int variable) {
    return model.named_by(variable).empty() ? constant_value(model, variable) : std::nullopt;
}

/// A parameter by its kind, its variable, and its position among the drugs that block that variable.
using ParameterKey = std::tuple<Kind, int, int>;

template <class Choices>
std::map<ParameterKey, Field> parameters_of(const Model& model, const Choices& choices,
                                            const std::set<int>& held) {
    std::map<ParameterKey, Field> parameters;
    std::map<int, int> blocks;
    for (const auto& [key, setting] : choices) {
        const auto& [kind, variable, drug] = key;
        if (kind == Kind::block) {
            const auto dose = choices.find({Kind::dose, -1, drug});
            parameters[{kind, variable, blocks[variable]++}] =
                unblocked_share(*setting, dose == choices.end() ? nullptr : dose->second);
        } else if (kind == Kind::value || kind == Kind::scale) {
            parameters[{kind, variable, 0}] =
                in_unit(setting->value, kind == Kind::scale ? Unit{} : model.variables[variable].unit);
        } else if (kind == Kind::initial && held.contains(variable)) {
            // As a parameter, the value also reaches the survey, the prepacing and the trial cables.
            const Unit& unit = model.variables[variable].unit;
            const bool is_in_mV =
                unit.is_dimensionless() && setting->value.unit.converts_to(parse_unit("mV"));
            parameters[{kind, variable, 0}] = in_unit(setting->value, is_in_mV ? parse_unit("mV") : unit);
        }
    }
    return parameters;
}

template <class Choices>
std::map<int, Field> initial_values_of(const Model& model, const Ode& ode, const Choices& choices) {
    std::map<int, Field> initial;
    for (const auto& [key, setting] : choices) {
        const auto& [kind, variable, drug] = key;
        if (kind != Kind::initial) continue;
        const auto state =
            static_cast<int>(std::ranges::find(ode.state_variables, variable) - ode.state_variables.begin());
        const bool plain = !setting->value.has_units && model.variables[variable].unit.is_dimensionless();
        initial[state] =
            plain ? setting->value.field : in_unit(setting->value, state_unit(model, ode, state));
    }
    return initial;
}

}  // namespace

std::optional<int> CellResolver::try_to_find(const Model& model, const std::string& name,
                                             const Place& place) {
    const std::string asker = place.text() + name;
    if (model.has(name)) {
        found_.insert(asker);
        return model.find(name, place);
    }
    try {
        return model.find(name, place);
    } catch (const InputError&) {
        not_found_.try_emplace(asker, std::current_exception());
        return std::nullopt;
    }
}

std::set<int> CellResolver::choose_held(const LayerStack& stack, const Model& model) {
    const Layer* layer =
        stack.winner("model.hold", [](const Layer& each) { return each.model.held.has_value(); });
    std::set<int> held;
    if (layer == nullptr) return held;
    for (const auto& [name, place] : layer->model.held.value()) {
        const std::optional<int> variable = try_to_find(model, name, place);
        if (!variable) continue;
        if (!model.variables[*variable].is_state()) {
            throw InputError(place,
                             "{} is no state. To make it constant, give it a value under model.parameters.",
                             model.variables[*variable].name);
        }
        held.insert(*variable);
    }
    return held;
}

CellResolver::Choices CellResolver::choose_settings(const LayerStack& stack, const Model& model) {
    std::map<Choices::key_type, std::map<const Layer*, const VariableSetting*>> offers;
    for (const Layer* layer : stack.layers()) {
        for (const VariableSetting& setting : layer->model.variables) {
            const Place& place = setting.value.field.place();
            const bool is_dose = setting.kind == Kind::dose;
            const auto [target, is_first] = targets_.try_emplace({&model, &setting}, -1);
            if (is_first && !is_dose) target->second = try_to_find(model, setting.variable, place);
            const std::optional<int> variable = target->second;
            if (!variable) continue;
            if (!is_dose) check_adjustable(model, *variable, setting);
            const auto [other, is_new] =
                offers[{setting.kind, *variable, setting.drug}].emplace(layer, &setting);
            if (!is_new)
                throw InputError(place, "this is also set at {}. Remove one.",
                                 other->second->value.field.place().text());
        }
    }
    Choices choices;
    for (const auto& offer : offers) {
        const auto& [kind, variable, drug] = offer.first;
        const Layer* layer =
            stack.winner(kind == Kind::dose ? "the concentration of " + drug : model.variables[variable].name,
                         [&](const Layer& each) { return offer.second.contains(&each); });
        const VariableSetting* chosen = choices[offer.first] = offer.second.at(layer);
        if (kind != Kind::dose) continue;
        note_dose(*chosen, std::ranges::any_of(offers, [&](const auto& other) {
            return std::get<0>(other.first) == Kind::block && std::get<2>(other.first) == chosen->drug;
        }));
    }
    return choices;
}

void CellResolver::note_dose(const VariableSetting& dose, bool is_used) {
    const Place& place = dose.value.field.place();
    if (is_used) found_.insert(place.text());
    not_found_.try_emplace(
        place.text(),
        std::make_exception_ptr(InputError(
            place, "the drug blocks nothing. Add a block, as in block.gKr = {{ ic50 = \"5 nM\" }}.")));
}

void CellResolver::add_zone(const LayerStack& stack) {
    const auto winner = [&](const char* key,
                            std::optional<Named> ModelSettings::* member) -> std::optional<Named> {
        const Layer* layer =
            stack.winner(key, [&](const Layer& each) { return (each.model.*member).has_value(); });
        return layer == nullptr ? std::nullopt : layer->model.*member;
    };
    const Model& chosen = model(winner("model.source", &ModelSettings::source).value());
    const auto variable = [&](const std::optional<Named>& named) {
        return named ? try_to_find(chosen, named->name, named->place) : std::nullopt;
    };
    const Identity identity{&chosen, variable(winner("model.voltage", &ModelSettings::voltage)),
                            variable(winner("model.stimulus", &ModelSettings::stimulus)),
                            choose_held(stack, chosen), choose_settings(stack, chosen)};
    const auto [entry, is_new] = known_.try_emplace(identity, known_.size());
    if (is_new) identities_.push_back(&entry->first);
    identity_of_zone_.push_back(entry->second);
}

std::vector<std::vector<int>> CellResolver::sort_into_kinds() const {
    // A value in place of a formula changes the equations, so only cells that replace the same are alike.
    using Equations =
        std::tuple<const Model*, std::optional<int>, std::optional<int>, std::set<int>, std::set<int>>;
    std::map<Equations, std::vector<int>> alike;
    for (int index = 0; index < std::ssize(identities_); ++index) {
        const auto& [model, voltage, stimulus, held, choices] = *identities_[index];
        std::set<int> replaced;
        for (const auto& choice : choices) {
            const auto& [kind, variable, drug] = choice.first;
            if (kind == Kind::value && !plain_value(*model, variable)) replaced.insert(variable);
        }
        alike[{model, voltage, stimulus, held, replaced}].push_back(index);
    }
    std::vector<std::vector<int>> kinds;
    for (const auto& [equations, members] : alike) {
        if (members.size() > most_separate_variants) {
            kinds.push_back(members);
        } else {
            for (const int member : members) kinds.push_back({member});
        }
    }
    std::ranges::sort(kinds);
    return kinds;
}

CellSpec CellResolver::make_spec(std::span<const int> members) {
    const auto& [model, voltage, stimulus, held, first_choices] = *identities_[members[0]];
    const auto choices_of = [&](std::size_t variant) -> const Choices& {
        return std::get<Choices>(*identities_[members[variant]]);
    };
    CellSpec spec{.variants = std::vector<CellVariant>(members.size())};
    std::map<ParameterKey, std::map<std::size_t, Field>> by_parameter;
    for (std::size_t variant = 0; variant < members.size(); ++variant) {
        for (auto& [key, field] : parameters_of(*model, choices_of(variant), held))
            by_parameter[key][variant] = std::move(field);
    }
    OdeOptions options{.voltage = voltage, .stimulus = stimulus, .has_membrane = has_membrane_, .held = held};
    std::vector<Place> places;
    for (auto& [key, fields] : by_parameter) {
        const auto [kind, variable, position] = key;
        const auto index = static_cast<int>(places.size());
        places.push_back(fields.begin()->second.place());
        const bool is_factor = kind == Kind::scale || kind == Kind::block;
        options.adjustments.push_back(
            {variable, is_factor ? Adjustment::Kind::scale : Adjustment::Kind::set});
        spec.usual_parameters.push_back(is_factor ? 1 : constant_value(*model, variable).value_or(0));
        for (auto& [variant, field] : fields) spec.variants[variant].parameters[index] = std::move(field);
    }
    for (const Named& named : recorded_)
        options.recorded.push_back(try_to_find(*model, named.name, named.place));
    spec.ode = make_ode(*model, options);

    for (int index = 0; index < spec.ode.inputs.parameters; ++index) {
        const int input = spec.ode.inputs.parameter(index);
        if (uses_input(spec.ode.rates, input) || uses_input(spec.ode.initial, input) ||
            uses_input(spec.ode.recorded, input))
            continue;
        throw InputError(places[index],
                         "{} would have no effect: no equation uses it, or it belongs to the model's own "
                         "stimulus, which is off. Remove this key.",
                         model->variables[options.adjustments[index].variable].name);
    }
    for (std::size_t variant = 0; variant < members.size(); ++variant)
        spec.variants[variant].initial = initial_values_of(*model, spec.ode, choices_of(variant));
    convert_recorded(*model, options, spec.ode);
    const auto is_scale = [](const Adjustment& each) { return each.kind == Adjustment::Kind::scale; };
    if (has_membrane_ && std::erase_if(options.adjustments, is_scale) > 0)
        spec.unscaled = make_ode(*model, options);
    return spec;
}

void CellResolver::convert_recorded(const Model& model, const OdeOptions& options, Ode& ode) {
    // Models that differ in a variable's unit are all recorded in the first one's.
    for (std::size_t index = 0; index < recorded_.size(); ++index) {
        const std::optional<int> variable = options.recorded[index];
        if (!variable) continue;
        const Unit unit =
            *variable == ode.state_variables[0] ? state_unit(model, ode, 0) : model.variables[*variable].unit;
        if (recorded_found_.insert(index).second) recorded_units_[index] = unit;
        if (!unit.converts_to(recorded_units_[index])) {
            throw InputError(
                recorded_[index].place,
                "\"{}\" is in {} in one model and in {} in another. Record each by its full name.",
                recorded_[index].name, format_unit(unit), format_unit(recorded_units_[index]));
        }
        NodeId& output = ode.recorded.outputs[index];
        output = (ode.recorded.graph.at(output) * conversion_factor(unit, recorded_units_[index])).id;
    }
}

CellResolver::Cells CellResolver::finish() {
    const auto refuse_unknown_names = [&] {
        for (const auto& [asker, error] : not_found_) {
            if (!found_.contains(asker)) std::rethrow_exception(error);
        }
    };
    refuse_unknown_names();
    recorded_units_.resize(recorded_.size());
    Cells cells;
    std::vector<ZoneCells> of_identity(identities_.size());
    for (const std::vector<int>& members : sort_into_kinds()) {
        for (int variant = 0; variant < std::ssize(members); ++variant)
            of_identity[members[variant]] = {static_cast<int>(cells.kinds.size()), variant};
        cells.kinds.push_back(make_spec(members));
    }
    for (const int identity : identity_of_zone_) cells.of_zone.push_back(of_identity[identity]);
    refuse_unknown_names();
    return cells;
}

bool CellVariant::is_uniform() const {
    const auto is_constant = [](const auto& entry) { return entry.second.is_uniform(); };
    return std::ranges::all_of(parameters, is_constant) && std::ranges::all_of(initial, is_constant);
}

std::vector<std::vector<double>> CellSpec::parameters_at(int variant, std::span<const Site> sites) const {
    std::vector cells(sites.size(), usual_parameters);
    for (const auto& [index, field] : variants[variant].parameters) {
        const std::vector<double> values = field.finite_at(sites);
        for (std::size_t at = 0; at < cells.size(); ++at) cells[at][index] = values[at];
    }
    return cells;
}

bool CellSpec::sets_initial_states() const {
    return std::ranges::any_of(variants, [](const CellVariant& variant) {
        return variant.initial.size() > variant.initial.count(CellInputs::voltage);
    });
}

}  // namespace tecido
