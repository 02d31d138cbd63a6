#include "physics/cells/cell_case.hpp"

#include <cmath>

#include "case/case_sections.hpp"
#include "case/provenance.hpp"
#include "case/pulse_train.hpp"
#include "physics/cells/biomarker_keys.hpp"

namespace tecido {

namespace {

constexpr int most_beats = 10'000'000;
constexpr double most_intervals = 10000;
constexpr double shortest_trace_interval_ms = 1e-3;

struct PacingKeys : Section {
    using Section::Section;
    TECIDO_KEYS(*this, current, start, duration, period, beats, capacitance);
};

std::optional<double> read_current(const PacingKeys& pacing) {
    const Setting& current = pacing.current.get("auto");
    const bool per_area = current.kind == Setting::Kind::text && current.text != "auto" &&
                          parse_quantity(current.text, current.place).unit.converts_to(parse_unit("uA/cm^2"));
    if (per_area)
        return as_quantity(current, "uA/cm^2") / as_positive(pacing.capacitance.get("1 uF/cm^2"), "uF/cm^2");
    pacing.capacitance.refuse_if_given("this is used only for a current per membrane area. Remove it.");
    return current.text == "auto" ? std::nullopt : std::optional(as_quantity(current, "A/F"));
}

/// The end and the number of beats each follow from the other if only one is given.
void read_timing(const PacingKeys& pacing, const TimeKeys& time, CellCase& into) {
    PacingSettings& train = into.pacing;
    train.start_ms = as_non_negative(pacing.start.get("10 ms"), "ms");
    train.duration_ms = as_non_negative(pacing.duration.get("1 ms"), "ms");
    const bool is_paced = pacing.period || pacing.beats;
    if (is_paced) {
        const Setting& period = pacing.period.get("1000 ms");
        train.period_ms = as_positive(period, "ms");
        if (train.period_ms <= train.duration_ms)
            throw InputError(period.place, "it is no longer than the pulse. Lengthen it.");
        if (pacing.beats || !time.end) {
            train.beats = static_cast<int>(as_integer(pacing.beats.get(1), 1, most_beats));
        }
    }
    const double usual_end_ms =
        is_paced ? train.start_ms + train.beats * train.period_ms : train.start_ms + 590;
    const Setting& end = time.end.get(fmt::format("{} ms", usual_end_ms));
    into.end_ms = as_positive(end, "ms");
    if (into.end_ms <= train.start_ms) {
        throw InputError(
            end.place,
            "the run ends before its first beat starts, at {} ms. Give a later end or an earlier start.",
            train.start_ms);
    }
    if (!is_paced) train.period_ms = into.end_ms - train.start_ms;
    const double beats_until_end = std::ceil(in_steps(into.end_ms - train.start_ms, train.period_ms));
    if (!pacing.beats) {
        if (beats_until_end > most_beats)
            throw InputError(end.place, "it gives {:.3g} beats. Check the units.", beats_until_end);
        train.beats = static_cast<int>(beats_until_end);
    } else if (train.beats > beats_until_end) {
        throw InputError(end.place,
                         "the run ends before the last of its {} beats starts. Give a later end, or none.",
                         train.beats);
    }
}

void read_cell_output(Section output, CellCase& into) {
    TECIDO_SOME_KEYS(output, record);
    TECIDO_KEYS_IF(!into.population, output, trace_every, trace_from);
    read_output(output, into);
    into.output.recorded = read_recorded(record);
    if (into.population) return;
    into.trace_from_ms = as_non_negative(trace_from.get("0 ms"), "ms");
    if (into.trace_from_ms > into.end_ms)
        throw InputError(trace_from->place, "this is after the end, {} ms. Give an earlier time.",
                         into.end_ms);
    into.output.trace_every_ms =
        read_interval(trace_every.get("0.1 ms"), into.end_ms - into.trace_from_ms, 1e9);
    if (into.output.trace_every_ms < shortest_trace_interval_ms)
        throw InputError(trace_every->place, "it is too short. Give {} ms or more.",
                         shortest_trace_interval_ms);
}

}  // namespace

RestitutionSettings read_restitution(Setting& table, const PacingSettings& pacing,
                                     RestitutionDefaults usual) {
    TECIDO_KEYS(table, protocol, longest, shortest, decrement, beats);
    using Protocol = RestitutionSettings::Protocol;
    RestitutionSettings restitution{
        static_cast<Protocol>(as_choice(protocol.get("s1s2"), {"s1s2", "dynamic"}))};
    const double longest_ms = as_positive(longest.get(fmt::format("{} ms", pacing.period_ms)), "ms");
    const double shortest_ms = as_positive(shortest.get(fmt::format("{} ms", longest_ms / 5)), "ms");
    if (shortest_ms > longest_ms || shortest_ms <= pacing.duration_ms) {
        throw InputError(
            shortest->place,
            "it must lie between the pulse's duration and the longest interval, {} ms. Correct it.",
            longest_ms);
    }
    const double decrement_ms =
        read_interval(decrement.get(fmt::format("{} ms", longest_ms / usual.decrements)),
                      longest_ms - shortest_ms, most_intervals);
    for (int index = 0; index <= in_steps(longest_ms - shortest_ms, decrement_ms); ++index) {
        restitution.intervals_ms.push_back(longest_ms - index * decrement_ms);
    }
    if (restitution.protocol == Protocol::dynamic) {
        restitution.beats = static_cast<int>(as_integer(beats.get(usual.beats), 2, most_beats));
    } else {
        beats.refuse_if_given(
            fmt::format("only the dynamic protocol uses this. For the S1 beats, set {}.", usual.s1_key));
    }
    return restitution;
}

void CellCase::set_population(Population members) {
    for (const Population::Column& column : members.columns) cell.model.variables.push_back(column.setting);
    population = std::move(members);
}

CellCase read_cell_case(CaseFile file) {
    InputLog log;
    CellCase result{{std::move(file)}};
    const CaseRoot root(result.settings);
    TECIDO_KEYS(root, model, pacing, time, population, restitution, biomarker);
    FieldReader fields = read_definitions(root);
    result.cell.model = read_whole_model(model, fields, result.file.parent_path());
    for (const VariableSetting& setting : result.cell.model.variables) {
        if (!setting.value.field.is_uniform()) {
            throw InputError(setting.value.field.place(),
                             "a single cell has no position. Give a value without x, y or z.");
        }
    }
    const PacingKeys pacing_keys(pacing.get_table());
    const TimeKeys time_keys(time.get_table());
    if (restitution) pacing_keys.beats.get(50);
    result.pacing.current_A_per_F = read_current(pacing_keys);
    read_timing(pacing_keys, time_keys, result);
    if (restitution &&
        in_steps(result.end_ms - result.pacing.start_ms, result.pacing.period_ms) != result.pacing.beats) {
        throw InputError(
            time_keys.end->place,
            "a restitution protocol starts after whole beats. Remove the end, and set pacing.beats.");
    }
    result.step_ms = read_step(time_keys.step, result.end_ms);
    result.method = read_method(root.method.get_table());

    if (population) {
        restitution.refuse_if_given("a restitution curve is of one cell. Remove this or [population].");
        result.set_population(read_population(*population, result.file.parent_path()));
    }
    if (restitution) result.restitution = read_restitution(*restitution, result.pacing);
    read_cell_output(root.output.get_table(), result);
    record_inputs(result, log, result.cell);
    if (biomarker) {
        if (result.has_own_beats())
            throw InputError(biomarker->place,
                             "an integral runs from one pulse to the next. Pace the cell, or remove this.");
        std::shared_ptr<const Model>& own = result.models.at(result.cell.model.source.value().name);
        const auto measured = std::make_shared<Model>(*own);
        result.biomarkers = read_biomarkers(biomarker, fields, *measured);
        own = measured;
    }
    return result;
}

}  // namespace tecido
