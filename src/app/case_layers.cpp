#include "app/case_layers.hpp"

#include <algorithm>

#include "app/case_sections.hpp"
#include "model/load.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view model_keys = "source voltage stimulus parameters scale initial drug";
constexpr std::string_view tissue_keys = "conductivity fibre sheet surface_to_volume capacitance";

void read_variables(const Setting& table, const std::string& prefix, VariableSetting::Kind kind,
                    FieldReader& fields, std::vector<VariableSetting>& into) {
    for (const auto& [name, member] : table.members) {
        if (member.kind == Setting::Kind::table) {
            read_variables(member, prefix + name + ".", kind, fields, into);
        } else {
            into.push_back({kind, prefix + name, as_field(member, fields)});
        }
    }
}

void read_blocks(Setting& table, const std::string& variable, const std::string& drug,
                 std::vector<VariableSetting>& into) {
    const auto is_table = [](const auto& member) { return member.second.kind == Setting::Kind::table; };
    if (variable.empty() || (!table.members.empty() && std::ranges::all_of(table.members, is_table))) {
        for (auto& [name, member] : Section(table, "").members()) {
            read_blocks(member, variable.empty() ? name : fmt::format("{}.{}", variable, name), drug, into);
        }
        return;
    }
    Section block(table, "ic50 hill");
    const double ic50_mM = as_positive(block.required("ic50", R"("5 nM")"), "mM");
    const double hill = as_positive(block.get("hill", Setting::of(1)), "1");
    into.push_back({VariableSetting::Kind::block, variable, {{ic50_mM, table.place}}, drug, hill});
}

ModelSettings read_model(const Section& section, FieldReader& fields, const fs::path& folder) {
    ModelSettings model;
    if (Setting* source = section.find("source")) {
        model.source = {as_text(*source), source->place};
        if (!is_builtin_model(source->text)) model.source->name = read_path(*source, folder).string();
    }
    if (const Setting* voltage = section.find("voltage")) model.voltage = {as_text(*voltage), voltage->place};
    if (const Setting* stimulus = section.find("stimulus"))
        model.stimulus = {as_text(*stimulus), stimulus->place};
    for (const auto& [key, kind] : variable_tables) {
        if (Setting* table = section.find(key)) {
            const Section checked(*table, "");
            read_variables(*table, "", kind, fields, model.variables);
        }
    }
    if (Setting* drugs = section.find("drug")) {
        for (auto& [name, table] : Section(*drugs, "").members()) {
            const Section drug(table, "concentration block");
            if (const Setting* dose = drug.find("concentration"))
                model.variables.push_back({VariableSetting::Kind::dose, "", as_field(*dose, fields), name});
            if (Setting* blocks = drug.find("block")) read_blocks(*blocks, "", name, model.variables);
        }
    }
    return model;
}

/// A direction has no unit, but its components may share one, as in ["-y", "x", 0].
std::vector<Field> read_direction(const Setting& setting, FieldReader& fields) {
    std::vector<Field> components;
    std::optional<Unit> unit;
    for (const Setting& item : as_list(setting, 2, 3)) {
        const DimensionedField component = as_field(item, fields);
        if (component.field.is_uniform() && component.field.at(Point{}) == 0) {
            components.push_back(component.field);
            continue;
        }
        if (!unit) unit = component.unit;
        if (!component.unit.converts_to(*unit)) {
            throw InputError(setting.place,
                             "one component is {} and another {}. Divide by a unit, as in y / 1 [mm].",
                             describe_dimension(*unit), describe_dimension(component.unit));
        }
        components.push_back(in_unit(component, *unit));
    }
    components.resize(3);
    return components;
}

TissueSettings read_tissue(const Section& section, FieldReader& fields) {
    TissueSettings tissue;
    for (const auto& [key, setting] : section.members()) {
        if (key == "fibre" || key == "sheet") {
            tissue[key] = read_direction(setting, fields);
            continue;
        }
        const bool is_conductivity = key == "conductivity";
        const Unit unit = parse_unit(is_conductivity ? "S/m" : key == "capacitance" ? "uF/mm^2" : "1/mm");
        for (const Setting& item : as_list(setting, 1, is_conductivity ? 3 : 1))
            tissue[key].push_back(in_unit(as_field(item, fields), unit));
    }
    return tissue;
}

}  // namespace

ModelSettings read_whole_model(Section& root, FieldReader& fields, const fs::path& folder) {
    const Section model = root.section("model", model_keys);
    static_cast<void>(model.required("source", R"("tentusscher2006-epi")"));
    return read_model(model, fields, folder);
}

Layer read_whole_tissue(Section& root, FieldReader& fields, const fs::path& folder) {
    ModelSettings model = read_whole_model(root, fields, folder);
    Section tissue = root.section("tissue", tissue_keys);
    static_cast<void>(tissue.required("conductivity", R"(["0.17 S/m", "0.02 S/m"])"));
    tissue.get("surface_to_volume", Setting::of("1400 1/cm"));
    tissue.get("capacitance", Setting::of("1 uF/cm^2"));
    if (as_list(*tissue.find("conductivity"), 1, 3).size() > 1) {
        tissue.get("fibre", Setting::of({Setting::of(1), Setting::of(0.0), Setting::of(0.0)}));
    }
    return {.model = std::move(model), .tissue = read_tissue(tissue, fields)};
}

Layer read_region(const std::string& name, Setting& table, FieldReader& fields, const fs::path& folder) {
    for (const auto& [key, member] : table.members) {
        for (const auto& [group, keys] : {std::pair{"tissue", tissue_keys}, {"model", model_keys}}) {
            if (fmt::format(" {} ", keys).find(" " + key + " ") == std::string::npos) continue;
            throw InputError(member.place, "there is no such key. Did you mean \"{}.{}\"?", group, key);
        }
    }
    Section section(table, "where priority model tissue");
    Layer layer{.name = name,
                .where = as_condition(section.required("where", R"("x < 1 [mm]")"), fields),
                .priority = as_integer(section.get("priority", Setting::of(0.0)), -1'000'000, 1'000'000)};
    if (Setting* model = section.find("model"))
        layer.model = read_model({*model, model_keys}, fields, folder);
    if (Setting* tissue = section.find("tissue")) layer.tissue = read_tissue({*tissue, tissue_keys}, fields);
    return layer;
}

}  // namespace tecido
