#pragma once

#include "physics/cardiac/tissue/stepper.hpp"

namespace tecido {

/// Decides when a whole tissue is at rest. Some steps are then taken as one *stride*, at the last of them.
///
/// Now and then, a sweep reports for how many steps all nodes keep V and their states within the tolerance.
/// A stride ends at a multiple of its length, or just before a stimulus. It learns of that only in the
/// stimulus's own step, so a checkpoint does not depend on later pulses.
class RestStrides {
public:
    explicit RestStrides(const SteppedTissue& tissue);

    /// Those that have been put off before a step.
    [[nodiscard]] int steps_owed(std::int64_t step) const {
        return step < end_ ? static_cast<int>(step - begin_) : 0;
    }
    /// Whether a step is put off too.
    [[nodiscard]] bool goes_beyond(std::int64_t step) const { return step + 1 < end_; }
    [[nodiscard]] bool meets_stimulus(std::int64_t step) const;
    void interrupt() { begin_ = end_ = 0; }

    /// What the sweep of a step is to report.
    [[nodiscard]] kernel::RestTest test_for(std::int64_t step) const;
    /// Collective. After that sweep, decides about the next steps.
    void judge(std::int64_t step);

    void save(StateSink& sink) const;
    /// `step` is the next to be taken.
    void restore(const StateSource& source, std::int64_t step);

private:
    Team& team_;
    const LocalStepPlan& plan_;
    int most_steps_;  ///< 0 if there are no strides
    // The steps of the latest stride.
    std::int64_t begin_ = 0;
    std::int64_t end_ = 0;
    std::vector<PulseTrain> trains_;
    unsigned long long mark_;  ///< lower in each test
    DeviceArray<unsigned long long> report_;
};

}  // namespace tecido
