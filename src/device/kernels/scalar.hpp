#pragma once

// For kernels whose item is one node or one row on every device, and that branch too much for vectors.

#include "device/kernels/dialect.hpp"

namespace tecido::kernel {

#ifdef __CUDACC__
/// For a function that is declared apart from its definition.
#define TECIDO_DEVICE __device__ __noinline__
TECIDO_INLINE double square_root(double x) { return ::sqrt(x); }
TECIDO_INLINE float square_root(float x) { return ::sqrtf(x); }
TECIDO_INLINE int lowest_bit(unsigned long long bits) { return __ffsll(static_cast<long long>(bits)) - 1; }
TECIDO_INLINE float float_with_bits(unsigned bits) { return __uint_as_float(bits); }
TECIDO_INLINE unsigned bits_of(float x) { return __float_as_uint(x); }
TECIDO_INLINE unsigned long long bits_of(double x) { return __double_as_longlong(x); }
/// These give the value before.
TECIDO_INLINE Offset add_atomically(Offset* to, Offset value) {
    return static_cast<Offset>(
        atomicAdd(reinterpret_cast<unsigned long long*>(to), static_cast<unsigned long long>(value)));
}
TECIDO_INLINE Index add_atomically(Index* to, Index value) { return atomicAdd(to, value); }
TECIDO_INLINE Index raise_atomically(Index* at, Index value) { return atomicMax(at, value); }
TECIDO_INLINE Index replace_atomically(Index* at, Index expected, Index value) {
    return atomicCAS(at, expected, value);
}
/// For what other items of the launch may write.
TECIDO_INLINE Index load_shared(const Index* from) { return *static_cast<const volatile Index*>(from); }
TECIDO_INLINE void store_shared(Index* to, Index value) { *static_cast<volatile Index*>(to) = value; }
#else
#define TECIDO_DEVICE
TECIDO_INLINE double square_root(double x) { return __builtin_sqrt(x); }
TECIDO_INLINE float square_root(float x) { return __builtin_sqrtf(x); }
TECIDO_INLINE int lowest_bit(unsigned long long bits) { return __builtin_ctzll(bits); }
TECIDO_INLINE float float_with_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }
TECIDO_INLINE unsigned bits_of(float x) { return __builtin_bit_cast(unsigned, x); }
TECIDO_INLINE unsigned long long bits_of(double x) { return __builtin_bit_cast(unsigned long long, x); }
TECIDO_INLINE Offset add_atomically(Offset* to, Offset value) {
    return __atomic_fetch_add(to, value, __ATOMIC_RELAXED);
}
TECIDO_INLINE Index add_atomically(Index* to, Index value) {
    return __atomic_fetch_add(to, value, __ATOMIC_RELAXED);
}
TECIDO_INLINE Index raise_atomically(Index* at, Index value) {
    Index seen = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (seen < value &&
           !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return seen;
}
TECIDO_INLINE Index replace_atomically(Index* at, Index expected, Index value) {
    __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}
TECIDO_INLINE Index load_shared(const Index* from) { return __atomic_load_n(from, __ATOMIC_RELAXED); }
TECIDO_INLINE void store_shared(Index* to, Index value) { __atomic_store_n(to, value, __ATOMIC_RELAXED); }
#endif

template <class Number>
TECIDO_INLINE Number magnitude(Number x) {
    return x < 0 ? -x : x;
}
template <class Number>
TECIDO_INLINE Number lesser(Number a, Number b) {
    return b < a ? b : a;
}
template <class Number>
TECIDO_INLINE Number greater(Number a, Number b) {
    return b > a ? b : a;
}

}  // namespace tecido::kernel
