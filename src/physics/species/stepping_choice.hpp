#pragma once

#include <algorithm>
#include <array>

namespace tecido {

/// Decides from their costs when implicit steps get a trial, and when they have failed it. Costs are counted
/// in explicit stages, not in seconds, so that runs repeat exactly.
struct SteppingChoice {
    static constexpr double shortest_wait = 32;  ///< in steps
    static constexpr double least_credit = 2000;
    /// After so many steps, what explicit ones would cost is measured again.
    static constexpr double longest_trial = 1000;

    double wait = shortest_wait;
    double steps_to_review = wait;
    /// Of the explicit steps that the implicit ones replace; 0 while the steps are explicit.
    double cost_per_ms = 0;
    double credit = 0;  ///< what implicit steps may still lose
    double gain = 0;    ///< what they have saved in this trial

    [[nodiscard]] bool is_implicit() const { return cost_per_ms > 0; }

    /// Counts an explicit step, and says whether it is time to consider a trial.
    bool is_due() {
        if (--steps_to_review > 0) return false;
        steps_to_review = shortest_wait;
        return true;
    }

    void begin_trial(double explicit_cost_per_ms) {
        cost_per_ms = explicit_cost_per_ms;
        credit = least_credit;
        gain = 0;
        steps_to_review = longest_trial;
    }

    /// Counts an implicit step, which went nowhere if it was rejected. A trial lasts while its steps grow
    /// quickly.
    void charge(double cost, double advance_ms, bool is_growing) {
        const double saved = cost_per_ms * advance_ms - cost;
        gain += saved;
        credit = std::min(credit + saved, std::max({credit, least_credit, 30 * cost}));
        if ((--steps_to_review > 0 && credit > 0) || is_growing) return;
        cost_per_ms = 0;
        // A trial must cost little beside the explicit steps that follow it.
        steps_to_review = wait = gain > 0 ? shortest_wait : std::max(4 * wait, -gain / 8);
    }

    [[nodiscard]] std::array<double, 5> numbers() const {
        return {wait, steps_to_review, cost_per_ms, credit, gain};
    }
};

}  // namespace tecido
