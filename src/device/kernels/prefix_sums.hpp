#pragma once

#include "device/kernels/dialect.hpp"

namespace tecido::kernel {

/// An item is this many values.
constexpr int prefix_chunk = 32;

struct PrefixArguments {
    Offset* values;
    Offset count;
    Offset* chunks;  ///< null at the top, where there is one
};

TECIDO_INLINE void sum_chunk(const PrefixArguments& arguments, Index item) {
    Offset sum = 0;
    for (Offset at = Offset{item} * prefix_chunk;
         at < Offset{item + 1} * prefix_chunk && at < arguments.count; ++at)
        sum += arguments.values[at];
    arguments.chunks[item] = sum;
}

TECIDO_INLINE void spread_chunk(const PrefixArguments& arguments, Index item) {
    Offset sum = arguments.chunks == nullptr ? 0 : arguments.chunks[item];
    for (Offset at = Offset{item} * prefix_chunk;
         at < Offset{item + 1} * prefix_chunk && at < arguments.count; ++at) {
        const Offset value = arguments.values[at];
        arguments.values[at] = sum;
        sum += value;
    }
}

}  // namespace tecido::kernel
