#include "base/log.hpp"
#include "physics/cardiac/cardiac_case.hpp"

namespace tecido {

namespace {

constexpr std::size_t most_levels = 8;
constexpr std::size_t most_chosen_beats = 32;

void sort_once(std::vector<int>& numbers) {
    std::ranges::sort(numbers);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
}

std::map<int, std::string> read_transients(const Key& transients, const std::vector<Named>& recorded) {
    std::map<int, std::string> variables;
    if (!transients) {
        for (int place = 0; place < std::min<int>(most_transients, static_cast<int>(recorded.size()));
             ++place)
            variables[place] = recorded[place].name;
        return variables;
    }
    for (const Setting& name : as_list(*transients, 0, most_transients)) {
        const auto found = std::ranges::find(recorded, as_text(name), &Named::name);
        if (found == recorded.end())
            throw InputError(name.place, "\"{}\" is not recorded. Add it to output.record.", name.text);
        variables[static_cast<int>(found - recorded.begin())] = name.text;
    }
    return variables;
}

}  // namespace

BeatSettings read_beats(const BeatKeys& keys, const CardiacCase& source) {
    BeatSettings settings{.from_ms = as_non_negative(keys.measure_from.get("0 ms"), "ms")};
    if (keys.activation_threshold.get(earlier_choices(source).threshold.value_or("auto")).text != "auto")
        settings.threshold_mV = as_quantity(*keys.activation_threshold, "mV");
    if (settings.from_ms >= source.end_ms)
        warn(fmt::format(
            "{}: the run ends before then, so no node counts as activated. Lower it, or raise time.end.",
            keys.measure_from->place.text()));
    if (keys.apd_levels) {
        for (const Setting& level : as_list(*keys.apd_levels, 1, most_levels))
            settings.levels.push_back(static_cast<int>(as_integer(level, 10, 99)));
    }
    if (keys.beats) {
        for (const Setting& beat : as_list(*keys.beats, 0, most_chosen_beats)) {
            if (beat.kind == Setting::Kind::text) {
                settings.maps_last = as_choice(beat, {"last"}) == 0;
            } else {
                settings.chosen.push_back(static_cast<int>(as_integer(beat, 1, 10'000'000)));
            }
        }
    }
    settings.variables = read_transients(keys.transients, source.output.recorded);
    settings.variables_every_ms = std::min(1.0, source.output.trace_every_ms);
    sort_once(settings.levels);
    sort_once(settings.chosen);
    return settings;
}

RestitutionSettings read_tissue_restitution(Setting& table, const CardiacCase& source) {
    const PulseTrain s1 = source.stimuli.empty() ? PulseTrain() : source.stimuli[0].pulses;
    RestitutionSettings protocol = read_restitution(
        table, {.duration_ms = s1.duration_ms, .period_ms = s1.period_ms > 0 ? s1.period_ms : 1000},
        {50, 10, "time.end"});
    if (source.probes.empty())
        throw InputError(table.place,
                         "the curves are measured at the probes, and there is none. Add [probes].");
    const std::vector<PulseTrain> trains = source.pulse_trains();
    const auto is_other = [&](const PulseTrain& train) {
        return train.count > 0 && std::tie(train.start_ms, train.duration_ms, train.period_ms, train.count) !=
                                      std::tie(s1.start_ms, s1.duration_ms, s1.period_ms, s1.count);
    };
    const auto pulses = [](const Electrode& electrode) { return electrode.pulses.count > 0; };
    if (!(s1.period_ms > 0) || std::ranges::any_of(trains, is_other) ||
        (source.extracellular && std::ranges::any_of(source.extracellular->electrodes, pulses)))
        throw InputError(
            table.place,
            "the protocol goes on from one train of S1 pulses. Give the case one stimulus, with a "
            "current and a period.");
    if (std::ranges::any_of(trains, [](const PulseTrain& train) { return train.spread_ms > 0; }))
        throw InputError(table.place,
                         "the protocol needs pulses that start at once. Give the stimulus one start.");
    const std::optional<double> last_ms = s1.last_start_before(source.end_ms);
    if (!last_ms || source.end_ms > (*last_ms + s1.period_ms) * (1 + 1e-9) ||
        source.end_ms < *last_ms + s1.duration_ms)
        throw InputError(
            table.place,
            "the protocol starts when the next S1 is due, so the run must end within a cycle after "
            "its last pulse. Set time.end to {:.12g} ms.",
            last_ms.value_or(s1.start_ms) + s1.period_ms);
    return protocol;
}

}  // namespace tecido
