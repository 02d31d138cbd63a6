#pragma once

// V in an eikonal case, which each node takes from a recorded action potential.

#include "physics/eikonal/kernels/arrival.hpp"

namespace tecido::kernel {

/// Phases are times from the activation. Their signed roots are evenly spaced, so the upstroke has the most.
constexpr int beat_phases = 1024;
constexpr int phases_before_upstroke = 128;
constexpr float phases_per_root_ms = 20;

struct BeatShape {
    float voltages_mV[beat_phases];
    float integrals[beat_phases];  ///< of V above its first value, in mV ms
    float hinge_ms;                ///< the phases after this are stretched to a node's own APD
};

struct NodeBeat {
    Index shape;
    float per_stretch;
};

TECIDO_INLINE float at_phase(const float* values, float phase_ms) {
    const float root = root_of(magnitude(phase_ms)) * phases_per_root_ms;
    const float place =
        lesser(greater((phase_ms < 0 ? -root : root) + phases_before_upstroke, 0.0F), beat_phases - 1.001F);
    const int below = static_cast<int>(place);
    return values[below] + (place - static_cast<float>(below)) * (values[below + 1] - values[below]);
}

/// With a `spread_ms`, the upstroke is the mean over phases that differ by so much.
TECIDO_INLINE float beat_voltage(const BeatShape& shape, float per_stretch, float phase_ms, float spread_ms) {
    constexpr float least_spread_ms = 0.2F;
    constexpr float upstroke_ms = 2;
    const float half_ms = 0.5F * spread_ms;
    if (spread_ms > least_spread_ms && phase_ms < lesser(half_ms + upstroke_ms, shape.hinge_ms))
        return shape.voltages_mV[0] + (at_phase(shape.integrals, phase_ms + half_ms) -
                                       at_phase(shape.integrals, phase_ms - half_ms)) /
                                          spread_ms;
    return at_phase(shape.voltages_mV, lesser(phase_ms, shape.hinge_ms) +
                                           greater(phase_ms - shape.hinge_ms, 0.0F) * per_stretch);
}

/// V after one more beat has been laid over those before it.
TECIDO_INLINE float with_beat(float before_mV, const BeatShape& shape, float per_stretch, float phase_ms,
                              float spread_ms) {
    constexpr float foot_ms = 5;
    if (phase_ms < -foot_ms - spread_ms) return before_mV;
    const float own_mV = beat_voltage(shape, per_stretch, phase_ms, spread_ms);
    return phase_ms > 0 ? own_mV : greater(own_mV, before_mV);
}

struct VoltageArguments {
    const BeatShape* shapes;
    const NodeBeat* nodes;
    const float* times_ms;  ///< of one beat; null for none
    const float* slownesses;
    float since_ms;  ///< the start of that beat
    float width_mm;  ///< over which each node's V is the mean
    int starts_at_rest;
    void* voltages_mV;  ///< of Scalar
};

TECIDO_INLINE void lay_beat(const VoltageArguments& arguments, Index slot) {
    const NodeBeat node = arguments.nodes[slot];
    const BeatShape& shape = arguments.shapes[node.shape];
    Scalar& output = static_cast<Scalar*>(arguments.voltages_mV)[slot];
    const float before_mV = arguments.starts_at_rest != 0 ? shape.voltages_mV[0] : static_cast<float>(output);
    output = arguments.times_ms == nullptr ? before_mV
                                           : with_beat(before_mV, shape, node.per_stretch,
                                                       arguments.since_ms - arguments.times_ms[slot],
                                                       arguments.width_mm * arguments.slownesses[slot]);
}

}  // namespace tecido::kernel
