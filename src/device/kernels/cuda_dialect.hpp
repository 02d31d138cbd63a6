#pragma once

#include "device/kernels/index.hpp"

namespace tecido::kernel {

using Scalar = TECIDO_SCALAR;
using Real = Scalar;
using Mask = bool;
template <class Number>
using Lanes = Number;

constexpr int lanes = 1;
constexpr bool is_single = sizeof(Scalar) == 4;

/// NVRTC before 12.3 has no constant expression for these values.
template <long long Bits>
struct DoubleWithBits {
    TECIDO_INLINE operator double() const { return __longlong_as_double(Bits); }
};
__device__ constexpr DoubleWithBits<0x7ff0000000000000LL> infinity;
__device__ constexpr DoubleWithBits<0x7ff8000000000000LL> not_a_number;

TECIDO_INLINE Real splat(double value) { return static_cast<Real>(value); }
template <class Number, class From>
TECIDO_INLINE Number convert(From value) {
    return static_cast<Number>(value);
}
template <class Number>
TECIDO_INLINE Number load(const Number* from) {
    return *from;
}
template <class Number, class From>
TECIDO_INLINE void store(Number* to, From value) {
    *to = value;
}
/// Loads what no thread of this launch writes.
TECIDO_INLINE Real load_constant(const Scalar* from) { return __ldg(from); }
template <class Number>
TECIDO_INLINE Number load_each(const Number* from, const Index* indices) {
    return from[__ldg(indices)];
}
TECIDO_INLINE void store_where(Mask mask, Scalar* to, Real value) {
    if (mask) *to = value;
}
TECIDO_INLINE Real select(Mask mask, Real if_true, Real if_false) { return mask ? if_true : if_false; }
TECIDO_INLINE bool any(Mask mask) { return mask; }
TECIDO_INLINE Mask lanes_in(unsigned bits) { return (bits & 1U) != 0; }
TECIDO_INLINE Scalar lane(Real value, int /*index*/) { return value; }
TECIDO_INLINE bool lane(Mask mask, int /*index*/) { return mask; }
TECIDO_INLINE void lower_atomically(unsigned long long* to, unsigned long long value) {
    // Looking first spares most threads the queue at one address.
    if (value < *static_cast<volatile unsigned long long*>(to)) atomicMin(to, value);
}

/// The 16-bit float in the low bits.
TECIDO_INLINE float from_half(unsigned bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<unsigned short>(bits)));
    return value;
}

/// Adds one, and gives the count before.
TECIDO_INLINE Index count_atomically(Index* count) { return atomicAdd(count, 1); }

// Unlike fmin and fmax these keep a NaN in `a`, so that a failure is not hidden.
TECIDO_INLINE Real min(Real a, Real b) { return b < a ? b : a; }
TECIDO_INLINE Real max(Real a, Real b) { return b > a ? b : a; }

/// Stops short of overflow, so that exp(x) / (1 + exp(x)) is 1 and not NaN.
TECIDO_INLINE Real exp(Real x) {
    if constexpr (is_single) {
#if __CUDA_ARCH__ >= 800
        float limited;
        asm("min.NaN.ftz.f32 %0, %1, 0f42A00000;" : "=f"(limited) : "f"(static_cast<float>(x)));  // 80
        return __expf(limited);
#else
        return __expf(min(x, 80));
#endif
    } else {
        return ::exp(min(x, 700));
    }
}

TECIDO_INLINE float power_of_two_below(float x) { return __int_as_float(__float_as_int(x) & 0x7f800000); }
TECIDO_INLINE double power_of_two_below(double x) {
    return __hiloint2double(__double2hiint(x) & 0x7ff00000, 0);
}
TECIDO_INLINE Real abs(Real x) { return ::fabs(x); }
TECIDO_INLINE Real log(Real x) { return ::log(x); }
TECIDO_INLINE Real sqrt(Real x) { return ::sqrt(x); }
TECIDO_INLINE Real floor(Real x) { return ::floor(x); }
// The fast single-precision forms of these are poor away from 0, and models seldom use them.
TECIDO_INLINE Real sin(Real x) { return ::sin(static_cast<double>(x)); }
TECIDO_INLINE Real cos(Real x) { return ::cos(static_cast<double>(x)); }
TECIDO_INLINE Real tan(Real x) { return ::tan(static_cast<double>(x)); }
TECIDO_INLINE Real tanh(Real x) { return ::tanh(static_cast<double>(x)); }
TECIDO_INLINE Real asin(Real x) { return ::asin(x); }
TECIDO_INLINE Real acos(Real x) { return ::acos(x); }
TECIDO_INLINE Real atan(Real x) { return ::atan(x); }
TECIDO_INLINE Real atan2(Real y, Real x) { return ::atan2(y, x); }

/// Interpolates all columns of a table at `position`, in rows from the table's row 0. A row holds
/// groups of 4 values followed by their 4 slopes.
template <int Columns>
TECIDO_INLINE void interpolate_row(const Scalar* row_zero, Real position, Real* column) {
    const Real row = floor(position);
    const Real fraction = position - row;
    const float4* group = reinterpret_cast<const float4*>(row_zero) + static_cast<int>(row) * (Columns / 2);
    TECIDO_UNROLL
    for (int first = 0; first < Columns; first += 4) {
        const float4 value = __ldg(group + first / 2);
        const float4 slope = __ldg(group + first / 2 + 1);
        column[first] = value.x + fraction * slope.x;
        column[first + 1] = value.y + fraction * slope.y;
        column[first + 2] = value.z + fraction * slope.z;
        column[first + 3] = value.w + fraction * slope.w;
    }
}

