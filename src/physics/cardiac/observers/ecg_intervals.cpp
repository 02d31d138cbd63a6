#include "physics/cardiac/observers/ecg_intervals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tecido {

namespace {

/// Slopes are taken over this much, so that rounding and the grid's ripple do not pick the steepest.
constexpr double chord_ms = 4;
/// Signals are read at such intervals from the onset on, so a beat reads the same whenever it starts.
constexpr double reading_ms = 0.1;
/// The last upstroke still shows for so long after its activation.
constexpr double qrs_overhang_ms = 2;

/// Heights at even times.
struct Stretch {
    Stretch(const EcgSignal& signal, double first_ms, double last_ms) : from_ms(first_ms) {
        for (int at = 0; time_ms(at) <= last_ms + 1e-6; ++at)
            heights_mV.push_back(signal.height_mV(time_ms(at)));
    }

    [[nodiscard]] int size() const { return static_cast<int>(heights_mV.size()); }
    [[nodiscard]] double time_ms(int at) const { return from_ms + at * reading_ms; }
    [[nodiscard]] double peak_to_peak_mV() const {
        return std::ranges::max(heights_mV) - std::ranges::min(heights_mV);
    }
    [[nodiscard]] double furthest_from(double level_mV) const {
        return std::max(std::ranges::max(heights_mV) - level_mV, level_mV - std::ranges::min(heights_mV));
    }

