#pragma once

// The kernels of ImplicitDiffusion.

#include "discretize/kernels/operators.hpp"
#include "linalg/kernels/cg.hpp"
#include "physics/kernels/beats.hpp"

namespace tecido::kernel {

/// mass * (1 - theta dt L), which is symmetric.
template <class Operator>
struct ImplicitSystem {
    using Data = ImplicitSystemData;

    TECIDO_INLINE static Real multiply(const Data& data, const Scalar* values, Index slot, Real centre) {
        return load(static_cast<const Scalar*>(data.masses) + slot) *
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
    Real rate = splat(arguments.theta) * rate_of(arguments.after);
    if (arguments.theta < 1) rate += splat(1 - arguments.theta) * rate_of(arguments.before);
    store(&at(arguments.right_side, slot), load(static_cast<const Scalar*>(arguments.system.masses) + slot) *
                                               (rate - load(&at(arguments.current, slot))));
}

TECIDO_INLINE void apply_correction(const ImplicitArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const Real correction = load(static_cast<const Scalar*>(arguments.correction) + slot);
    const Real after = load(&at(arguments.after, slot)) + splat(arguments.step_ms) * correction;
    store(&at(arguments.current, slot), load(&at(arguments.current, slot)) + correction);
    store(&at(arguments.after, slot), after);
    observe_lanes(
        arguments.beats, slot, load(static_cast<const Scalar*>(arguments.system.masses) + slot) > splat(0),
        load(&at(arguments.beats.level_mV, slot)), load(static_cast<const Scalar*>(arguments.before) + slot),
        after, arguments.start_ms, arguments.step_ms);
}

}  // namespace tecido::kernel
