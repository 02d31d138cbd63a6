#pragma once

#include <cmath>
#include <functional>

#include "base/job.hpp"
#include "device/device.hpp"

namespace tecido {

/// In nodes or cells. A larger run has work for a whole device.
inline constexpr double largest_batched_run = 50'000;

/// What decides how many runs of a study a device takes at once.
struct RunSize {
    double nodes = HUGE_VAL;  ///< or cells, of the largest
    bool is_on_gpu = false;
};

/// Runs that one process takes at the same time, each on a thread of its own.
struct Batch {
    int runs = 1;
    int threads_each = 1;
    bool takes_blocks = false;  ///< each run then has one block of the GPU
    /// While the cores are idle, as they are until the kernels are compiled, up to so many runs may be under
    /// way. Those beyond `runs` are prepared, and then wait for a block.
    int most_begun = 0;

    /// For some runs, of which all `are_stepped` from the host or none is, with so many threads in all.
    static Batch of(const RunSize& size, std::size_t count, bool are_stepped, int threads,
                    const Device& device);

    /// Calls `work` for each number below a count, within a job of its own, and waits for all. After an
    /// interruption, those jobs are asked to stop and no more start. This thread calls `meanwhile` now and
    /// then.
    void take(std::size_t count, const std::function<void(std::size_t number)>& work,
              const std::function<void()>& meanwhile) const;
};

}  // namespace tecido
