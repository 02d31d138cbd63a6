#include "model/model.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tecido {

namespace {

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

bool answers_to(const Variable& variable, std::string_view name) {
    return variable.name == name || last_part(variable.name) == name ||
           variable.labels.contains(std::string(name));
}

}  // namespace

bool Model::has(std::string_view name) const {
    return std::ranges::any_of(variables,
                               [&](const Variable& variable) { return answers_to(variable, name); });
}

int Model::find(std::string_view name, const Place& place) const {
    std::set<int> matches;
    for (int index = 0; index < std::ssize(variables); ++index) {
        const Variable& variable = variables[index];
        const int original = variable.copy_of.value_or(index);
        if (variable.name == name) return original;
        if (answers_to(variable, name)) matches.insert(original);
    }
    if (matches.size() == 1) return *matches.begin();

    std::vector<std::string> names;
    if (!matches.empty()) {
        for (const int match : matches) names.push_back(variables[match].name);
        throw InputError(place, "{} has several variables named \"{}\". Give one of {}.", source, name,
                         join(names));
    }
    const bool qualified = name.find('.') != std::string_view::npos;
    for (const Variable& variable : variables)
        names.emplace_back(qualified ? variable.name : last_part(variable.name));
    throw InputError(place, "{} has no variable \"{}\". {}", source, name,
                     suggestion(name, names, "Give its name as component.variable."));
}

std::vector<int> Model::named_by(int variable) const {
    const std::optional<NodeId> definition = variables[variable].definition;
    std::vector<int> named = definition ? inputs_of(graph, *definition) : std::vector<int>{};
    for (int& input : named) input = variable_of(input);
    return named;
}

bool Model::depends_on(int variable, const std::function<bool(const Variable&)>& test) const {
    std::set<int> seen = {variable};
    for (std::vector<int> pending = {variable}; !pending.empty();) {
        const int next = pending.back();
        pending.pop_back();
        if (test(variables[next])) return true;
        for (const int named : named_by(next)) {
            if (seen.insert(named).second) pending.push_back(named);
        }
    }
    return false;
}

bool Model::varies(int variable) const {
    return depends_on(variable, [&](const Variable& other) {
        return other.is_state() || !other.binding.empty() || (time && &other == &variables[*time]);
    });
}

}  // namespace tecido
