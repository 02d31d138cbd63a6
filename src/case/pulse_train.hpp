#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace tecido {

class Waveform;

/// Pulses of equal length at equal intervals.
struct PulseTrain {
    double start_ms = 0;
    double duration_ms = 0;
    double period_ms = 0;
    std::int64_t count = 1;
    /// If the start varies from node to node, these are the earliest pulses, and the latest come so much
    /// later.
    double spread_ms = 0;
    std::shared_ptr<const Waveform> waveform;  ///< null if they are rectangular

    [[nodiscard]] double last_start_ms() const {
        return start_ms + static_cast<double>(count - 1) * period_ms;
    }

    /// Empty if no pulse starts before then.
    [[nodiscard]] std::optional<double> last_start_before(double time_ms) const;
    /// Likewise at any node. For pulses that are still spreading then, it is their earliest start.
    [[nodiscard]] std::optional<double> last_start_anywhere_before(double time_ms) const;
    /// Of the pulses that start then or later.
    [[nodiscard]] std::optional<double> first_start_from(double time_ms) const;

    /// The share of a step, counted from 0, during which a pulse is on.
    [[nodiscard]] double share_of_step(std::int64_t step, double step_ms) const {
        return mean_in_step(step, step_ms, nullptr);
    }
    /// A step is given its mean current, so a pulse delivers its exact charge wherever its edges fall.
    [[nodiscard]] double strength_in_step(std::int64_t step, double step_ms) const {
        return mean_in_step(step, step_ms, waveform.get());
    }
    /// The mean over a step of these pulses with some waveform, or none.
    [[nodiscard]] double mean_in_step(std::int64_t step, double step_ms, const Waveform* shape) const;
    /// The first later step whose strength may differ from this one's. Empty once the last pulse is over.
    [[nodiscard]] std::optional<std::int64_t> next_change(std::int64_t step, double step_ms) const;
};

/// A time in steps, made whole if only rounding keeps it from being so.
double in_steps(double time_ms, double step_ms);

}  // namespace tecido
