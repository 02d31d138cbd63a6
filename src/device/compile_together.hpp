#pragma once

#include <algorithm>

#include "base/host.hpp"
#include "base/host_limits.hpp"

namespace tecido {

/// Whether there are threads and memory for so many compilers.
inline bool can_compile_at_once(int count) {
    constexpr double compiler_bytes = 1e9;
    return thread_count() >= count && available_host_bytes() > compiler_bytes * count;
}

/// Calls `load` with each number below a count, on all threads if there is memory for their compilers.
void compile_together(std::int64_t count, const auto& load) {
    const auto compilers = static_cast<int>(std::min<std::int64_t>(count, thread_count()));
    const bool is_at_once = compilers > 1 && can_compile_at_once(compilers);
    parallel_ranges(count, is_at_once ? 1 : std::max<std::int64_t>(1, count),
                    [&](std::int64_t begin, std::int64_t end) {
                        for (std::int64_t number = begin; number < end; ++number) load(number);
                    });
}

}  // namespace tecido
