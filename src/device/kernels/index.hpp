#pragma once

// Kernel headers are compiled into the program and again at run time, by NVRTC too, which has no
// standard library.

#ifdef __CUDACC__
#define TECIDO_INLINE __device__ __forceinline__
#define TECIDO_COLD __device__ __noinline__
#define TECIDO_UNROLL _Pragma("unroll")
#else
#define TECIDO_COLD [[gnu::noinline]] inline
#ifdef TECIDO_SCALAR
#define TECIDO_INLINE [[gnu::always_inline]] inline
#define TECIDO_UNROLL _Pragma("GCC unroll 256")
#else
// Built into the program, loops have bounds that are known only when they run.
#define TECIDO_INLINE inline
#define TECIDO_UNROLL
#endif
#endif

namespace tecido::kernel {

/// Counts nodes and the slots that hold them.
using Index = int;
/// Counts the numbers in arrays that have several for each node.
using Offset = long long;

/// The most totals that one kernel forms.
constexpr int most_sums = 8;

/// What a GPU's summing kernel does. Between the last two, the host may change the totals.
enum SummingTask : int { sum_and_finish, sum_only, finish_only };

}  // namespace tecido::kernel
