#pragma once

// For NVRTC alone. TECIDO_MODULE_KERNELS has a case for each kernel of the modules.

#include "device/blocks/kernels/commands.hpp"

namespace tecido::kernel {

/// The host may have changed its memory since this block last read it, so no cache is asked.
template <class Unit>
TECIDO_INLINE void copy_in_units(const BlockCopy& copy) {
    const Offset units = copy.bytes / sizeof(Unit);
    for (Offset at = threadIdx.x; at < units * copy.rows; at += block_threads) {
        const Offset row = copy.rows == 1 ? 0 : at / units;
        const Offset within = (at - row * units) * sizeof(Unit);
        const char* from = static_cast<const char*>(copy.from) + row * copy.from_pitch + within;
        *reinterpret_cast<Unit*>(static_cast<char*>(copy.to) + row * copy.to_pitch + within) =
            copy.from == nullptr ? Unit() : __ldcv(reinterpret_cast<const Unit*>(from));
    }
}

TECIDO_COLD void copy_in_block(const BlockCopy copy) {
    const Offset all = reinterpret_cast<Offset>(copy.to) | reinterpret_cast<Offset>(copy.from) | copy.bytes |
                       copy.to_pitch | copy.from_pitch;
    if (all % 16 == 0) return copy_in_units<int4>(copy);
    if (all % 4 == 0) return copy_in_units<int>(copy);
    copy_in_units<char>(copy);
}

extern "C" __global__ void __launch_bounds__(block_threads, 1) replay(const ReplayArguments given) {
    __shared__ alignas(16) CommandWord window[window_words + 2];
    __shared__ alignas(16) CommandWord all_arguments[argument_words];
    double* const sums = given.sums;
    for (int number = 0; number < given.windows; ++number) {
        __syncthreads();
        TECIDO_UNROLL
        for (int at = 0; at < window_words; at += block_threads)
            window[at + threadIdx.x] = __ldcv(given.commands + number * window_words + at + threadIdx.x);
        __syncthreads();
        for (const CommandWord* next = window;;) {
            const auto [kernel, place, changes, first, items] = *reinterpret_cast<const BlockCommand*>(next);
            if (kernel == 0) break;
            const auto* places = reinterpret_cast<const unsigned short*>(next + 2 + changes);
            for (int at = threadIdx.x; at < changes; at += block_threads)
                all_arguments[places[at]] = next[2 + at];
            next += command_words(changes);
            __syncthreads();
            const void* arguments = all_arguments + place;
            switch (kernel) {
                case 1:
                    copy_in_block(*static_cast<const BlockCopy*>(arguments));
                    break;
                    TECIDO_MODULE_KERNELS
            }
            __syncthreads();
        }
    }
}

}  // namespace tecido::kernel
