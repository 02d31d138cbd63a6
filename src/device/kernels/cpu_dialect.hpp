#pragma once

// Vector types are explicit because compilers silently leave a loop over a large model scalar.

#include "device/kernels/index.hpp"

// Kernels built into the program, for machines without a compiler, use these.
#ifndef TECIDO_SCALAR
#define TECIDO_SCALAR double
#define TECIDO_LANES 8
#define TECIDO_TILE 8
#endif

namespace tecido::kernel {

using Scalar = TECIDO_SCALAR;
constexpr int lanes = TECIDO_LANES;
constexpr bool is_single = sizeof(Scalar) == 4;
constexpr double infinity = __builtin_huge_val();
constexpr double not_a_number = __builtin_nan("");

template <class Number>
struct LanesOf {
    using Type [[gnu::vector_size(lanes * sizeof(Number))]] = Number;
};
template <class Number>
using Lanes = typename LanesOf<Number>::Type;

using Real = Lanes<Scalar>;
using Mask = decltype(Real{} < Real{});

TECIDO_INLINE Real splat(double value) { return static_cast<Scalar>(value) - Real{}; }

template <class Number, class From>
TECIDO_INLINE Lanes<Number> convert(From value) {
    return __builtin_convertvector(value, Lanes<Number>);
}

template <class Number>
TECIDO_INLINE Lanes<Number> load(const Number* from) {
    Lanes<Number> value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

TECIDO_INLINE Real load_constant(const Scalar* from) { return load(from); }

/// Starts to fetch some values into the cache.
TECIDO_INLINE void prefetch(const Scalar* from, int count) {
    for (int at = 0; at < count; at += 64 / sizeof(Scalar)) __builtin_prefetch(from + at, 0, 2);
}

/// Each lane from its own place.
template <class Number>
TECIDO_INLINE Lanes<Number> load_each(const Number* from, const Index* indices) {
    Lanes<Number> value = {};
    TECIDO_UNROLL
    for (int index = 0; index < lanes; ++index) value[index] = from[indices[index]];
    return value;
}

template <class Number>
TECIDO_INLINE void store(Number* to, Lanes<Number> value) {
    __builtin_memcpy(to, &value, sizeof value);
}

TECIDO_INLINE Real select(Mask mask, Real if_true, Real if_false) { return mask ? if_true : if_false; }
TECIDO_INLINE void store_where(Mask mask, Scalar* to, Real value) {
    store(to, select(mask, value, load(to)));
}
TECIDO_INLINE Scalar lane(Real value, int index) { return value[index]; }
TECIDO_INLINE bool lane(Mask mask, int index) { return mask[index] != 0; }

TECIDO_INLINE bool any(Mask mask) {
#ifdef __AVX__
    if constexpr (sizeof(Mask) == 32) {
        using Floats [[gnu::vector_size(32)]] = float;
        Floats signs;
        __builtin_memcpy(&signs, &mask, sizeof signs);
        return __builtin_ia32_movmskps256(signs) != 0;
    }
#endif
#ifdef __AVX512DQ__
    if constexpr (sizeof(Mask) == 64) {
        using Integers [[gnu::vector_size(64)]] = int;
        Integers signs;
        __builtin_memcpy(&signs, &mask, sizeof signs);
        return __builtin_ia32_cvtd2mask512(signs) != 0;
    }
#endif
    long long parts[sizeof(Mask) / 8];
    __builtin_memcpy(parts, &mask, sizeof mask);
    long long all = 0;
    TECIDO_UNROLL
    for (const long long part : parts) all |= part;
    return all != 0;
}

/// The lanes whose bits are set.
TECIDO_INLINE Mask lanes_in(unsigned bits) {
    Mask own_bit = {};
    TECIDO_UNROLL
    for (int index = 0; index < lanes; ++index) own_bit[index] = 1 << index;
    return (own_bit & static_cast<int>(bits)) != 0;
}

TECIDO_INLINE void lower_atomically(unsigned long long* to, unsigned long long value) {
    unsigned long long seen = __atomic_load_n(to, __ATOMIC_RELAXED);
    while (value < seen &&
           !__atomic_compare_exchange_n(to, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

TECIDO_INLINE Index count_atomically(Index* count) { return __atomic_fetch_add(count, 1, __ATOMIC_RELAXED); }

/// Treats denormal numbers as zero within its scope, as the GPU does; x86 is slow on them.
class FlushToZero {
#ifdef __SSE2__
public:
    FlushToZero() { __builtin_ia32_ldmxcsr(saved_ | 0x8040U); }
    ~FlushToZero() { __builtin_ia32_ldmxcsr(saved_); }

private:
    unsigned saved_ = __builtin_ia32_stmxcsr();
#endif
};

template <class Sum, class Arguments>
TECIDO_INLINE void sum_items(const Arguments& arguments, int begin, int end, double* sums) {
    if (begin < 0) {
        Sum::finish(arguments, sums);
        return;
    }
    Real by_lane[Sum::count] = {};
    for (int item = begin; item < end; ++item) Sum::add(arguments, item, by_lane);
    for (int sum = 0; sum < Sum::count; ++sum) {
        for (int index = 0; index < lanes; ++index) sums[sum] += by_lane[sum][index];
    }
}

}  // namespace tecido::kernel

#define TECIDO_KERNEL(name, Arguments, ...)                                                   \
    extern "C" [[gnu::flatten]] void name(const void* untyped, int begin, int end, double*) { \
        [[maybe_unused]] const tecido::kernel::FlushToZero flush;                             \
        const Arguments arguments = *static_cast<const Arguments*>(untyped);                  \
        for (int item = begin; item < end; ++item) __VA_ARGS__(arguments, item);              \
    }

#define TECIDO_SUMMING_KERNEL(name, Arguments, ...)                                                \
    extern "C" [[gnu::flatten]] void name(const void* untyped, int begin, int end, double* sums) { \
        [[maybe_unused]] const tecido::kernel::FlushToZero flush;                                  \
        const Arguments arguments = *static_cast<const Arguments*>(untyped);                       \
        sum_items<__VA_ARGS__>(arguments, begin, end, sums);                                       \
    }
