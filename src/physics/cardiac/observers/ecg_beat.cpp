#include "physics/cardiac/observers/ecg_beat.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

namespace {

/// Of the nodes that have activated.
struct BeatExtent {
    double first_ms = HUGE_VAL;
    double last_ms = -HUGE_VAL;
    double repolarised_ms = -HUGE_VAL;
    double nodes = 0;
    double repolarised_nodes = 0;
    double repolarised_sum_ms = 0;
};

BeatExtent joined(const BeatExtent& one, const BeatExtent& other) {
    return {std::min(one.first_ms, other.first_ms),
            std::max(one.last_ms, other.last_ms),
            std::max(one.repolarised_ms, other.repolarised_ms),
            one.nodes + other.nodes,
            one.repolarised_nodes + other.repolarised_nodes,
            one.repolarised_sum_ms + other.repolarised_sum_ms};
}

constexpr int slots_a_read = 1 << 17;

/// The stretch of time without a long pause in which most nodes activated. The others may have only felt a
/// pulse that was blocked.
std::pair<double, double> find_main_wave_ms(const FieldSimulation& simulation) {
    constexpr double bin_ms = 25;
    const ScalarArray activation = simulation.field(activation_map);
    const IndexRange own = simulation.share().own();
    std::vector<double> counts(static_cast<std::size_t>(simulation.time_ms() / bin_ms) + 2);
    for (Slot first = own.begin; first < own.end; first += slots_a_read) {
        for (const double time_ms : activation.read(first, std::min(slots_a_read, own.end - first))) {
            if (!std::isnan(time_ms)) ++counts.at(static_cast<std::size_t>(std::max(0.0, time_ms) / bin_ms));
        }
    }
    simulation.share().team().reduce_each(std::span(counts), std::plus());
    std::tuple<double, double, double> most = {};
    double nodes = 0;
    double from_ms = 0;
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        const double end_ms = static_cast<double>(bin + 1) * bin_ms;
        nodes += counts[bin];
        if (nodes > std::get<0>(most)) most = {nodes, from_ms, end_ms};
        if (bin >= 2 && counts[bin] + counts[bin - 1] + counts[bin - 2] == 0)
            std::tie(nodes, from_ms) = std::pair(0.0, end_ms);
    }
    return {std::get<1>(most), std::get<2>(most)};
}

BeatExtent measure_extent(const FieldSimulation& simulation) {
    const ScalarArray activation = simulation.field(activation_map);
    const ScalarArray duration = simulation.field(apd90_map);
    const IndexRange own = simulation.share().own();
    const auto [from_ms, until_ms] = find_main_wave_ms(simulation);
    BeatExtent extent;
    for (Slot first = own.begin; first < own.end; first += slots_a_read) {
        const int size = std::min(slots_a_read, own.end - first);
        const std::vector<double> times_ms = activation.read(first, size);
        const std::vector<double> durations_ms = duration.read(first, size);
        for (int at = 0; at < size; ++at) {
            if (!(times_ms[at] >= from_ms && times_ms[at] < until_ms)) continue;
            const bool has_ended = !std::isnan(durations_ms[at]);
            const double end_ms = has_ended ? times_ms[at] + durations_ms[at] : 0;
            extent = joined(extent, {times_ms[at], times_ms[at], end_ms, 1, has_ended ? 1.0 : 0.0, end_ms});
        }
    }
    return simulation.share().team().reduce(extent, joined);
}

}  // namespace

