#pragma once

#include "device/kernels/dialect.hpp"
#include "physics/kernels/arguments.hpp"

namespace tecido::kernel {

TECIDO_INLINE void scatter(const ScatterArguments& arguments, Index item) {
    Scalar& target = static_cast<Scalar*>(arguments.field)[arguments.slots[item]];
    const double value = arguments.values == nullptr ? 1 : static_cast<const Scalar*>(arguments.values)[item];
    target = static_cast<Scalar>(arguments.keep * target + arguments.factor * value);
}

TECIDO_INLINE void gather(const GatherArguments& arguments, Index item) {
    const double first = static_cast<const Scalar*>(arguments.first)[arguments.offsets[item]];
    const double second = static_cast<const Scalar*>(arguments.second)[arguments.offsets[item]];
    static_cast<Scalar*>(arguments.output)[item] =
        static_cast<Scalar>(arguments.weight == 1 ? second : first + arguments.weight * (second - first));
}

/// An item is one period.
TECIDO_INLINE void repeat(const RepeatArguments& arguments, Index item) {
    Scalar* output = static_cast<Scalar*>(arguments.output) + static_cast<Offset>(item) * arguments.period;
    for (Index index = 0; index < arguments.period; ++index)
        output[index] = static_cast<const Scalar*>(arguments.values)[index];
}

}  // namespace tecido::kernel
