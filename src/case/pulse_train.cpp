#include "case/pulse_train.hpp"

#include <algorithm>
#include <cmath>

#include "case/waveform.hpp"

namespace tecido {

namespace {

/// A pulse before which all have ended by some time.
std::int64_t first_unfinished(const PulseTrain& train, double time_ms) {
    const double elapsed_ms = time_ms - train.start_ms;
    return train.count > 1 && elapsed_ms > train.period_ms
               ? static_cast<std::int64_t>(elapsed_ms / train.period_ms) - 1
               : 0;
}

}  // namespace

double in_steps(double time_ms, double step_ms) {
    const double steps = time_ms / step_ms;
    const double whole = std::round(steps);
    return std::abs(steps - whole) <= 1e-14 * whole ? whole : steps;
}

std::optional<double> PulseTrain::last_start_before(double time_ms) const {
    if (count == 0 || start_ms >= time_ms) return std::nullopt;
    if (last_start_ms() < time_ms) return last_start_ms();
    return start_ms + (std::ceil(in_steps(time_ms - start_ms, period_ms)) - 1) * period_ms;
}

std::optional<double> PulseTrain::last_start_anywhere_before(double time_ms) const {
    const std::optional<double> first_ms = last_start_before(time_ms);
    return first_ms && *first_ms + spread_ms < time_ms ? *first_ms + spread_ms : first_ms;
}

std::optional<double> PulseTrain::first_start_from(double time_ms) const {
    if (count == 0 || last_start_ms() < time_ms) return std::nullopt;
    return start_ms >= time_ms ? start_ms : last_start_before(time_ms).value_or(0) + period_ms;
}

double PulseTrain::mean_in_step(std::int64_t step, double step_ms, const Waveform* shape) const {
    const auto from = static_cast<double>(step);
    double share = 0;
    for (std::int64_t pulse = first_unfinished(*this, from * step_ms); pulse < count; ++pulse) {
        const double on_ms = start_ms + static_cast<double>(pulse) * period_ms;
        const double on = in_steps(on_ms, step_ms);
        if (on >= from + 1) break;
        const double first = std::max(on, from);
        const double last = std::min(in_steps(on_ms + duration_ms, step_ms), from + 1);
        if (last <= first) continue;
        share +=
            shape == nullptr
                ? last - first
                : (shape->integral_ms((last - on) * step_ms) - shape->integral_ms((first - on) * step_ms)) /
                      step_ms;
    }
    return share;
}

std::optional<std::int64_t> PulseTrain::next_change(std::int64_t step, double step_ms) const {
    constexpr double beyond_any_run = 1e18;
    if (waveform && share_of_step(step, step_ms) > 0) return step + 1;
    const auto from = static_cast<double>(step);
    for (std::int64_t pulse = first_unfinished(*this, from * step_ms); pulse < count; ++pulse) {
        const double on_ms = start_ms + static_cast<double>(pulse) * period_ms;
        for (const double edge : {in_steps(on_ms, step_ms), in_steps(on_ms + duration_ms, step_ms)}) {
            if (edge > from)
                return std::max(step + 1, static_cast<std::int64_t>(std::min(edge, beyond_any_run)));
        }
    }
    return std::nullopt;
}

}  // namespace tecido
