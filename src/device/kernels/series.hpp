#pragma once

#include "device/kernels/index.hpp"

namespace tecido::kernel {

/// The sum of x^(k - First) / k! for k from `First` to `Last`.
template <int First, int Last, auto Splat, class Number>
TECIDO_INLINE Number exponential_series(Number x) {
    double coefficient = 1;
    TECIDO_UNROLL
    for (int term = 2; term <= Last; ++term) coefficient /= term;
    Number sum = Splat(coefficient);
    TECIDO_UNROLL
    for (int term = Last; term > First; --term) {
        coefficient *= term;
        sum = sum * x + Splat(coefficient);
    }
    return sum;
}

}  // namespace tecido::kernel
