#include "studies/sweep/batch.hpp"

#include <algorithm>
#include <ctime>
#include <deque>
#include <future>

#include "base/host.hpp"
#include "base/host_limits.hpp"
#include "base/inputs.hpp"
#include "base/interruption.hpp"
#include "base/log.hpp"
#include "device/blocks/block_device.hpp"
#include "device/host_compiler.hpp"

namespace tecido {

Batch Batch::of(const RunSize& size, std::size_t count, bool are_stepped, int threads, const Device& device) {
    constexpr double most_ahead = 1024;
    constexpr double most_streams = 8;
    // A block steps so many nodes in the time of an ordinary launch.
    constexpr double nodes_in_a_launch = 400;
    if (!(size.nodes <= largest_batched_run)) return {.threads_each = threads};
    // A generous guess, so that the batch leaves most memory free.
    const double bytes_each = 1e8 + 1e4 * size.nodes;
    const double most =
        std::max(1.0, std::min({static_cast<double>(count), available_host_bytes() / bytes_each,
                                device.free_bytes() / bytes_each, affordable_threads() / 4.0}));
    const bool takes_blocks = size.is_on_gpu && are_stepped && most > most_streams &&
                              size.nodes <= nodes_in_a_launch * std::min<double>(most, most_blocks);
    const auto runs = static_cast<int>(std::min(most, takes_blocks     ? most_blocks
                                                      : size.is_on_gpu ? most_streams
                                                                       : threads));
    // Trials on the GPU would hold up the runs that have blocks.
    const bool may_run_ahead = takes_blocks && find_host_compiler();
    return {runs, std::max(1, threads / runs), takes_blocks,
            may_run_ahead ? static_cast<int>(std::min(most, most_ahead)) : 0};
}

void Batch::take(std::size_t count, const std::function<void(std::size_t)>& work,
                 const std::function<void()>& meanwhile) const {
    Job whole(true, Job::current());
    std::atomic<std::size_t> next = 0;
    const auto take_some = [&, copies = InputCopies::current()](bool goes_on) {
        const InputCopies::Scope of_inputs(copies);
        set_thread_count(threads_each);
        for (std::size_t number = next++; number < count && !whole.is_asked_to_stop(); number = next++) {
            Job own(true, &whole);
            const Job::Scope scope(&own);
            work(number);
            if (!goes_on) return;
        }
    };
    std::deque<std::future<void>> threads;
    Stopwatch tick;
    std::clock_t busy = std::clock();
    const auto fill_idle_cores = [&] {
        const std::clock_t before = std::exchange(busy, std::clock());
        const double busy_cores =
            static_cast<double>(busy - before) / CLOCKS_PER_SEC / std::exchange(tick, {}).elapsed_s();
        for (auto idle = static_cast<int>(thread_count() - 1 - busy_cores);
             idle > 0 && std::ssize(threads) < most_begun && next < count; --idle)
            threads.push_back(std::async(std::launch::async, take_some, false));
    };
    try {
        while (std::ssize(threads) < runs) threads.push_back(std::async(std::launch::async, take_some, true));
        for (; !threads.empty(); threads.pop_front()) {
            while (threads.front().wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
                if (is_interrupted()) whole.ask_to_stop();
                if (!whole.is_asked_to_stop()) fill_idle_cores();
                meanwhile();
            }
            threads.front().get();
        }
    } catch (...) {
        whole.ask_to_stop();
        throw;
    }
}

}  // namespace tecido
