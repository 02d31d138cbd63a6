#include "physics/cardiac/tissue/beat_maps.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"

namespace tecido {

namespace {

/// Slots read from the device at a time.
constexpr std::size_t slots_at_a_time = 1 << 20;

std::size_t count_planes(const BeatSettings& settings) {
    return kernel::plane_records + settings.records() * settings.measures().size();
}

/// Every percentage leads on, since a checkpoint may be of other levels.
std::vector<kernel::BeatStage> list_stages(const std::vector<int>& levels) {
    std::vector<kernel::BeatStage> stages(kernel::last_stage);
    for (int stage = kernel::last_stage - 1, next = kernel::last_stage; stage >= 0; --stage) {
        const auto level = std::ranges::find(levels, stage);
        stages[stage] = {next, level == levels.end() ? -1 : static_cast<int>(level - levels.begin())};
        if (level != levels.end() || stage == kernel::refractory_stage) next = stage;
    }
    return stages;
}

}  // namespace

double BeatMaps::device_bytes(Slot slots, Precision precision, const BeatSettings& settings) {
    const std::size_t planes = count_planes(settings) + kernel::transient_planes * settings.variables.size();
    return static_cast<double>(
        slots * ((settings.records() - 1) * sizeof(double) + planes * scalar_bytes(precision)));
}

BeatMaps::BeatMaps(const Share& share, const TissueKernels& kernels, const BeatSettings& settings,
                   std::vector<PulseTrain> pulses)
    : kernels_(kernels),
      share_(share),
      settings_(settings),
      slots_(share.own().size()),
      planes_(share.device(), share.precision(), count_planes(settings) * slots_, 0, share.own().begin),
      times_ms_(share.device(), Precision::full, (settings.records() - 1) * slots_, 0, share.own().begin),
      chosen_(share.device(), settings.chosen),
      stages_(share.device(), list_stages(settings.levels)),
      data_{.level_mV = planes_.data(),
            .planes = planes_.data(),
            .stride = share.own().size(),
            .rules = settings.rules(),
            .times_ms = static_cast<double*>(times_ms_.data()),
            .measures = static_cast<int>(settings.measures().size()),
            .chosen_count = static_cast<int>(settings.chosen.size()),
            .chosen = chosen_.data(),
            .stages = stages_.data(),
            .apd90_measure = settings.apd90_measure()},
      pulses_(std::move(pulses)) {
    planes_.fill(NAN);
    times_ms_.fill(NAN);
    plane(kernel::plane_stage).fill(kernel::last_stage);
    plane(kernel::plane_count).fill(0);
    plane(kernel::plane_weight).fill(settings.threshold_mV ? -HUGE_VAL : 0);
}

void BeatMaps::start(Slot first, std::span<const double> rests_mV) {
    std::vector<double> feet_mV(rests_mV.size());
    std::ranges::transform(rests_mV, feet_mV.begin(), [&](double rest_mV) {
        return settings_.polarity * rest_mV + data_.rules.foot_mV;
    });
    plane(kernel::plane_rising).write(first, feet_mV);
}

void BeatMaps::start_in_beats(Slot first, std::span<const double> voltages_mV,
                              std::span<const double> rests_mV) {
    // No rise passes this peak, and all later levels are passed at once.
    constexpr double out_of_reach_mV = 1e6;
    const std::size_t count = rests_mV.size();
    std::vector<double> levels_mV(count, NAN);
    std::vector<double> stages(count, kernel::last_stage);
    std::vector<double> rising_mV = plane(kernel::plane_rising).read(first, count);
    std::vector<double> troughs_mV(count, NAN);
    for (std::size_t at = 0; at < count; ++at) {
        if (settings_.polarity * (voltages_mV[at] - rests_mV[at]) < data_.rules.least_rise_mV) continue;
        troughs_mV[at] = settings_.polarity * rests_mV[at];
        levels_mV[at] = troughs_mV[at] + (1 - 0.01 * kernel::refractory_stage) * settings_.amplitude_mV;
        stages[at] = kernel::refractory_stage;
        rising_mV[at] = out_of_reach_mV;
    }
    plane(kernel::plane_level).write(first, levels_mV);
    plane(kernel::plane_stage).write(first, stages);
    plane(kernel::plane_rising).write(first, rising_mV);
    plane(kernel::plane_peak).write(first, rising_mV);
    plane(kernel::plane_rest).write(first, troughs_mV);
}

void BeatMaps::before_step(std::int64_t step, double step_ms) {
    // The charge of a pulse goes on spreading for about so long.
    constexpr double aftermath_ms = 10;
    if (!settings_.cells_fire) return;
    const double end_ms = static_cast<double>(step + 1) * step_ms;
    for (const int index : pulses_.move_to(step, step_ms)) {
        const PulseTrain& train = pulses_.train(index);
        if (const std::optional<double> start_ms = train.last_start_before(end_ms))
            pulsed_until_ms_ =
                std::max(pulsed_until_ms_, *start_ms + train.spread_ms + train.duration_ms + aftermath_ms);
    }
    data_.is_pulsed = end_ms <= pulsed_until_ms_ ? 1 : 0;
}

void BeatMaps::after_step(std::int64_t step, double step_ms, int span, const void* before,
                          const void* after) {
    const double every_ms = std::min(0.5, settings_.shortest_beat_ms / 8);
    if ((step + 1) % std::max<std::int64_t>(1, std::llround(every_ms / step_ms)) >= span) return;
    kernels_.sample_rest({before, after, static_cast<double>(step + 1 - span) * step_ms, span * step_ms,
                          settings_.deepest_rest_mV, data_},
                         share_.launch(8));
}

void BeatMaps::observe_jump(const void* before, const void* after, double time_ms) {
    data_.is_pulsed = 0;
    kernels_.observe_jump({.before = before, .after = after, .start_ms = time_ms, .beats = data_},
                          share_.launch(8));
    share_.device().synchronize();
}

ScalarArray BeatMaps::activation_ms(int record) const {
    kernels_.keep_beats(data_, share_.launch(8));
    return time_plane(record);
}

ScalarArray BeatMaps::measure(int record, int index) const {
    kernels_.keep_beats(data_, share_.launch(8));
    return measure_plane(record, index);
}

std::optional<ScalarArray> BeatMaps::find_map(const std::string& name) const {
    const std::vector<std::string> measures = settings_.measures();
    for (const MappedBeat& beat : settings_.mapped_beats()) {
        if (name == beat.prefix + "activation_ms") return activation_ms(beat.record);
        for (int index = 0; index < data_.measures; ++index) {
            if (name == beat.prefix + measures[index]) return measure(beat.record, index);
        }
    }
    return std::nullopt;
}

void BeatMaps::sample(const DeviceArray<Slot>& slots, double* rows) const {
    if (slots.size() > 0)
        kernels_.sample_beats({slots.data(), rows, data_}, {static_cast<int>(slots.size())});
}

BeatMaps::Totals BeatMaps::totals() const {
    // Whole ticks add up to the same in any order, and so in any partition.
    __extension__ using Ticks = __int128;
    constexpr double ticks_per_ms = 0x1p32;
    Ticks sum = 0;
    Totals totals;
    const ScalarArray times_ms = activation_ms();
    const auto end = static_cast<std::size_t>(share_.own().end);
    for (std::size_t first = share_.own().begin; first < end; first += slots_at_a_time) {
        for (const double time_ms : times_ms.read(first, std::min(slots_at_a_time, end - first))) {
            if (std::isnan(time_ms)) continue;
            sum += std::llround(time_ms * ticks_per_ms);
            totals = {totals.activated + 1, 0, std::max(totals.last_ms, time_ms)};
        }
    }
    Team& team = share_.team();
    return {team.reduce(totals.activated, std::plus()),
            static_cast<double>(team.reduce(sum, std::plus())) / ticks_per_ms,
            team.reduce(totals.last_ms, std::ranges::max)};
}

bool BeatMaps::has_refractory_nodes() const {
    return share_.team().any(std::ranges::any_of(plane(kernel::plane_stage).read_floats(), [](float stage) {
        return stage <= kernel::refractory_stage;
    }));
}

std::map<std::string, ScalarArray> BeatMaps::saved_planes() const {
    std::map<std::string, ScalarArray> planes;
    for (int index = 0; const char* name : {"level", "rising", "stage", "count", "upstroke", "weight", "rest",
                                            "peak", "alternans"})
        planes[fmt::format("beats/{}", name)] = plane(index++);
    std::vector<std::string> records = {"previous", "latest", fmt::format("from {}", settings_.from_ms)};
    for (const int number : settings_.chosen) records.push_back(std::to_string(number));
    for (int record = 0; record < settings_.records(); ++record) {
        if (record != kernel::record_previous)
            planes[fmt::format("beats/{}/activation_ms", records[record])] = time_plane(record);
        for (int index = 0; const std::string& name : settings_.measures())
            planes[fmt::format("beats/{}/{}", records[record], name)] = measure_plane(record, index++);
    }
    return planes;
}

void BeatMaps::save(StateSink& sink) const {
    sink.put_numbers(beat_settings_name, std::array{settings_.threshold_mV.value_or(NAN), settings_.from_ms,
                                                    data_.rules.foot_mV});
    for (const auto& [name, values] : saved_planes()) sink.put(name, values);
}

void BeatMaps::restore(const StateSource& source, const ScalarArray& voltage_mV) {
    const std::vector<double> saved = source.numbers(beat_settings_name);
    if (saved.size() == 2) return take_single_beats(source, voltage_mV);
    bool lacks_some = false;
    for (auto& [name, values] : saved_planes())
        lacks_some = (!source.take(name, values) && !name.starts_with("beats/from")) || lacks_some;
    std::vector<double> rising_mV = plane(kernel::plane_rising).read_all();
    const std::vector<double> stages = plane(kernel::plane_stage).read_all();
    for (std::size_t at = 0; at < stages.size(); ++at)
        rising_mV[at] += stages[at] > kernel::refractory_stage ? data_.rules.foot_mV - saved.at(2) : 0;
    plane(kernel::plane_rising).write(share_.own().begin, rising_mV);
    if (saved[1] != settings_.from_ms) {
        std::vector<double> counts = plane(kernel::plane_count).read_all();
        for (double& count : counts) count = std::abs(count);
        plane(kernel::plane_count).write(share_.own().begin, counts);
    }
    if (std::isnan(saved[0]) == settings_.threshold_mV.has_value() || saved[1] != settings_.from_ms)
        plane(kernel::plane_weight).fill(settings_.threshold_mV ? -HUGE_VAL : 0);
    if (lacks_some && share_.team().any(std::ranges::any_of(plane(kernel::plane_count).read_floats(),
                                                            [](float count) { return count != 0; })))
        warn("the beats before the checkpoint keep only the measures that were asked for then.");
}

// A checkpoint of format 1 has one beat of each node. Its level is NaN before that, and infinite after it.
void BeatMaps::take_single_beats(const StateSource& source, const ScalarArray& voltage_mV) {
    const auto take = [&](const char* name) {
        std::vector<double> values(slots_, NAN);
        source.take(name, share_.own().begin, values);
        return values;
    };
    const std::vector<double> now_mV = voltage_mV.read_all();
    const std::vector<double> rests_mV = take("beats/rest");
    const std::vector<double> peaks_mV = take("beats/peak");
    std::vector<double> levels_mV = take("beats/level");
    std::vector<double> rising_mV = peaks_mV;
    std::vector<double> stages(slots_, kernel::last_stage);
    std::vector<double> counts(slots_);
    const std::vector<kernel::BeatStage> order = list_stages(settings_.levels);
    for (std::size_t at = 0; at < slots_; ++at) {
        counts[at] = std::isnan(levels_mV[at]) ? 0 : 1;
        const auto level_of = [&](int stage) { return std::lerp(peaks_mV[at], rests_mV[at], 0.01 * stage); };
        int stage = std::isfinite(levels_mV[at]) ? kernel::upstroke_stage : kernel::last_stage;
        while (stage < kernel::last_stage && now_mV[at] <= level_of(stage)) stage = order[stage].next;
        stages[at] = stage;
        levels_mV[at] = stage < kernel::last_stage ? level_of(stage) : NAN;
        if (stage > kernel::refractory_stage) rising_mV[at] = rests_mV[at] + data_.rules.foot_mV;
    }
    const Slot first = share_.own().begin;
    plane(kernel::plane_level).write(first, levels_mV);
    plane(kernel::plane_rising).write(first, rising_mV);
    plane(kernel::plane_stage).write(first, stages);
    plane(kernel::plane_count).write(first, counts);
    plane(kernel::plane_rest).write(first, rests_mV);
    plane(kernel::plane_peak).write(first, peaks_mV);
    time_plane(kernel::record_latest).write(first, take("beats/activation"));
    measure_plane(kernel::record_latest, settings_.apd90_measure()).write(first, take("beats/apd"));
}

BeatMaps::LowBeats BeatMaps::find_low_beats(const Geometry& geometry, const ScalarArray& voltage_mV) const {
    const double threshold_mV = data_.rules.threshold_mV;
    LowBeats found{.lowest_peak_mV = threshold_mV};
    const ScalarArray times_ms = activation_ms();
    const auto end = static_cast<std::size_t>(share_.own().end);
    for (std::size_t first = share_.own().begin; first < end; first += slots_at_a_time) {
        const std::size_t count = std::min(slots_at_a_time, end - first);
        const std::vector<double> mapped_ms = times_ms.read(first, count);
        const std::vector<double> peak = plane(kernel::plane_weight).read(first, count);
        const std::vector<double> rest = plane(kernel::plane_rising).read(first, count);
        const std::vector<double> now = voltage_mV.read(first, count);
        for (std::size_t at = 0; at < count; ++at) {
            // A node still on its upstroke has not peaked yet.
            const bool has_peaked = peak[at] - rest[at] > 0.45 * settings_.amplitude_mV &&
                                    settings_.polarity * now[at] < peak[at];
            if (has_peaked && std::isnan(mapped_ms[at]) && peak[at] < threshold_mV &&
                geometry.is_used(static_cast<Slot>(first + at))) {
                ++found.nodes;
                found.lowest_peak_mV = std::min(found.lowest_peak_mV, peak[at]);
            }
        }
    }
    return {share_.team().reduce(found.nodes, std::plus()),
            settings_.polarity * share_.team().reduce(found.lowest_peak_mV, std::ranges::min)};
}

}  // namespace tecido
