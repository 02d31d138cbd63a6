#include "model/load.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "base/job.hpp"
#include "base/log.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "model/mmt_statements.hpp"

namespace tecido {

namespace {

struct Builtin {
    std::string_view text;
    std::map<std::string, std::string> metadata;
    std::map<std::string, double> values;  ///< that replace parameters, or the initial values of states
};

/// Reads a list such as "endo = 0, epi = 1".
std::map<std::string, double> read_named_numbers(std::string_view list) {
    std::map<std::string, double> numbers;
    for (const std::string_view item : split(list, ',')) {
        const std::vector<std::string_view> sides = split(item, '=');
        numbers.emplace(trim(sides.front()), parse_number(sides.back()).value());
    }
    return numbers;
}

/// The header line `variants: endo = 0, epi = 1` gives NAME-endo and NAME-epi.
void add_variants(const std::string& name, const Builtin& builtin, std::map<std::string, Builtin>& into) {
    if (!builtin.metadata.contains("variants")) {
        into[name] = builtin;
        return;
    }
    for (const auto& [variant, value] : read_named_numbers(builtin.metadata.at("variants"))) {
        Builtin& added = into[fmt::format("{}-{}", name, variant)] = builtin;
        added.values[builtin.metadata.at("variant_parameter")] = value;
    }
}

/// The model with its `condition_values`, and with lines such as `condition_title` in place of its own.
Builtin under_condition(const Builtin& healthy) {
    constexpr std::string_view prefix = "condition_";
    Builtin changed = healthy;
    for (const auto& [key, text] : healthy.metadata) {
        if (key.starts_with(prefix)) changed.metadata[key.substr(prefix.size())] = text;
    }
    changed.values = read_named_numbers(changed.metadata.at("values"));
    return changed;
}

const std::map<std::string, Builtin>& builtins() {
    static const auto all = [] {
        std::map<std::string, Builtin> found;
        for (const EmbeddedFile& file : embedded_files()) {
            if (!file.path.starts_with("models/")) continue;
            const std::string stem = std::filesystem::path(file.path).stem();
            Builtin builtin{file.content};
            const std::string_view header = file.content.substr(0, file.content.find("\n["));
            for (const MmtStatement& statement : split_mmt_statements(header, stem)) {
                if (statement.has_text) builtin.metadata.emplace(statement.code, statement.text);
            }
            add_variants(stem, builtin, found);
            if (const auto condition = builtin.metadata.find("condition");
                condition != builtin.metadata.end())
                add_variants(fmt::format("{}-{}", stem, condition->second), under_condition(builtin), found);
        }
        return found;
    }();
    return all;
}

/// "ToR-ORd" becomes "torord".
std::string letters_and_digits(std::string_view name) {
    std::string plain = lower_case(name);
    std::erase_if(plain, [](unsigned char letter) { return std::isalnum(letter) == 0; });
    return plain;
}

/// The built-in models with the longest of the `known_as` names that `name` holds.
std::vector<std::string> builtins_known_as(std::string_view name) {
    const std::string wanted = letters_and_digits(name);
    std::map<std::size_t, std::set<std::string>> by_length;
    for (const auto& [own_name, builtin] : builtins()) {
        if (!builtin.metadata.contains("known_as")) continue;
        for (const std::string_view alias : split(builtin.metadata.at("known_as"), ',')) {
            const std::string plain = letters_and_digits(alias);
            if (wanted.find(plain) != std::string::npos) by_length[plain.size()].insert(own_name);
        }
    }
    if (by_length.empty()) return {};
    return {by_length.rbegin()->second.begin(), by_length.rbegin()->second.end()};
}

std::string suggest_builtins(const std::string& name) {
    const std::vector<std::string> known = builtins_known_as(name);
    return suggestion(name, builtin_model_names(),
                      known.empty() ? fmt::format("Built in: {}.", join(builtin_model_names()))
                                    : fmt::format("Did you mean \"{}\"?", join(known, "\" or \"")));
}

/// Other languages for cell models would otherwise be refused as a damaged .mmt file.
void refuse_other_language(std::string_view text, const std::string& file) {
    if (text.find("[[model]]") != std::string_view::npos) return;
    const auto holds_any = [&](std::string_view marks) {
        return std::ranges::any_of(split(marks, ' '), [&](std::string_view mark) {
            return text.find(mark) != std::string_view::npos;
        });
    };
    if (holds_any(".external( .nodal( .param( .lookup(") ||
        (file.ends_with(".model") && holds_any("diff_ Iion"))) {
        throw InputError(
            {file},
            "this is a model in openCARP's EasyML, which tecido does not read. Give the same model as "
            "CellML or .mmt, or choose a built-in one; \"tecido models\" lists them.");
    }
    if (holds_any("states(") && (file.ends_with(".ode") || holds_any("parameters( expressions("))) {
        throw InputError(
            {file},
            "this is a model in gotran's .ode language, which tecido does not read. Give the CellML file "
            "that it was made from, or convert it with \"gotranx ode2cellml\".");
    }
}

/// A text that imports no file is parsed only once, and its warnings are given again.
Model recall_model(std::string_view text, const std::string& file) {
    if (text.find("<import") != std::string_view::npos || text.find(":import") != std::string_view::npos)
        return parse_model(text, file);
    static Memo<std::pair<Model, std::vector<std::string>>> parsed(8);
    auto [model, warnings] = parsed.get(fmt::format("{}\n{}", file, text), [&] {
        Job listener(false, Job::current());
        const Job::Scope scope(&listener);
        Model own = parse_model(text, file);
        return std::pair(std::move(own), listener.warnings());
    });
    for (const std::string& warning : warnings) warn(warning);
    return std::move(model);
}

}  // namespace

const std::vector<std::string>& builtin_model_names() {
    static const auto names = [] {
        std::vector<std::string> list;
        for (const auto& entry : builtins()) list.push_back(entry.first);
        return list;
    }();
    return names;
}

bool is_builtin_model(const std::string& source) { return builtins().contains(source); }

Model parse_model(std::string_view text, const std::string& file) {
    if (trim(text).starts_with('<')) {
        const bool is_sbml = text.find("http://www.sbml.org/sbml/level") < text.find("<model");
        return is_sbml ? read_sbml(text, file) : read_cellml(text, file);
    }
    refuse_other_language(text, file);
    return read_mmt(text, file);
}

Model load_model(const std::string& source, const Place& named_at) {
    if (is_builtin_model(source)) {
        const Builtin& builtin = builtins().at(source);
        Model model = recall_model(builtin.text, source);
        model.metadata = builtin.metadata;
        for (const auto& [name, value] : builtin.values) {
            Variable& variable = model.variables[model.find(name, named_at)];
            (variable.is_state() ? variable.initial : variable.definition) = model.graph.constant(value).id;
        }
        return model;
    }
    const std::filesystem::path path = source;
    if (!path.has_extension() && !input_exists(path)) {
        const std::string name = path.filename();
        throw InputError(named_at, "\"{}\" is neither a file nor a built-in model. {}", name,
                         suggest_builtins(name));
    }
    return recall_model(read_text_file(path, named_at), source);
}

void set_time_unit(Model& model, const Unit& unit, const Place& place) {
    if (!model.time) {
        model.time = static_cast<int>(model.variables.size());
        model.variables.push_back({.name = "model.time_unit", .file = model.source});
    }
    Unit& own = model.variables[*model.time].unit;
    if (own.is_dimensionless()) own = unit;
    if (own.converts_to(unit) && std::abs(conversion_factor(own, unit) - 1) < 1e-9) return;
    throw InputError(place, "the time of {} is already in {}. Remove this key, or correct the other unit.",
                     model.source, format_unit(own));
}

}  // namespace tecido
