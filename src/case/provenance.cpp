#include "case/provenance.hpp"

#include <algorithm>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "case/section.hpp"
#include "formats/file_record.hpp"
#include "model/added_states.hpp"
#include "model/load.hpp"
#include "model/ode.hpp"

namespace tecido {

namespace {

/// Whether a key's value is a name or a choice, which may happen to be defined too.
bool holds_a_name(const std::vector<std::string>& path) {
    constexpr std::string_view keys =
        "physics type file run nodes edges faces table unit length_unit array tag_array columns pattern "
        "after record extra_maps bullseye formats vtk step purkinje";
    if (path[0] == "model") return path.size() == 2;
    // These tables' keys are the user's own words.
    if (path[0] == "species" || (path[0] == "population" && path.size() > 2) || path[0] == "ecg")
        return false;
    return std::ranges::count(split(keys, ' '), path.back()) > 0;
}

class DefinitionWriter {
public:
    explicit DefinitionWriter(Setting definitions) : definitions_(std::move(definitions)) {
        for (const auto& entry : definitions_.members) meaning_of(entry.first, 0);
    }

    /// `path` leads to the setting from the root, or from its region or its tree.
    void write_into(Setting& setting, std::vector<std::string> path = {}) {
        if (path.size() == 2 && (path[0] == "region" || path[0] == "purkinje")) path.clear();
        for (Setting& item : setting.items) write_into(item, path);
        for (auto& [key, member] : setting.members) {
            path.push_back(key);
            if (!member.members.empty() || !holds_a_name(path)) write_into(member, path);
            path.pop_back();
        }
        if (setting.kind != Setting::Kind::text || looks_like_quantity(setting.text)) return;
        try {
            Syntax syntax = parse_expression(setting.text, {}, Grammar::case_file);
            if (substitute(syntax, 0)) setting.text = format_expression(syntax);
        } catch (const InputError&) {
            return;  // no expression
        }
    }

private:
    bool substitute(Syntax& syntax, int depth) {
        if (syntax.kind == Syntax::Kind::name && definitions_.members.contains(syntax.name)) {
            syntax = meaning_of(syntax.name, depth + 1);
            return true;
        }
        bool has_changed = false;
        for (Syntax& argument : syntax.arguments) has_changed |= substitute(argument, depth + 1);
        return has_changed;
    }

    const Syntax& meaning_of(const std::string& name, int depth) {
        constexpr int deepest = 2000;
        constexpr std::size_t longest_bytes = 2000;
        if (const auto known = meanings_.find(name); known != meanings_.end()) return known->second;
        const Setting& given = definitions_.members.at(name);
        if (depth > deepest) throw InputError(given.place, "definitions nest too deeply. Flatten them.");
        Syntax syntax = given.kind == Setting::Kind::number
                            ? Syntax{.number = given.number}
                            : parse_expression(given.text, given.place, Grammar::case_file);
        substitute(syntax, depth);
        // Written out in full, definitions that each use the last one twice would fill any memory.
        if (const std::string text = format_expression(syntax); text.size() > longest_bytes) {
            Syntax call{Syntax::Kind::call, fmt::format("{}_{:08x}", name, checksum_of(text))};
            for (const std::string& used : names_in(syntax))
                call.arguments.push_back({Syntax::Kind::name, used});
            syntax = std::move(call);
        }
        return meanings_[name] = std::move(syntax);
    }