    double from_ms;
    std::vector<double> heights_mV;
};

/// The complex lasts while the lead moves fast. It ends with the last upstroke at the latest, and earlier if
/// the lead has long been still near its baseline, since late potentials are no part of it.
std::optional<QrsComplex> find_qrs(const EcgSignal& lead, const EcgBeat& beat) {
    constexpr double longest_pause_ms = 20;
    if (lead.times_ms.back() < beat.activated_ms + qrs_overhang_ms) return std::nullopt;
    const Stretch wave(lead, beat.onset_ms, beat.activated_ms + qrs_overhang_ms);
    const auto change_mV = [&](int at, double span_ms) {
        return std::abs(lead.height_mV(wave.time_ms(at) + span_ms) - wave.heights_mV[at]);
    };
    double fastest_mV = 0;
    for (int at = 0; at < wave.size(); ++at) fastest_mV = std::max(fastest_mV, change_mV(at, -chord_ms));
    const double amplitude_mV = wave.peak_to_peak_mV();
    const double least_mV = std::min(0.05 * fastest_mV, 0.02 * amplitude_mV);
    if (!(least_mV > 0)) return std::nullopt;
    int start = 0;
    while (change_mV(start, -chord_ms) < least_mV) ++start;
    int end = start;
    bool has_peaked = false;
    for (int at = start, busy = start; at < wave.size(); ++at) {
        const double height_mV = std::abs(wave.heights_mV[at]);
        has_peaked = has_peaked || height_mV > 0.45 * amplitude_mV;
        if (change_mV(at, chord_ms) >= least_mV) busy = end = at;
        if (height_mV > 0.1 * amplitude_mV) busy = at;
        if (has_peaked && (at - busy) * reading_ms > longest_pause_ms) break;
    }
    return QrsComplex{start * reading_ms, end * reading_ms};
}

/// 0 up to `low`, 1 from `high` on, and linear between.
double ramp(double value, double low, double high) {
    return std::clamp((value - low) / (high - low), 0.0, 1.0);
}

/// The tangent method. Each limb that returns towards the baseline has a tangent at its steepest point, and
/// overrules the limbs before it. A limb that is low, or hardly distinct from the last, does so only in part.
/// The end therefore moves smoothly as a second lobe or a notch grows, where any threshold would make it
/// jump.
std::optional<double> find_t_end(const EcgSignal& lead, const Stretch& wave, double baseline_mV) {
    const double amplitude_mV = wave.furthest_from(baseline_mV);
    const auto height = [&](int at) { return wave.heights_mV[at] - baseline_mV; };
    std::vector<double> speeds(wave.size());
    for (int at = 0; at < wave.size(); ++at) {
        const double fall_mV =
            lead.height_mV(wave.time_ms(at) - chord_ms / 2) - lead.height_mV(wave.time_ms(at) + chord_ms / 2);
        speeds[at] = std::max(0.0, (height(at) > 0 ? fall_mV : -fall_mV) / chord_ms);
    }
    double sum_ms = 0;
    double weights = 0;
    for (int at = 1; at + 1 < wave.size(); ++at) {
        if (speeds[at] < speeds[at - 1] || speeds[at] <= speeds[at + 1]) continue;
        int top = at;
        for (int before = at; before >= 0 && speeds[before] <= speeds[at] && speeds[top] > 0; --before) {
            if (speeds[before] < speeds[top]) top = before;
        }
        const double weight = ramp(std::abs(height(top)) / amplitude_mV, 0.05, 0.2) *
                              ramp(1 - speeds[top] / speeds[at], 0.1, 0.5);
        if (weight == 0) continue;
        // The tangent of a shoulder may reach far beyond its own lobe.
        int foot = at;
        while (foot + 1 < wave.size() && height(foot) * std::copysign(1, height(at)) > 0) ++foot;
        const double end_ms =
            std::min(wave.time_ms(at) + std::abs(height(at)) / speeds[at], wave.time_ms(foot));
        sum_ms = std::lerp(sum_ms, end_ms, weight);
        weights = std::lerp(weights, 1.0, weight);
    }
    return weights > 0 ? std::optional(sum_ms / weights) : std::nullopt;
}

/// Of the last deflection that reaches a third of the largest.
int find_t_peak(const Stretch& wave, double baseline_mV) {
    const double amplitude_mV = wave.furthest_from(baseline_mV);
    int peak = wave.size() - 1;
    while (std::abs(wave.heights_mV[peak] - baseline_mV) < amplitude_mV / 3) --peak;
    const double sign = std::copysign(1, wave.heights_mV[peak] - baseline_mV);
    const auto height = [&](int at) { return sign * (wave.heights_mV[at] - baseline_mV); };
    for (int at = peak; at >= 0 && height(at) > 0.7 * height(peak); --at) {
        if (height(at) > height(peak)) peak = at;
    }
    return peak;
}

void measure_t_wave(const EcgSignal& lead, const EcgBeat& beat, EcgIntervals& found) {
    constexpr double shortest_rest_ms = 20;
    constexpr double longest_tail_ms = 100;
    const double last_ms = lead.times_ms.back();
    if (!beat.repolarised_ms || last_ms < *beat.repolarised_ms) return;
    // In the first half of the beat, the notch and the dome of the action potential may outgrow a flat T
    // wave.
    const double delay_ms = std::max(beat.activated_ms + qrs_overhang_ms - beat.onset_ms,
                                     (beat.mean_repolarised_ms - beat.onset_ms) / 2);
    const double first_ms = beat.onset_ms + std::floor(delay_ms / reading_ms) * reading_ms;
    if (first_ms >= last_ms) return;
    const Stretch wave(lead, first_ms, last_ms);
    // Cells that did not start at their steady state move the baseline. If the lead settles clearly
    // elsewhere, that level is the truer.
    const double final_mV = lead.height_mV(last_ms);
    const double swing_mV = wave.furthest_from(final_mV);
    const bool has_settled =
        Stretch(lead, last_ms - shortest_rest_ms, last_ms).peak_to_peak_mV() < 0.02 * swing_mV &&
        std::abs(final_mV) < 0.25 * std::abs(found.qrs_mV);
    const double baseline_mV = has_settled ? final_mV * ramp(std::abs(final_mV) / swing_mV, 0.06, 0.12) : 0;
    const double amplitude_mV = wave.furthest_from(baseline_mV);
    const Stretch rest(lead, std::min(last_ms - shortest_rest_ms, *beat.repolarised_ms + longest_tail_ms),
                       last_ms);
    if (!(amplitude_mV > 1e-3 * std::abs(found.qrs_mV)) ||
        rest.furthest_from(baseline_mV) > 0.1 * amplitude_mV)
        return;
    const std::optional<double> end_ms = find_t_end(lead, wave, baseline_mV);
    if (!end_ms) return;
    const int peak = find_t_peak(wave, baseline_mV);
    found.t_wave_mV = wave.heights_mV[peak] - baseline_mV;
    found.t_peak_ms = wave.time_ms(peak) - beat.onset_ms;
    found.qt_ms = *end_ms - beat.onset_ms;
}

}  // namespace

