#pragma once

#include <optional>
#include <vector>

#include "physics/cardiac/plan/cell_plan.hpp"
#include "physics/cardiac/plan/diffusion_plan.hpp"

namespace tecido {

struct LocalStepSettings {
    /// The error of V in one step, as a share of the action potential.
    double tolerance = 1e-4;
    // What the outputs ask of a step.
    double longest_step_ms = 1;
    std::vector<double> whole_spans_ms;  ///< each should be a whole number of steps
};

/// See LocalStepper.
struct LocalStepPlan {
    double step_ms = 0;
    int short_steps = 1;     ///< in a step
    int longest_period = 1;  ///< in steps; a power of two
    // In steps, and powers of two; see RestStrides.
    int shortest_stride = 2;
    int longest_stride = 0;          ///< 0 if there are none
    double fastest_rate_per_ms = 0;  ///< of diffusion
    double tolerance = 0;
    double amplitude_mV = 0;
    std::vector<Slot> stiff_slots;  ///< of the scope, in order

    [[nodiscard]] double short_step_ms() const { return step_ms / short_steps; }
    [[nodiscard]] double longest_ms() const { return step_ms * longest_period; }
    [[nodiscard]] int stages_of_stride(int steps) const {
        return static_cast<int>(stages_for(steps * step_ms * fastest_rate_per_ms, 0));
    }
    [[nodiscard]] int most_stages() const { return stages_of_stride(longest_stride); }
    /// Of all slots, and the list of busy ones.
    [[nodiscard]] int arrays() const { return (short_steps > 1 ? 8 : 4) + std::min(most_stages() - 1, 3); }
    /// How many of some cells a GPU may keep side by side while they are busy, in whole tiles.
    [[nodiscard]] int packed_cells(int cells) const {
        return short_steps > 2 ? std::min(cells / 4, 1 << 19) / 32 * 32 : 0;
    }
};

/// What limits the steps of explicit diffusion.
struct StepLimits {
    double short_step_ms;  ///< that resolves an upstroke; diffusion is planned for it
    double short_reach;    ///< the largest product of a short step and a rate
    /// In a bidomain, how much faster the fastest rate is inside the cells. That part lags by a step.
    std::optional<double> lagging_rate_per_ms;
};

/// Collective. None if these cells or this diffusion need the short step throughout. It may spare diffusion
/// its stages.
std::optional<LocalStepPlan> plan_local_steps(std::span<const CellPlan> cells, DiffusionPlan& diffusion,
                                              const StepLimits& limits, double amplitude_mV,
                                              const LocalStepSettings& settings, const Scope& scope);

}  // namespace tecido