    Setting definitions_;
    std::map<std::string, Syntax> meanings_;
};

/// The variables that some states' rates, or their initial values, depend on.
std::set<int> find_needed(const Model& model, std::optional<NodeId> Variable::* formula) {
    std::vector<int> pending;
    for (const Variable& state : model.variables) {
        if (!state.is_state() || !(state.*formula)) continue;
        std::ranges::transform(inputs_of(model.graph, *(state.*formula)), std::back_inserter(pending),
                               Model::variable_of);
    }
    std::set<int> needed;
    while (!pending.empty()) {
        const int next = pending.back();
        pending.pop_back();
        if (needed.insert(next).second) std::ranges::copy(model.named_by(next), std::back_inserter(pending));
    }
    return needed;
}

void note_initial_parameters(const Model& model, std::span<const Layer* const> layers, Provenance& into) {
    std::set<int> initial_only = find_needed(model, &Variable::initial);
    if (initial_only.empty()) return;
    for (const int variable : find_needed(model, &Variable::definition)) initial_only.erase(variable);
    std::set<std::string> drugs;
    for (const Layer* layer : layers) {
        for (const VariableSetting& setting : layer->model.variables) {
            const Place& place = setting.value.field.place();
            if (model.has(setting.variable) && initial_only.contains(model.find(setting.variable, place))) {
                into.initial_parameter_keys.insert(place.key);
                if (!setting.drug.empty()) drugs.insert(setting.drug);
            }
        }
    }
    for (const Layer* layer : layers) {
        for (const VariableSetting& setting : layer->model.variables) {
            if (setting.kind == VariableSetting::Kind::dose && drugs.contains(setting.drug))
                into.initial_parameter_keys.insert(setting.value.field.place().key);
        }
    }
}

std::map<std::string, std::string> list_states(const Model& model) {
    std::map<std::string, std::string> states;
    for (int variable = 0; variable < std::ssize(model.variables); ++variable) {
        if (model.variables[variable].is_state())
            states[model.variables[variable].name] =
                fmt::format("{}", constant_value(model, variable).value_or(0));
    }
    return states;
}

/// An entry of `[data]` reads its files on behalf of several of its keys.
std::string key_of_path(const std::string& asker, const Setting& settings) {
    const std::vector<std::string_view> parts = split(asker, '.');
    if (parts[0] != "data") return asker;
    const Setting& entry = settings.members.at("data").members.at(std::string(parts.at(1)));
    return fmt::format("data.{}.{}", parts[1], entry.members.contains("run") ? "run" : "file");
}

}  // namespace

std::map<std::string, std::string> Provenance::checksums() const {
    std::map<std::string, std::string> sums;
    for (const InputRecord& file : files.value_or(std::vector<InputRecord>())) {
        // These change when another run is repeated, though its fields do not.
        if (file.path.filename() == "summary.json" || file.path.filename() == record_name) continue;
        std::string& sum = sums[file.key];
        sum += fmt::format("{}{:08x}", sum.empty() ? "" : "+", file.checksum);
    }
    return sums;
}

Setting write_out_definitions(Setting settings) {
    auto definitions = settings.members.extract("define");
    if (!definitions) return settings;
    DefinitionWriter(definitions.mapped()).write_into(settings);
    settings.members.insert(std::move(definitions));
    return settings;
}

void record_inputs(CaseFile& source, InputLog& log, const Layer& whole, std::span<const Layer> regions,
                   std::map<std::string, double> first_starts_ms) {
    const auto inputs = std::make_shared<Provenance>(
        Provenance{std::string(version()), write_out_definitions(source.settings)});
    for (InputRecord& file : log.files) file.key = key_of_path(file.key, source.settings);
    // A file of `[data]` may be read once more, when it has turned out to be a place.
    std::set<std::pair<std::string, std::filesystem::path>> seen;
    std::erase_if(log.files, [&](const InputRecord& file) {
        return file.key.starts_with("data.") && file.key.ends_with(".file") &&
               !seen.emplace(file.key, file.path).second;
    });
    std::vector<const Layer*> layers = {&whole};
    for (const Layer& region : regions) layers.push_back(&region);
    std::map<std::string, std::vector<InputRecord>> files_of_models;
    for (const Layer* layer : layers) {
        if (layer->model.electroporation && layer != &whole)
            throw InputError(*layer->model.electroporation,
                             "it holds for all cells or none. Move it to [model].");
        if (!layer->model.source) continue;
        const auto& [name, place] = *layer->model.source;
        const std::string key = layer->name.empty() ? "model.source" : place.key;
        if (!source.models.contains(name)) {
            const InputLog own;
            const Model& model = *(source.models[name] = std::make_shared<Model>(load_model(name, place)));
            files_of_models[name] = own.files;
            note_initial_parameters(model, layers, *inputs);
        }
        if (const auto& unit = layer->model.time_unit) {
            const auto timed = std::make_shared<Model>(*source.models[name]);
            set_time_unit(*timed, unit->first, unit->second);
            source.models[name] = timed;
        }
        for (const InputRecord& file : files_of_models[name]) log.files.emplace_back(file).key = key;
        if (!is_builtin_model(name)) inputs->model_states[key] = list_states(*source.models[name]);
    }
    for (auto& [name, model] : source.models) {
        if (!whole.model.electroporation || model->has(pores_name)) continue;
        const auto porous = std::make_shared<Model>(*model);
        add_electroporation(*porous);
        model = porous;
    }
    inputs->first_starts_ms = std::move(first_starts_ms);
    inputs->files = log.files;
    source.inputs = inputs;
}

}  // namespace tecido