double EcgSignal::height_mV(double time_ms) const {
    const std::size_t after = std::ranges::upper_bound(times_ms, time_ms) - times_ms.begin();
    if (after == 0) return 0;
    if (after == times_ms.size()) return values_mV.back() - values_mV[0];
    const double share = (time_ms - times_ms[after - 1]) / (times_ms[after] - times_ms[after - 1]);
    return std::lerp(values_mV[after - 1], values_mV[after], share) - values_mV[0];
}

EcgIntervals measure_intervals(const EcgSignal& lead, const EcgBeat& beat) {
    EcgIntervals found;
    for (std::size_t at = 1; at < lead.times_ms.size() && lead.times_ms[at - 1] < beat.activated_ms; ++at) {
        const double height_mV = lead.values_mV[at] - lead.values_mV[0];
        if (std::abs(height_mV) > std::abs(found.qrs_mV)) found.qrs_mV = height_mV;
    }
    if (!beat.has_onset) return found;
    found.qrs = find_qrs(lead, beat);
    measure_t_wave(lead, beat, found);
    return found;
}

std::optional<QrsComplex> whole_qrs(const std::vector<EcgIntervals>& leads) {
    double tallest_mV = 0;
    for (const EcgIntervals& lead : leads) tallest_mV = std::max(tallest_mV, std::abs(lead.qrs_mV));
    std::optional<QrsComplex> whole;
    for (const EcgIntervals& lead : leads) {
        // A lead that symmetry keeps at zero shows only rounding.
        if (!lead.qrs || std::abs(lead.qrs_mV) < 1e-3 * tallest_mV) continue;
        whole = {std::min(whole.value_or(*lead.qrs).start_ms, lead.qrs->start_ms),
                 std::max(whole.value_or(*lead.qrs).end_ms, lead.qrs->end_ms)};
    }
    return whole;
}

double net_area(const EcgSignal& lead, double from_ms, double until_ms) {
    double area = 0;
    for (const double height_mV : Stretch(lead, from_ms, until_ms).heights_mV) area += height_mV * reading_ms;
    return area;
}

std::optional<double> frontal_axis_deg(double lead_I, double lead_II) {
    if (lead_I == 0 && lead_II == 0) return std::nullopt;
    // Lead II lies at 60 degrees in Einthoven's triangle.
    return std::atan2((2 * lead_II - lead_I) / std::numbers::sqrt3, lead_I) * 180 / std::numbers::pi;
}

Electrogram measure_unipolar(const EcgSignal& signal) {
    const auto& [times_ms, values_mV] = signal;
    Electrogram found{.peak_to_peak_mV = std::ranges::max(values_mV) - std::ranges::min(values_mV)};
    std::vector<double> falls;
    for (std::size_t at = 0; at + 1 < times_ms.size(); ++at) {
        // The chord across an artefact is no slope.
        const double span_ms = times_ms[at + 1] - times_ms[at];
        const bool is_gap = span_ms > 1.5 * (times_ms.back() - times_ms.end()[-2]);
        falls.push_back(is_gap ? 0 : (values_mV[at] - values_mV[at + 1]) / span_ms);
    }
    const std::size_t steepest = std::ranges::max_element(falls) - falls.begin();
    if (falls.empty() || !(falls[steepest] > 0)) return found;
    double share = 0.5;
    // The top of the parabola through three slopes.
    if (steepest > 0 && steepest + 1 < falls.size()) {
        const double before = falls[steepest] - falls[steepest - 1];
        const double after = falls[steepest] - falls[steepest + 1];
        share = before / (before + after);
    }
    found.activation_ms = std::lerp(times_ms[steepest], times_ms[steepest + 1], share);
    found.steepest_fall_mV_per_ms = falls[steepest];
    return found;
}

Electrogram measure_bipolar(const EcgSignal& signal) {
    const auto& [times_ms, values_mV] = signal;
    Electrogram found = measure_unipolar(signal);
    const auto [lowest_mV, highest_mV] = std::ranges::minmax(values_mV);
    const double half_mV = std::max(highest_mV - values_mV[0], values_mV[0] - lowest_mV) / 2;
    double sum_ms = 0;
    double weights = 0;
    for (std::size_t at = 0; at < times_ms.size(); ++at) {
        const double weight = std::max(0.0, std::abs(values_mV[at] - values_mV[0]) - half_mV);
        sum_ms += weight * times_ms[at];
        weights += weight;
    }
    found.activation_ms = weights > 0 ? std::optional(sum_ms / weights) : std::nullopt;
    return found;
}

}  // namespace tecido
