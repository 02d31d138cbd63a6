#include "physics/cardiac/cardiac_case.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/log.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "run/storage/output_folder.hpp"

namespace tecido {

namespace {

/// The keys of `[tissue]` or `[network]`, and of the same table in a region.
struct TissueKeys : Section {
    using Kind = Anatomy::Kind;
    TissueKeys(Setting& table, const CaseScope& scope)
        : Section(table),
          kind(scope.anatomy.kind),
          is_bidomain(scope.is_bidomain),
          is_eikonal(scope.is_eikonal) {
        refuse_other_keys();
    }
    Kind kind;
    bool is_bidomain;
    bool is_eikonal;
    bool is_continuum = kind != Kind::network && kind != Kind::myocytes;
    TECIDO_KEYS_IF(kind == Kind::network, *this, conductance, cell_capacitance);
    TECIDO_KEYS_IF(kind == Kind::myocytes, *this, cytoplasm, plicate, interplicate, combined_plicate);
    TECIDO_KEYS_IF(is_continuum&& is_bidomain, *this, intracellular, extracellular);
    TECIDO_KEYS_IF(is_continuum && !is_bidomain, *this, conductivity, velocity);
    TECIDO_KEYS_IF(is_continuum, *this, fibre, sheet);
    TECIDO_KEYS_IF(is_eikonal, *this, apd);
    TECIDO_KEYS_IF(kind != Kind::network, *this, surface_to_volume, capacitance);
    TECIDO_KEYS_IF(kind == Kind::mesh, *this, thickness, cross_section);
};

/// The tags of the elements that conduct, by their dimension.
std::array<std::set<int>, 4> conducting_tags(const TissueMesh& tissue) {
    std::array<std::set<int>, 4> tags;
    for (int element = 0; element < tissue.mesh().elements(); ++element) {
        if (conducts(tissue.roles()[element]))
            tags[dimension_of(tissue.mesh().shapes[element])].insert(tissue.mesh().tags[element]);
    }
    return tags;
}

/// Beside solids, surfaces are more often a mesher's caps than tissue.
void warn_of_loose_surfaces(const Anatomy& anatomy) {
    const std::array<std::set<int>, 4> tags = conducting_tags(*anatomy.mesh);
    if (tags[2].empty() || tags[3].empty()) return;
    warn(
        fmt::format("{}: some surfaces, such as those with tag {}, are no faces of the solids, so they "
                    "conduct as tissue 1 mm thick. "
                    "Give tissue.thickness, or leave them out with geometry.tags.",
                    anatomy.size_place.text(), *tags[2].begin()));
}

void default_to_column(const Key& key, const Anatomy& anatomy, std::string_view column,
                       std::string_view example) {
    for (const DataArray* array : arrays_of(anatomy)) {
        if (array->name != key.name() && array->name != column) continue;
        if (!array->unit && !key) {
            throw InputError(anatomy.size_place,
                             "the column \"{0}\" has no unit. Give one in its heading, as in \"{0} [{1}]\".",
                             array->name, example);
        }
        if (key.get(array->name).text.find(array->name) == std::string::npos)
            warn(fmt::format("{}: this takes the place of the table's column \"{}\".", key->place.text(),
                             array->name));
    }
    key.required(fmt::format("\"100 {}\"", example));
}

void default_tissue_directions(const TissueKeys& keys, const Anatomy& anatomy,
                               const std::vector<Layer>& regions) {
    std::size_t values = 1;
    for (const Key& key : {keys.intracellular, keys.extracellular, keys.conductivity}) {
        if (!keys.takes(key.name())) continue;
        const Setting& given = keys.velocity ? *keys.velocity : key.required(R"(["0.17 S/m", "0.02 S/m"])");
        values = std::max(values, as_list(given, 1, 3).size());
        for (const Layer& region : regions) {
            if (region.tissue.contains(key.name()))
                values = std::max(values, region.tissue.at(key.name()).size());
        }
    }
    default_directions(keys.fibre, keys.sheet, values, anatomy);
}

/// `unused` is a key of the region that a bath must not have.
std::vector<Field> read_bath(const Setting& bath, const Key& unused, const CaseScope& scope) {
    if (!scope.is_bidomain)
        throw InputError(bath.place,
                         "this physics has no bath. Set physics = \"bidomain\", or take the region away with "
                         "scar = true.");
    if (bath.kind == Setting::Kind::boolean && !as_flag(bath)) return {};
    unused.refuse_if_given("a bath has no cells and no tissue, so this would not be used. Remove it.");
    return {in_unit(as_field(bath, scope.fields), parse_unit("S/m"))};
}

/// The units are those of Material.
TissueSettings read_tissue(const TissueKeys& keys, const CaseScope& scope) {
    TissueSettings tissue;
    const auto read = [&](const Key& key, std::string_view unit, std::size_t most_values = 1) {
        if (!key) return;
        for (const Setting& item : as_list(*key, 1, most_values))
            tissue[key.name()].push_back(in_unit(as_field(item, scope.fields), parse_unit(unit)));
    };
    const auto check_conducts = [&](const Key& key, int dimension) {
        if (!key || !conducting_tags(*scope.anatomy.mesh)[dimension].empty()) return;
        throw InputError(key->place, "the mesh has no {} that conduct, so this would not be used. Remove it.",
                         dimension == 2 ? "surfaces" : "lines");
    };
    read(keys.apd, "ms");
    read(keys.capacitance, "uF/mm^2");
    read(keys.cell_capacitance, "uF");
    for (const Key& key : {keys.conductance, keys.plicate, keys.interplicate, keys.combined_plicate})
        read(key, "mS");
    for (const Key& key : {keys.conductivity, keys.extracellular, keys.intracellular}) read(key, "S/m", 3);
    read(keys.cytoplasm, "S/m");
    for (const Key& key : {keys.fibre, keys.sheet}) {
        if (!key) continue;
        tissue[key.name()] = read_direction(*key, scope);
    }
    read(keys.surface_to_volume, "1/mm");
    check_conducts(keys.cross_section, 1);
    read(keys.cross_section, "mm^2");
    check_conducts(keys.thickness, 2);
    read(keys.thickness, "mm");
    if (keys.conductivity)
        keys.velocity.refuse_if_given("it takes the place of the conductivity. Remove one of them.");
    // The conductivities have the right number, and are tuned once the cells are known.
    if (keys.velocity)
        tissue[keys.conductivity.name()] = tissue[keys.velocity.name()] = read_velocities(*keys.velocity);
    return tissue;
}

}  // namespace

std::vector<Field> read_velocities(const Setting& setting) {
    std::vector<Field> velocities;
    for (const Setting& item : as_list(setting, 1, 3)) {
        const double m_per_s = as_positive(item, "m/s");
        if (m_per_s < 1e-3 || m_per_s > 30)
            throw InputError(item.place, "{:.3g} m/s is beyond any tissue. Give 0.001 to 30 m/s.", m_per_s);
        velocities.emplace_back(m_per_s, item.place);
    }
    return velocities;
}

TissueSettings read_whole_tissue(const CardiacRoot& root, const CaseScope& scope,
                                 const std::vector<Layer>& regions) {
    const Anatomy& anatomy = scope.anatomy;
    const bool is_network = anatomy.kind == Anatomy::Kind::network;
    if (scope.is_bidomain && (is_network || anatomy.myocytes))
        throw InputError(
            root.physics->place,
            "networks and myocytes have no extracellular space. Use \"monodomain\", or a box or a mesh.");
    const Key& table = is_network ? root.network : root.tissue;
    if (const Key& other = is_network ? root.tissue : root.network)
        throw InputError(other->place, "this geometry does not use it. Give [{}] instead, with {}.",
                         table.name(), is_network ? "conductance and cell_capacitance" : "its conductivity");
    const TissueKeys keys(table.get_table(), scope);
    if (is_network) {
        default_to_column(keys.conductance, anatomy, "conductance", "nS");
        default_to_column(keys.cell_capacitance, anatomy, "capacitance", "pF");
    } else {
        keys.surface_to_volume.get("1400 1/cm");
        keys.capacitance.get("1 uF/cm^2");
    }
    if (anatomy.kind == Anatomy::Kind::myocytes) {
        keys.cytoplasm.get("0.4 uS/um");
        keys.plicate.get("0.5 uS");
        keys.interplicate.get("0.33 uS");
        keys.combined_plicate.get("0.062 uS");
    } else if (!is_network) {
        default_tissue_directions(keys, anatomy, regions);
        if (anatomy.mesh && !keys.thickness) warn_of_loose_surfaces(anatomy);
    }
    TissueSettings tissue = read_tissue(keys, scope);
    if (anatomy.kind == Anatomy::Kind::mesh)
        tissue["strand_section"] = {anatomy.file_spacing_mm * anatomy.file_spacing_mm};
    return tissue;
}

void keep_earlier_scars(const CardiacRoot& root, const CaseFile& source) {
    const std::optional<std::filesystem::path>& folder =
        source.resumed_folder ? source.resumed_folder : source.sibling_folder;
    std::error_code ignored;
    if (!folder || !std::filesystem::exists(*folder / saved_case_name, ignored)) return;
    Setting earlier = parse_settings(read_bytes(*folder / saved_case_name), *folder / saved_case_name);
    if (earlier.members["physics"].text != "bidomain") return;
    const auto is_scar = [](Setting& region) {
        const Key scar(region, "scar");
        return scar ? scar->number != 0 : Key(region, "fibrosis") && !Key(region, "bath");
    };
    for (auto& [name, region] : root.region.members()) {
        // Results that lack the key are of scar that insulates.
        if (Setting& saved = earlier.members["region"].members[name]; is_scar(saved) && is_scar(region))
            Key(region, "insulating").get_flag(Key(saved, "insulating").get_flag(true).number != 0);
    }
}

Layer read_overrides(RegionKeys& region, const CaseScope& scope) {
    const bool is_network = scope.anatomy.kind == Anatomy::Kind::network;
    TECIDO_SOME_KEYS(region, bath, model);
    TECIDO_KEYS_IF(scope.is_bidomain, region, insulating);
    TECIDO_KEYS_IF(is_network, region, network);
    TECIDO_KEYS_IF(!is_network, region, tissue);
    const Key& table = is_network ? network : tissue;
    Setting empty;
    const TissueKeys tissue_keys(empty, scope);
    const ModelKeys model_keys(empty);
    for (const auto& [name, member] : region.members()) {
        if (!tissue_keys.takes(name) && !model_keys.takes(name)) continue;
        throw InputError(member.place, "there is no such key. Did you mean \"{}.{}\"?",
                         (model_keys.takes(name) ? model : table).name(), name);
    }
    Layer layer;
    if (model) layer.model = read_model(*model, scope.fields, scope.folder);
    if (table) layer.tissue = read_tissue({*table, scope}, scope);
    if (bath) layer.tissue[bath.name()] = read_bath(*bath, model ? model : tissue, scope);
    return layer;
}

}  // namespace tecido
