#include "physics/beat_maps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tecido {

namespace {

constexpr double rest_sampling_ms = 0.5;
/// Of the amplitude: above a pacemaker's drift, and reached at the very foot of a wave.
constexpr double calm_rise_per_ms = 4e-4;
/// Slots read from the device at a time.
constexpr std::size_t part = 1 << 20;

}  // namespace

double BeatMaps::device_bytes(Slot slots, Precision precision) {
    return static_cast<double>(slots * (sizeof(double) + 4 * scalar_bytes(precision)));
}

BeatMaps::BeatMaps(Device& device, Precision precision, Kernel sample_rest, Slot slots,
                   const BeatSettings& settings)
    : sample_rest_(std::move(sample_rest)),
      items_(slots / device.shape(precision).lanes),
      settings_(settings),
      activation_ms_(device, Precision::full, slots),
      apd_ms_(device, precision, slots),
      rest_mV_(device, precision, slots),
      peak_mV_(device, precision, slots),
      level_mV_(device, precision, slots),
      data_{static_cast<double*>(activation_ms_.data()),
            apd_ms_.data(),
            rest_mV_.data(),
            peak_mV_.data(),
            level_mV_.data(),
            settings.from_ms,
            settings.threshold_mV} {
    for (ScalarArray* unknown : {&activation_ms_, &apd_ms_, &level_mV_})
        unknown->fill(std::numeric_limits<double>::quiet_NaN());
}

void BeatMaps::start(Slot first, std::span<const double> voltages_mV) {
    rest_mV_.write(first, voltages_mV);
    peak_mV_.write(first, voltages_mV);
}

void BeatMaps::after_step(std::int64_t step, double step_ms, const void* before, const void* after) {
    if ((step + 1) % std::max<std::int64_t>(1, std::llround(rest_sampling_ms / step_ms)) != 0) return;
    const kernel::RestArguments arguments{before,
                                          after,
                                          calm_rise_per_ms * settings_.amplitude_mV * step_ms,
                                          settings_.highest_rest_mV,
                                          static_cast<double>(step) * step_ms >= settings_.from_ms ? 1 : 0,
                                          data_};
    sample_rest_(&arguments, {.items = items_, .cost = 8});
}

BeatMaps::Totals BeatMaps::totals() const {
    Totals totals;
    for (std::size_t first = 0; first < activation_ms_.size(); first += part) {
        for (const double time_ms :
             activation_ms_.read(first, std::min(part, activation_ms_.size() - first))) {
            if (!std::isnan(time_ms))
                totals = {totals.activated + 1, totals.sum_ms + time_ms, std::max(totals.last_ms, time_ms)};
        }
    }
    return totals;
}

BeatMaps::LowBeats BeatMaps::find_low_beats(const Geometry& geometry, const ScalarArray& voltage_mV) const {
    const double least_rise_mV = 0.45 * settings_.amplitude_mV;
    LowBeats found{.lowest_peak_mV = data_.threshold_mV};
    for (std::size_t first = 0; first < peak_mV_.size(); first += part) {
        const std::size_t count = std::min(part, peak_mV_.size() - first);
        const std::vector<double> peak = peak_mV_.read(first, count);
        const std::vector<double> rest = rest_mV_.read(first, count);
        const std::vector<double> now = voltage_mV.read(first, count);
        for (std::size_t at = 0; at < count; ++at) {
            // A node still on its upstroke has not peaked yet.
            const bool has_peaked = peak[at] - rest[at] > least_rise_mV && now[at] < peak[at];
            // Nor is it a beat when a node comes back to rest from an anode's pull.
            const bool has_left_rest = peak[at] > settings_.highest_rest_mV ||
                                       settings_.highest_rest_mV == BeatSettings().highest_rest_mV;
            if (has_peaked && has_left_rest && peak[at] < data_.threshold_mV &&
                geometry.is_used(static_cast<Slot>(first + at))) {
                ++found.nodes;
                found.lowest_peak_mV = std::min(found.lowest_peak_mV, peak[at]);
            }
        }
    }
    return found;
}

}  // namespace tecido
