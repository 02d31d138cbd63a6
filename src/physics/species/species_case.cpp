#include "physics/species/species_case.hpp"

#include "base/log.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/case_sections.hpp"
#include "case/provenance.hpp"
#include "model/load.hpp"
#include "physics/species/formula_writer.hpp"

namespace tecido {

namespace {

constexpr int usual_trace_rows = 200;

/// A reader that also knows the variables of a model.
FieldReader with_model_variables(FieldReader fields, const Named& source) {
    const InputLog unheard;  // the model is recorded when it is loaded for the run
    fields.provide_others([model = load_model(source.name, source.place)](const std::string& name) {
        if (!model.has(name)) return std::optional<NamedData>();
        const int variable = model.find(name, {model.source});
        return std::optional(NamedData{ModelVariable{variable}, model.variables[variable].unit});
    });
    return fields;
}

/// From -1 to 1, and another for each species.
Source read_noise(const std::string& species, const Key& seed, const Key& size) {
    const auto own_seed =
        static_cast<std::uint64_t>(CounterRandom(read_seed(seed), species).uniform(0) * 0x1p52);
    const double size_mm = size ? as_positive(*size, "mm") : 0;
    const Source share = size ? patchy_noise(own_seed, {size_mm, size_mm, size_mm})
                              : diffuse_noise(own_seed, [](const Site& site) { return site.node; });
    return [share](const Site& site) { return 2 * share(site) - 1; };
}

class SpeciesReader {
public:
    SpeciesReader(const CaseScope& scope, SpeciesCase& into)
        : scope_(scope),
          into_(into),
          formulas_(with_model_variables(scope.fields, into.whole.model.source.value())) {}

    void read_species(const Key& table, Layer& layer) {
        using Kind = SpeciesSetting::Kind;
        for (auto& [name, entry] : table.members()) {
            const Named species = into_.listed.emplace_back(Named{name, entry.place});
            TECIDO_KEYS(entry, diffusion, chemotaxis, velocity, initial, fixed, seed, noise_size);
            if (diffusion) {
                layer.species.push_back({Kind::diffusion, species, read_formulas(*diffusion, 1, 2)});
                directions_ = std::max(directions_, layer.species.back().values.size());
            }
            if (velocity) {
                const int axes = scope_.anatomy.mesh ? 1 : scope_.anatomy.shape.dimension;
                layer.species.push_back({Kind::velocity, species, read_formulas(*velocity, axes, 3)});
            }
            if (chemotaxis && chemotaxis->kind != Setting::Kind::table)
                throw InputError(chemotaxis->place,
                                 "it names no attractant. Write it as chemotaxis.CH = \"3600 um^2/day\".");
            for (const auto& [attractant, value] : chemotaxis.members())
                layer.species.push_back(
                    {Kind::chemotaxis, species, {as_field(value, formulas_)}, {attractant, value.place}});
            has_taxis_ = has_taxis_ || !chemotaxis.members().empty();
            if (fixed)
                initial.refuse_if_given(
                    "a fixed species has its value from the start. Remove one of the two.");
            read_start(species, initial, seed, noise_size, layer);
            if (fixed) layer.species.push_back({Kind::fixed, species, {as_field(*fixed, scope_.fields)}});
        }
    }

    Layer read_region(RegionKeys& region) {
        TECIDO_SOME_KEYS(region, model, species, tissue);
        Layer layer;
        if (model) {
            Section(*model).peek("source").refuse_if_given(
                "species have one model throughout. Give the region other parameters instead.");
            layer.model =
                read_model({*model, ModelKeys::Use::species_in_region}, scope_.fields, scope_.folder);
        }
        read_species(species, layer);
        if (tissue) {
            TECIDO_KEYS(*tissue, fibre);
            if (fibre) layer.tissue["fibre"] = read_direction(*fibre, scope_);
        }
        return layer;
    }

    /// After all species.
    void read_fibres(const Key& tissue) {
        if (directions_ == 1 && !tissue) return;
        TECIDO_KEYS(tissue.get_table(), fibre);
        if (directions_ == 1 && fibre)
            warn(fibre->place,
                 "no diffusion has a value along and one across them, so fibres have no effect.");
        default_directions(fibre, {}, directions_, scope_.anatomy);
        if (fibre) into_.whole.tissue["fibre"] = read_direction(*fibre, scope_);
    }

