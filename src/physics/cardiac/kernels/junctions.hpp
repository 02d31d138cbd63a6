#pragma once

// See PurkinjeSystem for the method. Untyped pointers are to Scalar on the device.

#include "device/kernels/scalar.hpp"

namespace tecido::kernel {

/// From a node on the other side of a junction.
struct JunctionLink {
    Index source;       ///< its complement, if it is on the same side
    float wait_ms;      ///< from its activation to the pulse
    float rate_per_ms;  ///< of a resistance; 0 for a delay
};

/// A pulse draws V towards a level that fires the cells. Voltages are multiplied by the polarity.
struct JunctionPulse {
    double polarity;
    double level_mV;
    double rate_per_ms;
    double duration_ms;
    double refractory_ms;  ///< a node that has activated so lately takes none
};

/// Where a stepper takes currents that a kernel works out.
struct CurrentInlet {
    void* field;     ///< the sum of all stimuli, by slot
    void* currents;  ///< the kernel's own part of that, by its items
    // With local steps. Only a busy node can take a sudden current, and this slope makes one busy.
    const void* paces;
    void* slopes;
    double alarming_slope;
};

struct JunctionArguments {
    const Index* slots;
    const Index* first_link;
    const JunctionLink* links;
    const void* voltages;
    const double* activations_ms;
    const void* source_voltages;
    const double* source_activations_ms;
    JunctionPulse pulse;
    CurrentInlet inlet;
    double start_ms;
    double step_ms;
};

TECIDO_INLINE void drive_junction_node(const JunctionArguments& arguments, Index item) {
    constexpr double gentle_A_per_F = 0.5;
    const JunctionPulse& pulse = arguments.pulse;
    const Index slot = arguments.slots[item];
    const double own_mV = static_cast<const Scalar*>(arguments.voltages)[slot];
    const double own_ms = arguments.activations_ms[slot] - arguments.start_ms;
    double current = 0;
    double rates_per_ms = 0;
    double share = 0;
    bool is_due = false;
    for (Index at = arguments.first_link[item]; at < arguments.first_link[item + 1]; ++at) {
        const JunctionLink link = arguments.links[at];
        if (link.rate_per_ms > 0) {
            current += link.rate_per_ms *
                       (static_cast<const Scalar*>(arguments.source_voltages)[link.source] - own_mV);
            rates_per_ms += link.rate_per_ms;
            continue;
        }
        const double on_ms = (link.source < 0 ? arguments.activations_ms[~link.source]
                                              : arguments.source_activations_ms[link.source]) +
                             link.wait_ms - arguments.start_ms;
        const double off_ms = on_ms + pulse.duration_ms;
        if (!(on_ms < 2 * arguments.step_ms && off_ms > 0) || own_ms > on_ms - pulse.refractory_ms) continue;
        is_due = true;
        share = greater(share, (lesser(off_ms, arguments.step_ms) - greater(on_ms, 0.0)) / arguments.step_ms);
    }
    // The current lasts for a whole step, in which it must not overshoot.
    current =
        current / (1 + rates_per_ms * arguments.step_ms) +
        share * pulse.rate_per_ms * pulse.polarity * greater(pulse.level_mV - pulse.polarity * own_mV, 0.0);
    const CurrentInlet& inlet = arguments.inlet;
    if (inlet.paces != nullptr && (is_due || magnitude(current) > gentle_A_per_F)) {
        static_cast<Scalar*>(inlet.slopes)[slot] = static_cast<Scalar>(inlet.alarming_slope);
        if (static_cast<const Scalar*>(inlet.paces)[slot] != 0)
            current = lesser(greater(current, -gentle_A_per_F), gentle_A_per_F);
    }
    Scalar& sum = static_cast<Scalar*>(inlet.field)[slot];
    Scalar& last = static_cast<Scalar*>(inlet.currents)[item];
    sum = (sum - last) + static_cast<Scalar>(current);
    last = static_cast<Scalar>(current);
}

/// Copies V and the latest activation of some slots. They are 0 for the slots of other parts.
struct SenseArguments {
    const Index* slots;
    const void* voltages;
    const double* activations_ms;
    Index first_own;
    Index end_own;
    void* copied_voltages;
    double* copied_activations_ms;
};

TECIDO_INLINE void sense_node(const SenseArguments& arguments, Index item) {
    const Index slot = arguments.slots[item];
    const bool is_own = slot >= arguments.first_own && slot < arguments.end_own;
    static_cast<Scalar*>(arguments.copied_voltages)[item] =
        is_own ? static_cast<const Scalar*>(arguments.voltages)[slot] : 0;
    arguments.copied_activations_ms[item] = is_own ? arguments.activations_ms[slot] : 0;
}

}  // namespace tecido::kernel
