#include "app/prepare/cell_resolver.hpp"

#include <algorithm>

#include "app/case/section.hpp"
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
        throw InputError(place, "{} is a state. Set its starting value under model.initial.", target.name);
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

}  // namespace

const Model& CellResolver::model(const Named& source) {
    if (!models_.contains(source.name)) models_.emplace(source.name, load_model(source.name, source.place));
    return models_.at(source.name);
}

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

CellResolver::Choices CellResolver::choose_settings(const LayerStack& stack, const Model& model) {
    std::map<Choices::key_type, std::map<const Layer*, const VariableSetting*>> offers;
    for (const Layer* layer : stack.layers()) {
        for (const VariableSetting& setting : layer->model.variables) {
            const Place& place = setting.value.field.place();
            const bool is_dose = setting.kind == Kind::dose;
            const std::optional<int> variable = is_dose ? -1 : try_to_find(model, setting.variable, place);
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

int CellResolver::resolve(const LayerStack& stack) {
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
                            choose_settings(stack, chosen)};
    return known_.try_emplace(identity, known_.size()).first->second;
}

CellSpec CellResolver::make_spec(const Identity& identity) {
    const auto& [model, voltage, stimulus, choices] = identity;
    OdeOptions options{.voltage = voltage, .stimulus = stimulus, .has_membrane = has_membrane_};
    CellSpec spec;
    for (const auto& [key, setting] : choices) {
        const auto& [kind, variable, drug] = key;
        if (kind == Kind::initial || kind == Kind::dose) continue;
        options.adjustments.push_back(
            {variable, kind == Kind::value ? Adjustment::Kind::set : Adjustment::Kind::scale});
        if (kind == Kind::block) {
            const auto dose = choices.find({Kind::dose, -1, drug});
            spec.parameters.push_back(
                unblocked_share(*setting, dose == choices.end() ? nullptr : dose->second));
        } else {
            spec.parameters.push_back(
                in_unit(setting->value, kind == Kind::scale ? Unit{} : model->variables[variable].unit));
        }
    }
    for (const Named& named : recorded_)
        options.recorded.push_back(try_to_find(*model, named.name, named.place));
    spec.ode = make_ode(*model, options);

    for (int index = 0; index < spec.ode.inputs.parameters; ++index) {
        const int input = spec.ode.inputs.parameter(index);
        if (uses_input(spec.ode.rates, input) || uses_input(spec.ode.initial, input) ||
            uses_input(spec.ode.recorded, input))
            continue;
        throw InputError(spec.parameters[index].place(),
                         "{} would have no effect: no equation uses it, or it belongs to the model's own "
                         "stimulus, which is off. Remove this key.",
                         model->variables[options.adjustments[index].variable].name);
    }

    const std::vector<int>& states = spec.ode.state_variables;
    for (const auto& [key, setting] : choices) {
        const auto& [kind, variable, drug] = key;
        if (kind != Kind::initial) continue;
        const int state = static_cast<int>(std::ranges::find(states, variable) - states.begin());
        const bool plain = !setting->value.has_units && model->variables[variable].unit.is_dimensionless();
        spec.initial[state] =
            plain ? setting->value.field : in_unit(setting->value, state_unit(*model, spec.ode, state));
    }
    // Models that differ in a variable's unit are all recorded in the first one's.
    for (std::size_t index = 0; index < recorded_.size(); ++index) {
        const std::optional<int> variable = options.recorded[index];
        if (!variable) continue;
        const Unit unit =
            *variable == states[0] ? state_unit(*model, spec.ode, 0) : model->variables[*variable].unit;
        if (recorded_found_.insert(index).second) recorded_units_[index] = unit;
        if (!unit.converts_to(recorded_units_[index])) {
            throw InputError(
                recorded_[index].place,
                "\"{}\" is in {} in one model and in {} in another. Record each by its full name.",
                recorded_[index].name, format_unit(unit), format_unit(recorded_units_[index]));
        }
        NodeId& output = spec.ode.recorded.outputs[index];
        output = (spec.ode.recorded.graph.at(output) * conversion_factor(unit, recorded_units_[index])).id;
    }
    return spec;
}

std::vector<CellSpec> CellResolver::finish() {
    const auto refuse_unknown_names = [&] {
        for (const auto& [asker, error] : not_found_) {
            if (!found_.contains(asker)) std::rethrow_exception(error);
        }
    };
    refuse_unknown_names();
    std::vector<const Identity*> in_order(known_.size());
    for (const auto& [identity, index] : known_) in_order[index] = &identity;
    recorded_units_.resize(recorded_.size());
    std::vector<CellSpec> specs;
    specs.reserve(in_order.size());
    for (const Identity* identity : in_order) specs.push_back(make_spec(*identity));
    refuse_unknown_names();
    return specs;
}

}  // namespace tecido