    void read_boundary(const std::string& name, ExtentKeys extent) {
        BoundaryClaim claim = read_boundary_claim(name, extent, scope_);
        TECIDO_KEYS(extent, species);
        if (!extent.tags) extent.where.required(R"("x < 1 [um]")");
        for (auto& [own_name, entry] : Section(species.required("{ u.value = 1 }")).members()) {
            TECIDO_KEYS(entry, value, flux, transfer, outside, outflow);
            if (std::ranges::count_if(std::array{value, flux, transfer}, &Key::find) + (outflow ? 1 : 0) != 1)
                throw InputError(entry.place, "a wall needs just one of value, flux, transfer and outflow.");
            if (!transfer)
                outside.refuse_if_given("it needs a transfer coefficient. Add one, or write value.");
            if (transfer) outside.required("0");
            const auto read = [&](const Key& key) {
                return key ? std::optional(as_field(*key, formulas_)) : std::nullopt;
            };
            claim.may_be_point = static_cast<bool>(value);
            into_.walls.push_back({claim, into_.listed.emplace_back(Named{own_name, entry.place}),
                                   read(transfer ? outside : value), read(transfer), read(flux),
                                   value || (outflow && as_flag(*outflow))});
        }
    }

    [[nodiscard]] bool has_taxis() const { return has_taxis_; }

private:
    std::vector<DimensionedField> read_formulas(const Setting& setting, std::size_t fewest,
                                                std::size_t most) {
        std::vector<DimensionedField> values;
        for (const Setting& item : as_list(setting, fewest, most))
            values.push_back(as_field(item, formulas_));
        return values;
    }

    void read_start(const Named& species, const Key& initial, const Key& seed, const Key& noise_size,
                    Layer& layer) const {
        bool is_noisy = false;
        if (initial) {
            FieldReader fields = scope_.fields;
            fields.provide("noise", [&] {
                is_noisy = true;
                return NamedData{read_noise(species.name, seed, noise_size)};
            });
            layer.model.variables.push_back(
                {VariableSetting::Kind::initial, species.name, as_field(*initial, fields)});
        }
        for (const Key& unused : {seed, noise_size}) {
            if (!is_noisy)
                unused.refuse_if_given(
                    "the initial value has no noise. Write it as in \"1 + 0.01 * noise\".");
        }
    }