std::optional<EcgBeat> find_mapped_beat(const CardiacCase& settings, const FieldSimulation& simulation) {
    constexpr double longest_latency_ms = 20;
    constexpr double foot_ms = 2;
    // A few cells that stay depolarised hardly show in a lead.
    constexpr double least_repolarised_share = 0.95;
    const BeatExtent extent = measure_extent(simulation);
    if (extent.nodes == 0) return std::nullopt;
    const double from_ms = settings.beats.from_ms;
    // A pulse that outlasts activation, such as a steady field, counts only if there is no other.
    std::pair<bool, double> cause = {false, -HUGE_VAL};
    for (const PulseTrain& train : settings.muscle_pulse_trains()) {
        const std::optional<double> start_ms = train.last_start_before(extent.first_ms + 1e-9);
        if (start_ms &&
            *start_ms >= std::max(from_ms, extent.first_ms - longest_latency_ms - train.duration_ms) - 1e-9)
            cause = std::max(cause, {*start_ms + train.duration_ms <= extent.last_ms, *start_ms});
    }
    const double pulse_ms = cause.second;
    const bool is_paced = pulse_ms >= 0;
    // Tissue that starts from an activation map may be in the middle of a beat.
    const bool starts_at_rest = from_ms == 0 && !(settings.prepacing && settings.prepacing->activation_ms);
    EcgBeat beat{.onset_ms = is_paced ? pulse_ms : std::max(from_ms, extent.first_ms - foot_ms),
                 .activated_ms = extent.last_ms,
                 .has_onset = is_paced || starts_at_rest || extent.first_ms > from_ms + foot_ms};
    if (extent.repolarised_nodes < least_repolarised_share * extent.nodes) return beat;
    beat.repolarised_ms = std::max(extent.repolarised_ms, extent.last_ms);
    beat.mean_repolarised_ms = extent.repolarised_sum_ms / extent.repolarised_nodes;
    return beat;
}

bool BeatReader::is_artefact(double time_ms, double until_ms) const {
    constexpr double recovery_ms = 1;
    const std::optional<ExtracellularProblem>& outside = case_.extracellular;
    // A row has the potential at the end of its step, which is that of the next step's electrodes.
    const double ahead_ms = time_ms + 2 * step_ms_;
    return outside && std::ranges::any_of(outside->electrodes, [&](const Electrode& electrode) {
               const std::optional<double> start_ms = electrode.pulses.last_start_before(ahead_ms);
               if (!start_ms) return false;
               const double end_ms = *start_ms + electrode.pulses.duration_ms;
               // A steady field is part of the baseline.
               const bool is_steady = *start_ms + recovery_ms < beat_.onset_ms && end_ms >= until_ms;
               return !is_steady && time_ms < end_ms + recovery_ms;
           });
}

void BeatReader::read(std::span<const std::size_t> signals, double until_ms,
                      const std::function<void(std::size_t at, const EcgSignal&)>& visit) const {
    until_ms = std::min(until_ms, case_.end_ms);
    for (const PulseTrain& train : case_.pulse_trains())
        until_ms = std::min(until_ms, train.first_start_from(beat_.activated_ms).value_or(until_ms));
    const double rows = 2 + std::abs(until_ms - beat_.onset_ms) / case_.output.trace_every_ms;
    const auto at_once = static_cast<std::size_t>(std::max(1.0, most_measured_samples / rows));
    for (std::size_t first = 0; first < signals.size(); first += at_once) {
        // If a pulse starts the run, its baseline is the potential of resting tissue.
        EcgSignal signal{.times_ms = {beat_.onset_ms}};
        std::vector<std::vector<double>> columns(std::min(at_once, signals.size() - first), {0.0});
        for (std::vector<double>& column : columns) column.reserve(static_cast<std::size_t>(rows) + 1);
        history_.replay([&](const Rows& some) {
            for (const std::vector<double>& row : some) {
                if (row[0] > until_ms * (1 + 1e-12) || is_artefact(row[0], until_ms)) continue;
                const std::size_t kept = row[0] <= beat_.onset_ms * (1 + 1e-12) ? 0 : signal.times_ms.size();
                signal.times_ms.resize(kept);
                signal.times_ms.push_back(row[0]);
                const std::vector<double> values = layout_.pick(row);
                for (std::size_t at = 0; at < columns.size(); ++at) {
                    columns[at].resize(kept);
                    columns[at].push_back(values[1 + signals[first + at]]);
                }
            }
        });
        for (std::size_t at = 0; at < columns.size(); ++at) {
            signal.values_mV = std::move(columns[at]);
            if (std::ranges::none_of(signal.values_mV, [](double value) { return std::isnan(value); }))
                visit(first + at, signal);
        }
    }
}

}  // namespace tecido
