#pragma once

#include "physics/cardiac/kernels/delayed_pulse.hpp"
#include "physics/cardiac/tissue/stimulus.hpp"

namespace tecido {

/// Adds the stimuli whose start varies from node to node to the others.
///
/// Their nodes are in the order of their delays, so those under a pulse lie side by side, and a step
/// touches no others.
class DelayedStimuli {
public:
    /// Takes those of the stimuli that have delays.
    DelayedStimuli(const Share& share, Kernel<kernel::ScatterArguments> scatter,
                   Kernel<kernel::DelayedPulseArguments> add, const std::vector<StimulusSites>& stimuli);

    /// As in StimulusField, which has all other stimuli.
    void mark_edges(std::int64_t step, double step_ms, const ScalarArray& array, double value);
    const void* for_step(std::int64_t step, double step_ms);
    [[nodiscard]] StimulusField& others() { return others_; }

private:
    struct Train {
        PulseTrain pulses;
        double factor;
        IndexRange nodes;  ///< in the lists below
    };
    /// Some nodes, and the start of one pulse without their delays.
    struct Stretch {
        const Train* train;
        double on_ms;
        IndexRange nodes;
    };

    /// The nodes at which a pulse starts within some times.
    [[nodiscard]] std::vector<Stretch> starting(const Train& train, double from_ms, double until_ms) const;
    void fill(const ScalarArray& array, IndexRange nodes, double value) const;

    Kernel<kernel::ScatterArguments> scatter_;
    Kernel<kernel::DelayedPulseArguments> add_;
    StimulusField others_;
    std::vector<Train> trains_;
    std::vector<double> delays_ms_;
    DeviceArray<double> device_delays_ms_;
    DeviceArray<Slot> slots_;
    ScalarArray values_;
    std::vector<Stretch> added_;  ///< to the field of the others
};

}  // namespace tecido
