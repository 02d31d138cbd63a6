#pragma once

#include "base/host.hpp"
#include "base/host_limits.hpp"
#include "device/device.hpp"

namespace tecido {

/// Calls `load` with each number below a count, on all threads if the device is a CPU with memory for so many
/// compilers. A GPU's kernels are loaded by the thread that has its context.
void compile_together(const Device& device, std::int64_t count, const auto& load) {
    constexpr double compiler_bytes = 1e9;
    const bool is_at_once = !device.is_gpu() && count > 1 && thread_count() > 1 &&
                            host_memory_room().resident_bytes > compiler_bytes * static_cast<double>(count);
    parallel_ranges(count, is_at_once ? 1 : std::max<std::int64_t>(1, count),
                    [&](std::int64_t begin, std::int64_t end) {
                        for (std::int64_t number = begin; number < end; ++number) load(number);
                    });
}

}  // namespace tecido
