#include <algorithm>

#include "base/text.hpp"
#include "case/case_sections.hpp"
#include "model/load.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

void read_variables(const std::map<std::string, Setting>& members, const std::string& prefix,
                    VariableSetting::Kind kind, FieldReader& fields, std::vector<VariableSetting>& into) {
    for (const auto& [name, member] : members) {
        if (member.kind == Setting::Kind::table) {
            read_variables(member.members, prefix + name + ".", kind, fields, into);
        } else {
            into.push_back({kind, prefix + name, as_field(member, fields)});
        }
    }
}

void read_blocks(Setting& table, const std::string& variable, const std::string& drug,
                 std::vector<VariableSetting>& into) {
    const auto is_table = [](const auto& member) { return member.second.kind == Setting::Kind::table; };
    if (variable.empty() || (!table.members.empty() && std::ranges::all_of(table.members, is_table))) {
        for (auto& [name, member] : Section(table).members()) {
            read_blocks(member, variable.empty() ? name : fmt::format("{}.{}", variable, name), drug, into);
        }
        return;
    }
    TECIDO_KEYS(table, ic50, hill);
    const double ic50_mM = as_positive(ic50.required(R"("5 nM")"), "mM");
    const double exponent = as_positive(hill.get(1), "1");
    into.push_back({VariableSetting::Kind::block, variable, {{ic50_mM, table.place}}, drug, exponent});
}

/// A unit such as "s", or a time such as "12.9 ms".
Unit read_time_unit(const Setting& setting) {
    const std::string& text = as_text(setting);
    const Unit ms = parse_unit("ms");
    if (looks_like_quantity(text) || parse_number(text)) return ms.scaled(as_positive(setting, "ms"));
    const Unit unit = parse_unit(text, setting.place);
    if (unit.converts_to(ms)) return unit;
    throw InputError(setting.place, R"("{}" is not a time. Give one such as "s" or "12.9 ms".)", text);
}

}  // namespace

ModelSettings read_model(const ModelKeys& keys, FieldReader& fields, const fs::path& folder) {
    using Kind = VariableSetting::Kind;
    ModelSettings model;
    if (keys.source) {
        model.source = {as_text(*keys.source), keys.source->place};
        if (!is_builtin_model(keys.source->text))
            model.source->name = read_path(*keys.source, folder).string();
    }
    if (keys.time_unit) {
        if (!keys.source)
            throw InputError(keys.time_unit->place,
                             "it belongs to a model's file. Set it beside model.source.");
        model.time_unit = {read_time_unit(*keys.time_unit), keys.time_unit->place};
    }
    if (keys.voltage) model.voltage = {as_text(*keys.voltage), keys.voltage->place};
    if (keys.stimulus) model.stimulus = {as_text(*keys.stimulus), keys.stimulus->place};
    if (keys.electroporation && as_flag(*keys.electroporation))
        model.electroporation = keys.electroporation->place;
    if (keys.hold) {
        model.held.emplace();
        for (const Setting& name : as_list(*keys.hold, 0, 2000))
            model.held->push_back({as_text(name), name.place});
    }
    read_variables(keys.parameters.members(), "", Kind::value, fields, model.variables);
    read_variables(keys.scale.members(), "", Kind::scale, fields, model.variables);
    read_variables(keys.initial.members(), "", Kind::initial, fields, model.variables);
    for (auto& [name, table] : keys.drug.members()) {
        TECIDO_KEYS(table, concentration, block);
        if (concentration)
            model.variables.push_back({Kind::dose, "", as_field(*concentration, fields), name});
        if (block) read_blocks(*block, "", name, model.variables);
    }
    return model;
}

ModelSettings read_whole_model(const Key& model, FieldReader& fields, const fs::path& folder) {
    const ModelKeys keys(model.get_table());
    keys.source.required(R"("tentusscher2006-epi")");
    return read_model(keys, fields, folder);
}

}  // namespace tecido
