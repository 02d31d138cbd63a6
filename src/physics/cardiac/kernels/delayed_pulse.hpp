#pragma once

#include "device/kernels/dialect.hpp"

namespace tecido::kernel {

/// Adds to a field one step of a pulse that comes later at each of some slots. Untyped pointers are to
/// Scalar.
struct DelayedPulseArguments {
    void* field;
    const Index* slots;
    const double* delays_ms;
    const void* values;
    double factor;
    double on_ms;  ///< without a delay, and from the start of the step
    double duration_ms;
    double step_ms;
};

TECIDO_INLINE void add_delayed_pulse(const DelayedPulseArguments& arguments, Index item) {
    const double on_ms = arguments.on_ms + arguments.delays_ms[item];
    const double off_ms = on_ms + arguments.duration_ms;
    const double lasts_ms =
        (off_ms < arguments.step_ms ? off_ms : arguments.step_ms) - (on_ms > 0 ? on_ms : 0);
    if (lasts_ms <= 0) return;
    const double value = static_cast<const Scalar*>(arguments.values)[item];
    Scalar& target = static_cast<Scalar*>(arguments.field)[arguments.slots[item]];
    target = static_cast<Scalar>(target + arguments.factor * value * (lasts_ms / arguments.step_ms));
}

}  // namespace tecido::kernel
