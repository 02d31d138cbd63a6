#pragma once

// See LocalStepper for the method.

#include "physics/cardiac/kernels/cardiac_step.hpp"

namespace tecido::kernel {

template <class Operator>
TECIDO_INLINE void stiff_step(const StiffStepArguments& arguments, Index entry) {
    const ShortStepArguments& common = arguments.common;
    const StepArguments& step = common.step;
    const Index slot = arguments.items[entry] * lanes;
    const Mask is_calm = load_at(arguments.paces, slot) != splat(0);
    Real slope = ExplicitStage<Operator>::current(step.diffusion, slot);
    Real rise = splat(0);
    if (common.rise == nullptr) {
        slope += load_at(arguments.reactions, slot) + stimulus_at(step, slot);
        store_at(common.first_current, entry * lanes, slope);
    } else {
        slope += load_at(common.first_current, entry * lanes);
        rise = load_at(common.rise, slot);
        store_where(is_calm, &at(common.mean, slot),
                    load_at(common.mean, slot) + splat(common.mean_weight) * rise);
    }
    if (common.next_rise != nullptr)
        store_where(is_calm, &at(common.next_rise, slot), rise + slope * splat(step.step_ms));
}

}  // namespace tecido::kernel
