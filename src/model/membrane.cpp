#include "model/membrane.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tecido {

namespace {

/// "membrane.I_Stim" becomes "istim".
std::string plain_name(const Variable& variable) {
    std::string name = lower_case(variable.name.substr(variable.name.rfind('.') + 1));
    std::erase(name, '_');
    return name;
}

bool has_name_among(const Variable& variable, std::string_view names) {
    const std::vector<std::string_view> list = split(names, ' ');
    return std::ranges::find(list, plain_name(variable)) != list.end();
}

std::vector<int> variables_where(const Model& model, const std::function<bool(const Variable&)>& test) {
    std::vector<int> found;
    for (int index = 0; index < std::ssize(model.variables); ++index) {
        if (!model.variables[index].copy_of && test(model.variables[index])) found.push_back(index);
    }
    return found;
}

}  // namespace

int find_voltage(const Model& model) {
    const Unit volt = parse_unit("V");
    const auto is_named = [](const Variable& v) {
        return v.is_state() && has_name_among(v, "v vm vmem em voltage");
    };
    const auto is_in_volts = [&](const Variable& v) { return v.is_state() && v.unit.converts_to(volt); };
    const std::vector<std::function<bool(const Variable&)>> clues = {
        [](const Variable& v) {
            return v.labels.contains("membrane_voltage") || v.labels.contains("membrane_potential");
        },
        [&](const Variable& v) { return is_named(v) && is_in_volts(v); },
        is_in_volts,
        is_named,
    };
    for (const auto& clue : clues) {
        const std::vector<int> found = variables_where(model, clue);
        if (found.size() == 1) return found[0];
        if (found.size() > 1) break;
    }
    std::vector<std::string> states;
    for (const int index : variables_where(model, &Variable::is_state))
        states.push_back(model.variables[index].name);
    if (states.empty())
        throw InputError({model.source}, "the model has no differential equation. Check the path.");
    throw InputError({model.source},
                     "cannot tell which state is the membrane voltage. Set model.voltage to one of {}.",
                     join(states));
}

std::vector<int> find_own_stimulus(const Model& model) {
    std::vector<int> labelled = variables_where(model, [](const Variable& v) {
        return !v.is_state() &&
               (v.labels.contains("membrane_stimulus_current") || v.labels.contains("stimulus_current"));
    });
    if (!labelled.empty()) return labelled;
    // A model with a pace input says by that what its stimulus is.
    if (!variables_where(model, [](const Variable& v) { return v.binding == "pace"; }).empty()) return {};

    std::vector<int> named = variables_where(model, [](const Variable& v) {
        return !v.is_state() &&
               has_name_among(v, "istim ist stim stimulus istimulus jstim istimc iapp iext ipulse");
    });
    // Pacemaker models call their sustained inward current i_st; unlike a stimulus, it depends on the states.
    std::erase_if(named, [&](int variable) { return model.depends_on(variable, &Variable::is_state); });
    return named;
}

}  // namespace tecido
