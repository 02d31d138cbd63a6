#pragma once

#include "device/kernels/cpu_dialect.hpp"
#include "device/kernels/series.hpp"

namespace tecido::kernel {

constexpr int mantissa_bits = is_single ? 23 : 52;
constexpr int exponent_bias = is_single ? 127 : 1023;
/// Adding this rounds to a whole number, which then stands in the last bits of the sum.
constexpr double rounding_shift = is_single ? 0x1.8p23 : 0x1.8p52;

TECIDO_INLINE Mask to_bits(Real x) { return __builtin_bit_cast(Mask, x); }
TECIDO_INLINE Real from_bits(Mask bits) { return __builtin_bit_cast(Real, bits); }

// Unlike fmin and fmax these keep a NaN in `a`, so that a failure is not hidden. g++ does not find
// the single instructions by itself.
#if defined(__AVX__) && TECIDO_LANES == 8 && defined(TECIDO_SINGLE)
TECIDO_INLINE Real min(Real a, Real b) { return __builtin_ia32_minps256(b, a); }
TECIDO_INLINE Real max(Real a, Real b) { return __builtin_ia32_maxps256(b, a); }
#else
TECIDO_INLINE Real min(Real a, Real b) { return b < a ? b : a; }
TECIDO_INLINE Real max(Real a, Real b) { return b > a ? b : a; }
#endif

TECIDO_INLINE Real abs(Real x) { return from_bits(to_bits(x) & ~to_bits(splat(-0.0))); }

TECIDO_INLINE Real power_of_two_below(Real x) { return from_bits(to_bits(x) & to_bits(splat(infinity))); }

/// Stops short of overflow, so that exp(x) / (1 + exp(x)) is 1 and not NaN.
TECIDO_INLINE Real exp(Real x) {
    // At the lower limit the power of two below has all bits zero, so the result is exactly 0.
    x = max(min(x, splat(is_single ? 80 : 700)), splat(is_single ? -88 : -709));
    const Real shifted = x * splat(1.4426950408889634) + splat(rounding_shift + exponent_bias);
    const Real doublings = shifted - splat(rounding_shift + exponent_bias);
    // ln 2 in two parts, the first so short that its product is exact.
    constexpr double ln2_head = is_single ? 0x1.62e4p-1 : 0x1.62e42feep-1;
    constexpr double ln2_tail = is_single ? 1.4286068203094172e-6 : 1.9082149292705877e-10;
    const Real rest = x - doublings * splat(ln2_head) - doublings * splat(ln2_tail);

    return exponential_series<0, is_single ? 6 : 13, splat>(rest) *
           from_bits(to_bits(shifted) << mantissa_bits);
}

/// Of 0 it gives the logarithm of the least normal number, whose exponential is 0 again.
TECIDO_INLINE Real log(Real x) {
    // x = 2^exponent * m, with m from sqrt(1/2) to sqrt(2); then log m = 2 atanh((m - 1) / (m + 1)).
    const Mask exponent = (to_bits(x) - to_bits(splat(0.70710678118654752))) >> mantissa_bits;
    const Real m = from_bits(to_bits(x) - (exponent << mantissa_bits));
    const Real doublings = from_bits(to_bits(splat(rounding_shift)) + exponent) - splat(rounding_shift);
    const Real ratio = (m - splat(1)) / (m + splat(1));
    const Real square = ratio * ratio;
    constexpr int highest_power = is_single ? 7 : 21;
    Real series = splat(2.0 / highest_power);
    TECIDO_UNROLL
    for (int power = highest_power - 2; power >= 1; power -= 2) series = series * square + splat(2.0 / power);
    const Real result = doublings * splat(0.69314718055994531) + ratio * series;
    return from_bits(to_bits(result) | ~(x >= splat(0)));  // all ones is a NaN
}

#define TECIDO_EACH_LANE(function)                                                                          \
    TECIDO_INLINE Real function(Real x) {                                                                   \
        Real result = {};                                                                                   \
        TECIDO_UNROLL                                                                                       \
        for (int index = 0; index < lanes; ++index) {                                                       \
            result[index] = is_single ? __builtin_##function##f(x[index]) : __builtin_##function(x[index]); \
        }                                                                                                   \
        return result;                                                                                      \
    }

TECIDO_EACH_LANE(sqrt)
TECIDO_EACH_LANE(floor)
TECIDO_EACH_LANE(sin)
TECIDO_EACH_LANE(cos)
TECIDO_EACH_LANE(tan)
TECIDO_EACH_LANE(asin)
TECIDO_EACH_LANE(acos)
TECIDO_EACH_LANE(atan)
TECIDO_EACH_LANE(tanh)

TECIDO_INLINE Real atan2(Real y, Real x) {
    for (int index = 0; index < lanes; ++index) y[index] = __builtin_atan2(y[index], x[index]);
    return y;
}

}  // namespace tecido::kernel