/// Leaves the block's totals in its first thread.
template <int Count>
TECIDO_INLINE void sum_over_block(double* sums) {
    constexpr int warps = TECIDO_BLOCK / 32;
    __shared__ double by_warp[Count][warps];
    TECIDO_UNROLL
    for (int sum = 0; sum < Count; ++sum) {
        for (int distance = 16; distance > 0; distance /= 2)
            sums[sum] += __shfl_down_sync(~0U, sums[sum], distance);
        if (threadIdx.x % 32 == 0) by_warp[sum][threadIdx.x / 32] = sums[sum];
    }
    __syncthreads();
    TECIDO_UNROLL
    for (int sum = 0; sum < Count && threadIdx.x == 0; ++sum) {
        for (int warp = 1; warp < warps; ++warp) sums[sum] += by_warp[sum][warp];
    }
}

/// `scratch` holds the count of finished blocks, the totals, and then each block's sums. The last to finish
/// adds those in a fixed order, so the totals repeat exactly.
template <class Sum, class Arguments>
TECIDO_INLINE void sum_items(const Arguments& arguments, int first, int items, int task, double* scratch) {
    if (task == finish_only) {
        if (threadIdx.x == 0) Sum::finish(arguments, scratch + most_sums);
        return;
    }
    Real own[Sum::count] = {};
    for (unsigned item = blockIdx.x * TECIDO_BLOCK + threadIdx.x; item < items;
         item += gridDim.x * TECIDO_BLOCK)
        Sum::add(arguments, first + static_cast<int>(item), own);
    double sums[Sum::count];
    for (int sum = 0; sum < Sum::count; ++sum) sums[sum] = own[sum];
    sum_over_block<Sum::count>(sums);
    double* partial = scratch + 2 * most_sums;
    bool is_last = false;
    if (threadIdx.x == 0) {
        for (int sum = 0; sum < Sum::count; ++sum) partial[sum * gridDim.x + blockIdx.x] = sums[sum];
        __threadfence();
        is_last = atomicInc(reinterpret_cast<unsigned*>(scratch), gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (__syncthreads_or(is_last) == 0) return;
    for (int sum = 0; sum < Sum::count; ++sum) {
        sums[sum] = 0;
        for (unsigned block = threadIdx.x; block < gridDim.x; block += TECIDO_BLOCK)
            sums[sum] += __ldcg(partial + sum * gridDim.x + block);
    }
    sum_over_block<Sum::count>(sums);
    if (threadIdx.x != 0) return;
    if (task == sum_and_finish) return Sum::finish(arguments, sums);
    for (int sum = 0; sum < Sum::count; ++sum) scratch[most_sums + sum] = sums[sum];
}

#ifndef TECIDO_CELL_WORDS
#define TECIDO_CELL_WORDS 8
#endif
/// Left alone, the compiler spends registers on speed that a kernel waiting for memory cannot use.
/// This many are enough to avoid spills, and leave room for more threads.
constexpr int wanted_registers = (2 * TECIDO_CELL_WORDS + 26) * (is_single ? 1 : 2);
constexpr int blocks_that_fit = 65536 / TECIDO_BLOCK / wanted_registers;
constexpr int resident_blocks = blocks_that_fit < 1 ? 1 : blocks_that_fit > 8 ? 8 : blocks_that_fit;

}  // namespace tecido::kernel

// A kernel may start while the one before it drains, and waits here for that one's results.
#if __CUDA_ARCH__ >= 900
#define TECIDO_AWAIT_PREVIOUS_KERNEL \
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory")
#else
#define TECIDO_AWAIT_PREVIOUS_KERNEL
#endif

#ifdef TECIDO_IN_ONE_BLOCK

// See BlockDevice. The arguments are in shared memory.
#define TECIDO_KERNEL(name, Arguments, ...)                                                    \
    TECIDO_COLD void name(const void* __restrict__ arguments, int first, int items, double*) { \
        __builtin_assume(__isShared(arguments));                                               \
        _Pragma("unroll 1") for (int item = threadIdx.x; item < items; item += TECIDO_BLOCK)   \
            __VA_ARGS__(*static_cast<const Arguments*>(arguments), first + item);              \
    }

#define TECIDO_SUMMING_KERNEL(name, Arguments, ...)                                                     \
    TECIDO_COLD void name(const void* __restrict__ arguments, int first, int items, double* scratch) {  \
        sum_items<__VA_ARGS__>(*static_cast<const Arguments*>(arguments), first, items, sum_and_finish, \
                               scratch);                                                                \
    }

#else

#define TECIDO_KERNEL(name, Arguments, ...)                                                              \
    extern "C" __global__ void __launch_bounds__(TECIDO_BLOCK, resident_blocks)                          \
        name(const Arguments arguments, int first, int items, int backwards) {                           \
        const unsigned block = backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;                      \
        const unsigned item = block * TECIDO_BLOCK + threadIdx.x;                                        \
        TECIDO_AWAIT_PREVIOUS_KERNEL;                                                                    \
        if (item < static_cast<unsigned>(items)) __VA_ARGS__(arguments, first + static_cast<int>(item)); \
    }

#define TECIDO_SUMMING_KERNEL(name, Arguments, ...)                                        \
    extern "C" __global__ void __launch_bounds__(TECIDO_BLOCK, resident_blocks)            \
        name(const Arguments arguments, int first, int items, int task, double* scratch) { \
        TECIDO_AWAIT_PREVIOUS_KERNEL;                                                      \
        sum_items<__VA_ARGS__>(arguments, first, items, task, scratch);                    \
    }

#endif
