#pragma once

#include "physics/cardiac/tissue/stepper.hpp"

namespace tecido {

/// Decides when a whole tissue is at rest. Some steps are then taken as one *stride*, at the last of them.
///
/// Now and then, a sweep reports for how many steps all nodes keep V and their states within the tolerance.
/// No stimulus may be on during a stride, and it ends at a multiple of its length, when all cells are due.
class RestStrides {
public:
    explicit RestStrides(const SteppedTissue& tissue);

    /// The steps through which V moves in this one: all of a stride at its end, none before that, or else 1.
    [[nodiscard]] int span_of(std::int64_t step) const { return (step + 1) % steps_ == 0 ? steps_ : 0; }
    /// What the sweep of a step is to report.
    [[nodiscard]] kernel::RestTest test_for(std::int64_t step) const;

    /// Collective. After that sweep, decides about the next steps.
    void judge(std::int64_t step);
    /// Gives up a stride if a stimulus is on in what is left of it from a step on.
    void heed_stimuli(std::int64_t step);
    void interrupt() { steps_ = 1; }

    void save(StateSink& sink) const;
    void restore(const StateSource& source);

private:
    Team& team_;
    const LocalStepPlan& plan_;
    int most_steps_;  ///< 0 if there are no strides
    int steps_ = 1;
    std::vector<PulseTrain> trains_;
    unsigned long long mark_;  ///< lower in each test
    DeviceArray<unsigned long long> report_;
};

}  // namespace tecido
