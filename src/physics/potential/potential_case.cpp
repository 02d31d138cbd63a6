#include "physics/potential/potential_case.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/anatomy/geometry.hpp"
#include "case/case_sections.hpp"
#include "case/provenance.hpp"
#include "geometry/cloud/cloud_generator.hpp"
#include "geometry/fitted/surface_set.hpp"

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

TissueSettings read_material(const Key& table, const CaseScope& scope, const PotentialCase& problem) {
    if (!table) return {};
    TECIDO_KEYS(*table, conductivity, permittivity, relative_permittivity, source, fibre, sheet);
    TissueSettings material;
    const auto take = [&](const Key& key, const char* unit, double factor) {
        if (!key) return;
        if (material.contains("coefficient") || (problem.is_conductor && &key != &conductivity))
            throw InputError(key->place,
                             "a case has conductivities or permittivities, and a material has one value. "
                             "Remove this one.");
        for (const Setting& item : as_list(*key, 1, 3))
            material["coefficient"].push_back(
                in_unit(as_field(item, scope.fields), parse_unit(unit)).scaled(factor));
    };
    take(conductivity, "S/m", 1);
    take(permittivity, "F/m", 1);
    take(relative_permittivity, "1", vacuum_F_per_m);
    if (source) material["source"] = {in_unit(as_field(*source, scope.fields), flow_unit(problem, 3))};
    for (const Key& key : {fibre, sheet}) {
        if (key) material[key.name()] = read_direction(*key, scope);
    }
    return material;
}

void read_materials(const SpatialRoot& root, const Key& whole_material, const CaseScope& scope,
                    PotentialCase& into) {
    const auto conducts = [](const auto& region) { return has_conductivity(region.second); };
    into.is_conductor = has_conductivity(into.settings) ||
                        (root.region && std::ranges::any_of(root.region->members, conducts));
    into.whole.tissue = read_material(whole_material, scope, into);
    if (!into.is_conductor) into.whole.tissue.try_emplace("coefficient", std::vector<Field>{vacuum_F_per_m});
    const CloudShape* cloud = into.anatomy.cloud.get();
    const auto read_layer = [&](RegionKeys& region) {
        TECIDO_SOME_KEYS(region, material);
        if (cloud != nullptr)
            region.fibrosis.refuse_if_given("a cloud cannot resolve fibrosis. Use a box of voxels.");
        return Layer{.tissue = read_material(material, scope, into)};
    };
    read_regions(root, scope, read_layer, into);
    if (cloud != nullptr && cloud->points && into.scar)
        throw InputError(into.scar->place(),
                         "scar cuts no hole in your own points. Remove them from the file.");
}

Boundary read_boundary(const std::string& name, ExtentKeys extent, const CaseScope& scope,
                       const PotentialCase& source) {
    Boundary boundary{read_boundary_claim(name, extent, scope)};
    TECIDO_SOME_KEYS(extent, current, contact_impedance);
    for (const Key& key : {current, contact_impedance}) {
        if (!source.is_conductor)
            key.refuse_if_given("it needs a conductor. Add material.conductivity, such as \"0.2 S/m\".");
    }
    TECIDO_KEYS_IF(!source.is_conductor, extent, charge);
    TECIDO_KEYS(extent, potential, flux, total, floating);
    if (!extent.tags) extent.where.required(R"("y < 1 [um]")");
    const std::array keys = {potential, flux, total, source.is_conductor ? current : charge};
    const bool floats = floating && as_flag(*floating);
    if (std::ranges::count_if(keys, &Key::find) != (floats ? 0 : 1))
        throw InputError(extent.place(),
                         "a boundary needs just one of potential, flux, total, {} and floating = true, as in "
                         "potential = \"0 V\".",
                         keys[3].name());
    const auto index = floats ? 3 : std::ranges::find_if(keys, &Key::find) - keys.begin();
    boundary.kind = static_cast<Boundary::Kind>(index);
    boundary.may_be_point = boundary.kind == Boundary::Kind::potential;
    const Unit whole = flow_unit(source, 3 - dimension_of(source.anatomy));
    const std::array units = {parse_unit("V"), flow_unit(source, 2), whole, whole};
    if (!floats) boundary.value = in_unit(as_field(*keys.at(index), scope.fields), units.at(index));
    if (index >= 2 && !boundary.value.is_uniform())
        throw InputError(boundary.value.place(),
                         "a total is one value. Give a flux to vary it along the boundary.");
    if (!boundary.is_metal())
        contact_impedance.refuse_if_given(
            "only an electrode has one. Give it a potential or a current, or let it float.");
    if (contact_impedance) boundary.contact_ohm_m2 = as_non_negative(*contact_impedance, "ohm*m^2");
    return boundary;
}

