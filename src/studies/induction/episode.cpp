#include "studies/induction/episode.hpp"

#include <set>

#include "base/job.hpp"
#include "base/quantile.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

PacedPlace::PacedPlace(const Substrate& substrate, Slot centre) {
    const Geometry& geometry = substrate.geometry();
    const double radius_mm = substrate.protocol.radius_mm;
    std::vector<Slot> reached = {centre};
    std::set<Slot> seen = {centre};
    for (std::size_t next = 0; next < reached.size(); ++next) {
        const double distance_mm =
            length_of(difference(geometry.position_mm(reached[next]), geometry.position_mm(centre)));
        if (distance_mm < radius_mm + geometry.spacing_mm()) under.push_back(reached[next]);
        if (distance_mm > radius_mm + std::max(2.0, geometry.spacing_mm())) {
            around.push_back(reached[next]);
            continue;
        }
        std::ranges::copy_if(substrate.graph.neighbours[reached[next]], std::back_inserter(reached),
                             [&](Slot slot) { return seen.insert(slot).second; });
    }
}

Episode::Episode(const Substrate& substrate, const PacedPlace& place, LiveTissue& tissue, double pulse_ms)
    : substrate_(substrate),
      place_(place),
      tissue_(tissue),
      pulse_ms_(pulse_ms),
      record_(substrate.geometry(), substrate.scale,
              substrate.scale.every_ms * std::floor(pulse_ms / substrate.scale.every_ms)),
      rises_(record_.slots()) {
    take_sample();
}

void Episode::take_sample() {
    tissue_.advance_to(record_.time_ms(record_.samples()));
    stop_if_asked();
    record_.add(tissue_.voltage_mV());
    if (record_.samples() < 2) return;
    const VoltageRecord::Level* before = record_[record_.samples() - 2].data();
    const VoltageRecord::Level* now = record_[record_.samples() - 1].data();
    std::uint8_t* rises = rises_.data();
    const auto laps = static_cast<int>(laps_ms_.size());
    int risen = 0;
    int excited = 0;
    int cycling = 0;
#pragma omp simd reduction(+ : risen, excited, cycling)
    for (Slot slot = 0; slot < record_.slots(); ++slot) {
        const int rise = static_cast<int>(before[slot] < 0) & static_cast<int>(now[slot] >= 0);
        rises[slot] = static_cast<std::uint8_t>(rises[slot] + rise);
        risen += rise;
        excited += static_cast<int>(now[slot] >= 0);
        cycling += static_cast<int>(rises[slot] > laps);
    }
    if (risen > 0) last_rise_ms_ = elapsed_ms();
    if (excited > 0) last_excited_ms_ = elapsed_ms();
    if (cycling >= std::max<std::int64_t>(3, std::ssize(substrate_.cells) / 100))
        laps_ms_.push_back(elapsed_ms());
}

bool Episode::has_settled() const {
    if (!has_cycled()) return false;
    if (std::ssize(laps_ms_) > substrate_.protocol.cycles + InductionSettings::settling_cycles) return true;
    const std::span<const double> last_ms = std::span(laps_ms_).last(4);
    const auto [shortest_ms, longest_ms] =
        std::minmax({last_ms[1] - last_ms[0], last_ms[2] - last_ms[1], last_ms[3] - last_ms[2]});
    return longest_ms < 1.04 * shortest_ms + record_.every_ms();
}

Spread Episode::spread() const {
    return {std::ranges::count_if(rises_, [](std::uint8_t count) { return count > 0; }), last_rise_ms_};
}

bool Episode::is_quiet() const {
    // A wave may be hidden so long in cells that are slow to fire, or in a Purkinje tree.
    const double longest_pause_ms = substrate_.prepared->plan().purkinje ? 150 : 40;
    // Any excited cell may yet fire its neighbour, as at the mouth of a channel. Some never repolarise.
    constexpr double longest_plateau_ms = 1000;
    return elapsed_ms() > std::min(last_excited_ms_, last_rise_ms_ + longest_plateau_ms) +
                              substrate_.protocol.duration_ms + longest_pause_ms;
}

bool Episode::captures() {
    constexpr double longest_latency_ms = 120;
    const auto has_left = [&] {
        const auto has_risen = [&](Slot slot) { return rises_[slot] > 0; };
        return 4 * std::ranges::count_if(place_.around, has_risen) > std::ssize(place_.around);
    };
    while (!has_left() && !is_quiet() && elapsed_ms() < longest_latency_ms) take_sample();
    return has_left();
}

Verdict Episode::judge() {
    while (!is_quiet() && !has_settled() && elapsed_ms() < substrate_.protocol.longest_episode_ms())
        take_sample();
    // The earlier beats may still have been on their way, so only the ancestry can tell what a second rise
    // was.
    if (std::ranges::count_if(rises_, [](std::uint8_t count) { return count > 1; }) < 3 && is_quiet())
        return {};
    const std::array<StimulusReach, 1> stimulus = {
        {{place_.under, {pulse_ms_, pulse_ms_ + substrate_.protocol.duration_ms}}}};
    mark_stimulated(excitations_.emplace(record_, false), record_, stimulus);
    const std::vector<TracedWave> waves = trace_waves(*excitations_, record_, substrate_.graph, stimulus);
    Verdict verdict = judge_waves(*excitations_, waves, record_, substrate_.graph.neighbours, pulse_ms_);
    using enum ReentrySummary::Outcome;
    if (is_quiet() && verdict.outcome == sustained) verdict.outcome = transient;
    if (is_quiet() && verdict.outcome == undecided) verdict.outcome = none;
    if (is_quiet() || !has_cycled()) return verdict;
    // A wave that has gone around so often may have passed from one ancestor to another.
    if (verdict.outcome == transient) verdict.outcome = sustained;
    // Two cycles, since they may alternate.
    verdict.cycle_length_ms = (laps_ms_.back() - laps_ms_[laps_ms_.size() - 3]) / 2;
    return verdict;
}

ReentryCircuit Episode::circuit(double cycle_length_ms) const {
    return trace_circuit(substrate_, record_, excitations_.value(), tissue_.latest_activation_ms(),
                         cycle_length_ms);
}

double Episode::longest_beat_ms() {
    const auto is_excited = [](VoltageRecord::Level level) { return level >= 0; };
    while (std::ranges::any_of(record_[record_.samples() - 1], is_excited) &&
           elapsed_ms() < substrate_.protocol.cycle_length_ms)
        take_sample();
    std::vector<float> durations_ms(record_.slots());
    for (int sample = 0; sample < record_.samples(); ++sample) {
        std::ranges::transform(
            record_[sample], durations_ms, durations_ms.begin(),
            [&, every_ms = static_cast<float>(record_.every_ms())](auto level, float sum_ms) {
                return is_excited(level) ? sum_ms + every_ms : sum_ms;
            });
    }
    std::erase(durations_ms, 0.0F);
    return quantile(durations_ms, 0.9999).value_or(0);
}

}  // namespace tecido
