#include "physics/potential/potential_case.hpp"

#include <algorithm>

#include "case/anatomy/anatomy_fields.hpp"
#include "case/case_sections.hpp"
#include "case/provenance.hpp"
#include "geometry/cloud/cloud_generator.hpp"

namespace tecido {

namespace {

constexpr double vacuum_F_per_m = 8.8541878188e-12;

bool has_conductivity(const Setting& table) {
    const auto material = table.members.find("material");
    return material != table.members.end() && material->second.members.contains("conductivity");
}

/// A quantity of current or of charge, over a power of the metre.
Unit flow_unit(const PotentialCase& source, int metres) {
    return parse_unit(fmt::format("{}{}", source.is_conductor ? "A" : "C",
                                  metres == 0 ? "" : fmt::format("/m^{}", metres)));
}

TissueSettings read_material(const Key& table, FieldReader& fields, const PotentialCase& problem) {
    if (!table) return {};
    TECIDO_KEYS(*table, conductivity, permittivity, relative_permittivity, source);
    TissueSettings material;
    const auto take = [&](const Key& key, const char* unit, double factor) {
        if (!key) return;
        if (material.contains("coefficient") || (problem.is_conductor && &key != &conductivity))
            throw InputError(key->place,
                             "a case has conductivities or permittivities, and a material has one value. "
                             "Remove this one.");
        material["coefficient"] = {in_unit(as_field(*key, fields), parse_unit(unit)).scaled(factor)};
    };
    take(conductivity, "S/m", 1);
    take(permittivity, "F/m", 1);
    take(relative_permittivity, "1", vacuum_F_per_m);
    if (source) material["source"] = {in_unit(as_field(*source, fields), flow_unit(problem, 3))};
    return material;
}

void read_materials(const SpatialRoot& root, const Key& whole_material, const CaseScope& scope,
                    PotentialCase& into) {
    const auto conducts = [](const auto& region) { return has_conductivity(region.second); };
    into.is_conductor = has_conductivity(into.settings) ||
                        (root.region && std::ranges::any_of(root.region->members, conducts));
    into.whole.tissue = read_material(whole_material, scope.fields, into);
    if (!into.is_conductor) into.whole.tissue.try_emplace("coefficient", std::vector<Field>{vacuum_F_per_m});
    const CloudShape* cloud = into.anatomy.cloud.get();
    const auto read_layer = [&](RegionKeys& region) {
        TECIDO_SOME_KEYS(region, material);
        if (cloud != nullptr)
            region.fibrosis.refuse_if_given("a cloud cannot resolve fibrosis. Use a box of voxels.");
        return Layer{.tissue = read_material(material, scope.fields, into)};
    };
    read_regions(root, scope, read_layer, into);
    if (cloud != nullptr && cloud->points && into.scar)
        throw InputError(into.scar->place(),
                         "scar cuts no hole in your own points. Remove them from the file.");
    if (cloud != nullptr && into.regions.size() > most_cloud_regions)
        throw InputError(root.region->place, "a cloud has at most {} regions. Join some with \"or\".",
                         most_cloud_regions);
}

Boundary read_boundary(const std::string& name, ExtentKeys extent, const CaseScope& scope,
                       const PotentialCase& source) {
    Boundary boundary{read_boundary_claim(name, extent, scope)};
    TECIDO_KEYS(extent, potential, flux, total);
    if (!extent.tags) extent.where.required(R"("y < 1 [um]")");
    boundary.may_be_point = static_cast<bool>(potential);
    const std::array keys = {potential, flux, total};
    if (std::ranges::count_if(keys, &Key::find) != 1)
        throw InputError(
            extent.place(),
            "a boundary needs just one of potential, flux and total, as in potential = \"0 V\".");
    const auto index = std::ranges::find_if(keys, &Key::find) - keys.begin();
    boundary.kind = static_cast<Boundary::Kind>(index);
    const std::array units = {parse_unit("V"), flow_unit(source, 2),
                              flow_unit(source, 3 - dimension_of(source.anatomy))};
    boundary.value = in_unit(as_field(*keys.at(index), scope.fields), units.at(index));
    if (boundary.kind == Boundary::Kind::total && !boundary.value.is_uniform())
        throw InputError(boundary.value.place(),
                         "a total is one value. Give a flux to vary it along the boundary.");
    return boundary;
}

void read_potential_method(Section method, PotentialCase& into) {
    const CloudShape* cloud = into.anatomy.cloud.get();
    TECIDO_KEYS_IF(cloud != nullptr, method, shape_functions, support, penalty);
    TECIDO_KEYS(method, precision);
    // All is in double precision, whatever this says.
    if (precision) read_precision(precision);
    if (cloud == nullptr) return;
    const int dimension = cloud->box.dimension;
    MlpgSettings settings;
    settings.is_radial = as_choice(shape_functions.get("mls"), {"mls", "rpim"}) == 1;
    settings.support = support.get("auto").text == "auto"
                           ? MlpgSettings::usual_support(dimension, cloud->points != nullptr)
                           : static_cast<int>(as_integer(*support, MlpgSettings::least_support(dimension),
                                                         MlpgSettings::most_support));
    settings.penalty = as_number(penalty.get(settings.penalty));
    if (!(settings.penalty >= 1 && settings.penalty < HUGE_VAL))
        throw InputError(penalty->place, "it must be 1 or more, such as 1e6.");
    into.meshless = settings;
}

GeneralSettings read_general_solver(const SolverKeys& keys) {
    TECIDO_KEYS(keys, method, preconditioner);
    GeneralSettings settings;
    settings.method = static_cast<KrylovMethod>(
        as_choice(method.get("bicgstab"), {krylov_names.begin(), krylov_names.end()}));
    settings.has_multigrid = as_choice(preconditioner.get("algebraic"), {"algebraic", "jacobi"}) == 0;
    const SolverSettings limits = read_limits(keys, {settings.tolerance, settings.most_iterations});
    settings.tolerance = limits.tolerance;
    settings.most_iterations = limits.most_iterations;
    return settings;
}

}  // namespace

bool PotentialCase::has_sources() const {
    const auto has_one = [](const Layer& layer) { return layer.tissue.contains("source"); };
    return has_one(whole) || std::ranges::any_of(regions, has_one);
}

PotentialCase read_potential_case(CaseFile file) {
    InputLog log;
    PotentialCase result{{{std::move(file)}}};
    const SpatialRoot root(result.settings, /*with_ventricles=*/false);
    TECIDO_KEYS(root, material, boundary, electrodes, solver);
    FieldReader fields = read_space(root, result, true);
    const CaseScope scope{fields, result.anatomy, result.file.parent_path()};
    read_materials(root, material, scope, result);
    for (auto& [name, table] : Section(boundary.get_table()).members())
        result.boundaries.push_back(read_boundary(name, table, scope, result));
    read_potential_method(root.method.get_table(), result);
    result.solver = read_general_solver(solver.get_table());

    result.probes = read_probes(root.probes, result.anatomy);
    result.electrodes = read_probes(electrodes, result.anatomy);
    for (const Probe& electrode : result.electrodes) {
        if (!result.is_conductor)
            throw InputError(
                electrode.place,
                "a lead field needs a conductor. Add material.conductivity, such as \"0.2 S/m\".");
        if (electrode.name == "potential_V" || electrode.name.starts_with("gradient"))
            throw InputError(electrode.place,
                             "another array of the results has such a name. Rename the electrode.");
    }
    read_map_output(root.output.get_table(), result);
    record_inputs(result, log, result.whole);
    return result;
}

}  // namespace tecido