    const CaseScope& scope_;
    SpeciesCase& into_;
    FieldReader formulas_;
    std::size_t directions_ = 1;
    bool has_taxis_ = false;
};

bool any_moves(const Key& species) {
    return std::ranges::any_of(species.members(), [](const auto& entry) {
        const auto& keys = entry.second.members;
        return keys.contains("diffusion") || keys.contains("chemotaxis") || keys.contains("velocity");
    });
}

void read_periodic(const Setting& axes, SpeciesCase& into) {
    const Anatomy& anatomy = into.anatomy;
    if (anatomy.mesh)
        throw InputError(axes.place, "only a box or an image can be periodic. Remove this key.");
    std::vector<std::string> names = {"x", "y", "z"};
    names.resize(anatomy.shape.dimension);
    for (const Setting& axis : as_list(axes, 0, 3)) into.is_periodic.at(as_choice(axis, names)) = true;
}

void read_time(const TimeKeys& time, SpeciesCase& into) {
    const Setting& end = time.end.required(R"("5 day")");
    into.end_ms = as_positive(end, "ms");
    into.step_ms = read_step(time.step, into.end_ms);
    const double given_ms = conversion_factor(parse_quantity(end.text).unit, parse_unit("ms"));
    for (const char* name : {"ns", "us", "s", "min", "h", "day", "week", "year"}) {
        if (std::abs(conversion_factor(parse_unit(name), parse_unit("ms")) / given_ms - 1) > 1e-9) continue;
        into.time_unit = name;
        into.time_unit_ms = given_ms;
    }
}

/// Results that name no scheme are of the upwind one.
std::string usual_chemotaxis(const SpeciesCase& source) {
    std::optional<Setting> earlier = read_earlier_case(source);
    if (!earlier) return "auto";
    return Key(earlier->members["method"], "chemotaxis").get("upwind").text;
}

void read_stepping(Section method, bool has_taxis, SpeciesCase& into) {
    TECIDO_KEYS_IF(into.anatomy.mesh != nullptr, method, temper_slivers);
    TECIDO_KEYS(method, precision, reaction, tolerance, longest_step, chemotaxis, stepping);
    if (has_taxis || chemotaxis)
        into.is_upwind = as_choice(chemotaxis.get(usual_chemotaxis(into)), {"auto", "upwind"}) == 1;
    into.method.compiler.precision = read_precision(precision);
    if (into.anatomy.mesh) into.tempers_slivers = as_flag(temper_slivers.get_flag(true));
    if (as_choice(reaction.get("auto"), {"auto", "euler"}) == 1 && !into.step_ms)
        throw InputError(reaction->place,
                         "Euler's method needs a step. Give one, as in time.step = \"1e-4 day\".");
    if (into.step_ms) {
        // A saved case holds the usual tolerance, and may be run again with a step.
        for (const Key& unused : {tolerance, longest_step, stepping}) {
            if (unused && unused->number != into.control.tolerance)
                throw InputError(
                    unused->place,
                    "with a fixed step this would not be used. Remove it, or set time.step = \"auto\".");
        }
        return;
    }
    if (stepping)
        into.control.stepping =
            static_cast<StepControl::Stepping>(as_choice(*stepping, {"auto", "explicit", "implicit"}));
    if (longest_step) into.control.longest_ms = read_interval(*longest_step, into.end_ms, 1e10);
    into.control.tolerance = as_number(tolerance.get(into.control.tolerance));
    const bool is_mixed = into.method.compiler.precision == Precision::mixed;
    const double least = is_mixed ? 1e-6 : 1e-13;
    if (!(into.control.tolerance >= least && into.control.tolerance <= 0.1)) {
        throw InputError(tolerance->place, "it must be from {:g} to 0.1{}.", least,
                         is_mixed ? ", unless method.precision = \"double\"" : "");
    }
}

}  // namespace

SpeciesCase read_species_case(CaseFile file) {
    InputLog log;
    SpeciesCase result{{{std::move(file)}}};
    result.state_kind = "reaction-diffusion";
    const SpatialRoot root(result.settings);
    TECIDO_KEYS(root, model, species, tissue, boundary, periodic, time);
    if (!root.geometry && !root.region && !boundary && !any_moves(species)) {
        Section one_voxel = root.geometry.get_table();
        TECIDO_SOME_KEYS(one_voxel, size, spacing);
        size.get_list({"1 mm"});
        spacing.get("1 mm");
        // For one voxel, accuracy costs little, and keeps an oscillator in phase for hundreds of cycles.
        result.control.tolerance = 1e-6;
        Section method = root.method.get_table();
        TECIDO_SOME_KEYS(method, precision);
        precision.get("double");
    }
    if (!root.geometry)
        throw InputError({result.file, 0, "geometry"},
                         "species that move, regions and walls need one. Add geometry = {{ size = [\"1 "
                         "mm\"], spacing = \"0.01 mm\" }}.");
    FieldReader fields = read_space(root, result);
    if (!result.anatomy.is_continuum())
        throw InputError(root.geometry->place,
                         "species need a volume, a surface or a line to move in. Use a box or a mesh.");
    const CaseScope scope{fields, result.anatomy, result.file.parent_path()};
    const ModelKeys model_keys(model.get_table(), ModelKeys::Use::species);
    model_keys.source.required(R"("innate-immune")");
    result.whole.model = read_model(model_keys, fields, scope.folder);
    species.get_table();  // the saved case has the table even if it is empty
    SpeciesReader reader(scope, result);
    reader.read_species(species, result.whole);
    read_regions(root, scope, [&](RegionKeys& region) { return reader.read_region(region); }, result);
    reader.read_fibres(tissue);
    for (auto& [name, table] : boundary.members()) reader.read_boundary(name, table);
    if (periodic) read_periodic(*periodic, result);
    read_time(time.get_table(), result);
    read_stepping(root.method.get_table(), reader.has_taxis(), result);
    result.probes = read_probes(root.probes, result.anatomy);
    Section output = root.output.get_table();
    TECIDO_SOME_KEYS(output, record);
    for (const Setting& name :
         record ? as_list(*record, 0, kernel::most_species) : std::span<const Setting>())
        result.recorded.push_back({as_text(name), name.place});
    read_timed_output(
        output, result,
        fmt::format("{:.12g} {}", result.end_ms / result.time_unit_ms / usual_trace_rows, result.time_unit));
    record_inputs(result, log, result.whole, result.regions);
    return result;
}

}  // namespace tecido
