#pragma once

// What the host records for a BlockDevice, in words of 8 bytes.

#include "device/kernels/index.hpp"

namespace tecido::kernel {

using CommandWord = unsigned long long;

constexpr int block_threads = 384;
/// A block fetches so many words of commands at a time. No command crosses the end of such a window.
constexpr int window_words = 4 * block_threads;
/// It keeps the latest arguments of all its kernels in so many.
constexpr int argument_words = 3072;

/// A launch. The words of its arguments that have changed follow it, and then their places, in 2 bytes each.
struct BlockCommand {
    int kernel;                ///< 0 ends a window, 1 is a copy, and those of modules follow
    unsigned short arguments;  ///< their place
    unsigned short changes;
    Index first;
    Index items;
};

TECIDO_INLINE constexpr int command_words(int changes) { return 2 + changes + (changes + 3) / 4; }

/// See Copy. Without a source, it writes zeros.
struct BlockCopy {
    void* to;
    const void* from;
    Offset bytes;
    Offset rows;
    Offset to_pitch;
    Offset from_pitch;
};

struct ReplayArguments {
    const CommandWord* commands;  ///< on the host
    double* sums;
    int windows;
};

}  // namespace tecido::kernel
