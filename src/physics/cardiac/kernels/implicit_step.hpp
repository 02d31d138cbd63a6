#pragma once

// The kernels of ImplicitStepper.

#include "linalg/krylov/kernels/cg.hpp"
#include "linalg/sparse/kernels/operators.hpp"
#include "physics/cardiac/kernels/beats.hpp"
#include "physics/cardiac/kernels/front.hpp"

namespace tecido::kernel {

/// mass * (1 - theta dt L), which is symmetric.
template <class Operator>
struct ImplicitSystem {
    using Data = ImplicitSystemData;

    TECIDO_INLINE static Real multiply(const Data& data, const Scalar* values, Index slot, Real centre) {
        return load_at(data.masses, slot) *
               (centre - splat(data.implicit_ms) * Operator::rate(data.rates, values, slot, centre));
    }
};

template <class Operator>
TECIDO_INLINE void pose_correction(const ImplicitArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const auto rate_of = [&](const void* array) {
        const auto* values = static_cast<const Scalar*>(array);
        return Operator::rate(arguments.system.rates, values, slot, load(values + slot));
    };
    const auto corrected_rate_of = [&](const void* voltages) {
        return rate_of(voltages) +
               (arguments.front.is_in_field != 0
                    ? front_current_in_field<Operator>(arguments.front, voltages, arguments.potential, slot)
                    : front_current<Operator>(arguments.front, voltages, slot));
    };
    Real rate = splat(arguments.theta) * corrected_rate_of(arguments.after);
    if (arguments.theta < 1) rate += splat(1 - arguments.theta) * corrected_rate_of(arguments.before);
    if (arguments.potential != nullptr) rate += rate_of(arguments.potential);
    store_at(arguments.right_side, slot,
             load_at(arguments.system.masses, slot) * (rate - load_at(arguments.current, slot)));
}

TECIDO_INLINE void apply_correction(const ImplicitArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const Real correction = load_at(arguments.correction, slot);
    const Real after = load_at(arguments.after, slot) + splat(arguments.step_ms) * correction;
    const Real current = load_at(arguments.current, slot) + correction;
    const Real stimulus = arguments.stimulus == nullptr ? splat(0) : load_at(arguments.stimulus, slot);
    store_at(arguments.current, slot, current);
    store_at(arguments.after, slot, after);
    observe_lanes(arguments.beats, slot, load_at(arguments.system.masses, slot) > splat(0),
                  load_at(arguments.beats.level_mV, slot), load_at(arguments.before, slot), after,
                  stimulus + current, arguments.start_ms, arguments.step_ms);
}

}  // namespace tecido::kernel
