#include "physics/cardiac/cardiac_case.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "case/anatomy/surrounding_bath.hpp"
#include "case/case_sections.hpp"
#include "case/provenance.hpp"

namespace tecido {

namespace {

Prepacing read_prepacing(Setting& table, FieldReader& fields) {
    TECIDO_KEYS(table, period, beats, tolerance, current, duration, activation);
    Prepacing prepacing{.period_ms = as_positive(period.get("1000 ms"), "ms")};
    prepacing.duration_ms = as_non_negative(duration.get("1 ms"), "ms");
    if (prepacing.duration_ms >= prepacing.period_ms)
        throw InputError(duration->place, "it is no shorter than the period. Shorten it.");
    if (current.get("auto").text != "auto") prepacing.current_A_per_F = as_quantity(*current, "A/F");
    if (activation) prepacing.activation_ms = read_time_map(*activation, fields);
    if (beats) {
        tolerance.refuse_if_given("with a number of beats this would not be used. Remove one.");
        prepacing.beats = static_cast<int>(as_integer(*beats, 1, 1'000'000));
        return prepacing;
    }
    prepacing.tolerance = as_number(tolerance.get(prepacing.tolerance));
    if (prepacing.tolerance <= 0)
        throw InputError(tolerance->place, "it is not positive. Give a value such as 1e-4.");
    return prepacing;
}

/// Lengths, times and voltages get the units of the other maps, and all else is in SI units.
std::map<std::string, Field> read_extra_maps(const Setting& names, FieldReader& fields) {
    std::map<std::string, Field> mapped;
    for (const Setting& item : as_list(names, 0, 100)) {
        std::string name = as_text(item);
        if (!is_free_name(name))
            throw InputError(item.place,
                             "\"{}\" is no name of data or of a definition. Put it under [define].", name);
        DimensionedField value = fields.read(name, item.place);
        for (const char* unit : {"mm", "ms", "mV"}) {
            if (!value.unit.converts_to(parse_unit(unit))) continue;
            value.field = in_unit(value, parse_unit(unit));
            name += fmt::format("_{}", unit);
        }
        if (name == "tag")
            throw InputError(item.place,
                             "a map is called \"{}\" already. Give it another name under [define].", name);
        mapped[name] = value.field;
    }
    return mapped;
}

void read_cardiac_output(BeatKeys section, FieldReader& fields, CardiacCase& into) {
    TECIDO_SOME_KEYS(section, record, voltage_range, extra_maps, formats, isochrones);
    OutputSettings& output = into.output;
    // A bath would hide the heart.
    if (!into.extracellular) output.views.surface = MapViews::Surface::shapes;
    read_timed_output(section, into, "0.1 ms");
    if (isochrones.get("auto").text != "auto") output.isochrones_ms = as_positive(*isochrones, "ms");
    output.recorded = read_recorded(record);
    into.beats = read_beats(section, into);
    if (voltage_range) {
        const std::span<const Setting> ends = as_list(*voltage_range, 2, 2);
        into.voltage_range_mV = std::minmax({as_quantity(ends[0], "mV"), as_quantity(ends[1], "mV")});
    }
    std::vector<std::string> usual = {"vtk"};
    if (into.anatomy.is_from_carp) usual.emplace_back("opencarp");
    output.for_paraview = false;
    for (const Setting& format : as_list(formats.get_list(usual), 1, 2))
        (as_choice(format, {"vtk", "opencarp"}) == 0 ? output.for_paraview : output.for_carp) = true;
    output.extra_maps = read_extra_maps(extra_maps.get_list(), fields);
}

std::optional<LocalStepSettings> read_local_steps(const Key& local_steps, const Key& tolerance,
                                                  const CardiacCase& source) {
    const bool is_wanted = as_choice(local_steps.get("auto"), {"auto", "off"}) == 0;
    LocalStepSettings settings{.longest_step_ms = 2 * source.output.trace_every_ms};
    if (source.output.frame_every_ms) settings.whole_spans_ms.push_back(*source.output.frame_every_ms);
    if (source.reentry)
        settings.whole_spans_ms.push_back(source.reentry->every_ms.value_or(ReentrySettings::usual_every_ms));
    // Between steps, a current would take V from one time and its gates from another.
    // Nor is an extracellular potential known there.
    if (!source.output.recorded.empty() ||
        (source.extracellular && !(source.probes.empty() && source.ecg.channels.empty())))
        settings.whole_spans_ms.push_back(source.output.trace_every_ms);
    if (const std::optional<double> saved_ms = earlier_choices(source).time_ms)
        settings.whole_spans_ms.push_back(*saved_ms);
    const bool are_taken = is_wanted && !source.step_ms && source.method.compiler.scheme == Scheme::automatic;
    if (tolerance) {
        settings.tolerance = as_number(*tolerance);
        if (!(settings.tolerance >= 1e-6 && settings.tolerance <= 1e-2))
            throw InputError(tolerance->place, "it is not between 1e-6 and 1e-2. Give a value such as 1e-4.");
        if (!are_taken)
            throw InputError(tolerance->place,
                             "only local steps use it, and they need \"auto\" for time.step, "
                             "method.reaction and method.local_steps. Remove it.");
    }
    return are_taken ? std::optional(settings) : std::nullopt;
}

void read_time(const CardiacRoot& root, CardiacCase& into) {
    constexpr double endless_ms = 1e6;
    into.has_end = root.time || !root.is_eikonal;
    into.end_ms = endless_ms;
    if (!into.has_end) return;
    const TimeKeys time(root.time.get_table());
    into.end_ms = as_positive(time.end.required(R"("500 ms")"), "ms");
    into.step_ms = read_step(time.step, into.end_ms);
}

}  // namespace

std::vector<PulseTrain> CardiacCase::pulse_trains() const {
    std::vector<PulseTrain> trains = muscle_pulse_trains();
    for (const PurkinjeSettings& tree : trees)
        std::ranges::transform(tree.stimuli, std::back_inserter(trains), &TreeStimulus::pulses);
    return trains;
}

std::vector<PulseTrain> CardiacCase::muscle_pulse_trains() const {
    std::vector<PulseTrain> trains;
    std::ranges::transform(stimuli, std::back_inserter(trains), &Stimulus::pulses);
    if (extracellular)
        std::ranges::transform(extracellular->electrodes, std::back_inserter(trains), &Electrode::pulses);
    return trains;
}

CardiacCase read_tissue_case(CaseFile file) {
    InputLog log;
    CardiacCase result{{{std::move(file)}}};
    result.state_kind = "cardiac";
    const std::filesystem::path folder = result.file.parent_path();
    const bool is_bidomain = result.physics().text.ends_with("bidomain");
    const CardiacRoot root(result.settings);
    FieldReader fields = read_space(root, result);
    result.is_timed = result.physics().text.ends_with("eikonal");
    if (result.is_timed && !result.anatomy.is_continuum())
        throw InputError(root.physics->place,
                         "waves jump from cell to cell in networks and myocytes, and follow no eikonal "
                         "equation. Use \"monodomain\", or a box or a mesh.");
    const CaseScope scope{fields, result.anatomy, folder, is_bidomain, root.is_eikonal};
    if (root.model || !root.is_eikonal) result.whole.model = read_whole_model(root.model, fields, folder);
    if (is_bidomain) keep_earlier_scars(root, result);
    read_regions(root, scope, [&](RegionKeys& region) { return read_overrides(region, scope); }, result);
    result.whole.tissue = read_whole_tissue(root, scope, result.regions);
    if (!is_bidomain)
        root.bath.refuse_if_given("this physics has no bath. Set physics = \"bidomain\", or remove this.");
    if (root.bath) fill_with_bath(*root.bath, fields, result);
    if (root.prepace) result.prepacing = read_prepacing(*root.prepace, fields);
    read_time(root, result);
    if (is_bidomain)
        result.extracellular = {.end_ms = result.end_ms,
                                .is_only_shown = result.physics().text != "bidomain"};
    result.trees = read_trees(root, scope);
    const std::map<std::string, double> first_starts_ms = read_stimuli(root, scope, result);
    const double resumed_ms = earlier_choices(result).time_ms.value_or(-HUGE_VAL);
    for (Stimulus& stimulus : result.stimuli) stimulus.has_begun = stimulus.pulses.start_ms < resumed_ms;
    Section method = root.method.get_table();
    TECIDO_SOME_KEYS(method, resolution, diffusion, stencil, local_steps, tolerance);
    result.method = read_method(method);
    read_solvers(diffusion, stencil, root.solver, result);
    result.resolution = read_resolution(resolution, result);
    result.diffusion.resolves_fronts = result.resolution.kind != Resolution::grid;
    if (!root.ecg.members().empty()) result.ecg = read_ecg(root, scope);
    if (root.takes("scan") && root.scan && Key(*root.scan, "where"))
        result.scanned = as_condition(*Key(*root.scan, "where"), fields);
    result.probes = read_probes(root.probes, result.anatomy);
    read_cardiac_output(BeatKeys(root.output.get_table()), fields, result);
    if (root.restitution) result.restitution = read_tissue_restitution(*root.restitution, result);
    if (root.reentry) result.reentry = read_reentry(*root.reentry, result);
    result.local_steps = read_local_steps(local_steps, tolerance, result);
    std::vector<Layer> layers = result.regions;
    std::ranges::transform(result.trees, std::back_inserter(layers), &PurkinjeSettings::layer);
    record_inputs(result, log, result.whole, layers, first_starts_ms);
    return result;
}

}  // namespace tecido