PointSource read_point_source(Section table, const PotentialCase& source) {
    TECIDO_KEYS_IF(source.is_conductor, table, current);
    TECIDO_KEYS_IF(!source.is_conductor, table, charge);
    TECIDO_KEYS(table, position, dipole);
    const Setting& place = position.required(R"(["1 mm", "2 mm", "3 mm"])");
    PointSource point{read_position(place, source.anatomy), place.place};
    const Key& total = source.is_conductor ? current : charge;
    if (!total && !dipole)
        throw InputError(table.place(), "a source needs a {} or a dipole. Give one.", total.name());
    const int dimension = dimension_of(source.anatomy);
    const auto in_si = [&](const Setting& value, int metres) {
        return value.kind == Setting::Kind::number && value.number == 0
                   ? 0
                   : as_quantity(value, format_unit(flow_unit(source, metres)));
    };
    if (total) point.total = in_si(*total, 3 - dimension);
    if (!dipole) return point;
    for (auto part = point.moment.begin();
         const Setting& item : as_list(*dipole, dimension, source.anatomy.mesh ? 3 : dimension))
        *part++ = in_si(item, 2 - dimension);
    return point;
}

/// Whether all its surfaces follow from the position alone. The values between them may have data.
bool is_given_by_formulas(const PotentialCase& source) {
    const auto has_data = [](const Field& field) { return field.has_sources(); };
    const auto jumps_with_data = [&](const Field& field) {
        // Ventricles have their fields only at the voxels of the wall.
        return has_data(field) &&
               (source.anatomy.ventricles || std::ranges::any_of(comparisons_in(field), has_data));
    };
    const auto layer_has_data = [&](const Layer& layer) {
        return has_data(layer.where) || std::ranges::any_of(layer.tissue, [&](const auto& entry) {
                   return std::ranges::any_of(entry.second, jumps_with_data);
               });
    };
    return !has_data(source.anatomy.shape.level_set.value_or(0.0)) && !has_data(source.scar.value_or(0.0)) &&
           !layer_has_data(source.whole) && std::ranges::none_of(source.regions, layer_has_data) &&
           std::ranges::none_of(source.boundaries, [&](const Boundary& each) {
               return has_data(each.where) || has_data(each.value);
           });
}

void refuse_beyond_meshless(const PotentialCase& source, const Place& place) {
    const auto has_tensor = [](const Layer& layer) {
        return layer.tissue.contains("coefficient") && layer.tissue.at("coefficient").size() > 1;
    };
    const auto is_electrode = [](const Boundary& each) {
        return each.kind == Boundary::Kind::conductor || each.contact_ohm_m2 > 0;
    };
    const char* feature = has_tensor(source.whole) || std::ranges::any_of(source.regions, has_tensor)
                              ? "anisotropy"
                          : std::ranges::any_of(source.boundaries, is_electrode)
                              ? "electrodes that float, are driven or have a contact impedance"
                          : !source.point_sources.empty()              ? "point sources"
                          : source.regions.size() > most_cloud_regions ? "over 30 regions"
                          : !source.has_ground() ? "a case in which no potential is fixed"
                                                 : nullptr;
    if (feature != nullptr)
        throw InputError(place, "MLPG5 cannot solve {}. Remove method.shape_functions, support and penalty.",
                         feature);
}

/// Results that name no method are of plain voxels, or of MLPG5.
void read_potential_method(Section method, PotentialCase& into) {
    const CloudShape* cloud = into.anatomy.cloud.get();
    const bool is_box = into.anatomy.kind == Anatomy::Kind::voxels;
    TECIDO_KEYS_IF(cloud != nullptr, method, shape_functions, support, penalty);
    TECIDO_KEYS_IF(is_box, method, resolution);
    TECIDO_KEYS_IF(is_box || cloud != nullptr, method, tolerance);
    TECIDO_KEYS(method, precision);
    // All is in double precision, whatever this says.
    if (precision) read_precision(precision);
    std::optional<Setting> earlier = read_earlier_case(into);
    const auto usual = [&](const Key& key, const char* first, const char* now) {
        return earlier ? Key(earlier->members["method"], key.name()).get(first).text : now;
    };
    const auto read_tolerance = [&](int dimension) {
        if (!into.is_fitted && tolerance)
            warn(tolerance->place, "it has no effect on images, on plain voxels or with MLPG5.");
        if (!into.is_fitted) return;
        into.tolerance = as_number(tolerance.get(dimension == 3 ? 0.01 : 0.0025));
        if (!(into.tolerance > 0 && into.tolerance <= 1))
            throw InputError(tolerance->place, "it must be above 0 and at most 1, such as 0.01.");
    };
    if (is_box) {
        const int choice =
            as_choice(resolution.get(usual(resolution, "grid", "auto")), {"auto", "fine", "grid"});
        into.is_fitted = choice < 2 && into.anatomy.shape.dimension > 1 && is_given_by_formulas(into);
        into.is_smoothed = choice < 2 && !into.is_fitted;
        into.may_coarsen = choice == 0;
        read_tolerance(into.anatomy.shape.dimension);
    }
    if (cloud == nullptr) return;
    const int choice =
        as_choice(shape_functions.get(usual(shape_functions, "mls", support || penalty ? "mls" : "linear")),
                  {"linear", "mls", "rpim"});
    into.is_fitted = choice == 0;
    read_tolerance(cloud->box.dimension);
    if (into.is_fitted) {
        for (const Key& unused : {support, penalty})
            unused.refuse_if_given("it serves only \"mls\" and \"rpim\". Remove it.");
        if (cloud->box.jitter > 0)
            warn({into.file, 0, "geometry.jitter"},
                 "it has no effect unless method.shape_functions is \"mls\" or \"rpim\".");
        return;
    }
    refuse_beyond_meshless(into, shape_functions->place);
    const int dimension = cloud->box.dimension;
    MlpgSettings settings;
    settings.is_radial = choice == 2;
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
    return !point_sources.empty() || has_one(whole) || std::ranges::any_of(regions, has_one);
}

bool PotentialCase::has_ground() const {
    return std::ranges::count(boundaries, Boundary::Kind::potential, &Boundary::kind) > 0;
}

PotentialCase read_potential_case(CaseFile file) {
    InputLog log;
    PotentialCase result{{{std::move(file)}}};
    const SpatialRoot root(result.settings, /*with_ventricles=*/false);
    TECIDO_KEYS(root, material, boundary, source, electrodes, solver);
    FieldReader fields = read_space(root, result, true);
    const CaseScope scope{fields, result.anatomy, result.file.parent_path()};
    read_materials(root, material, scope, result);
    for (auto& [name, table] : Section(boundary.get_table()).members())
        result.boundaries.push_back(read_boundary(name, table, scope, result));
    if (source.members().size() > 1000)
        throw InputError(source->place, "there are over 1,000. Give fewer, or a material.source.");
    for (auto& [name, table] : source.members())
        result.point_sources.push_back(read_point_source(table, result));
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
