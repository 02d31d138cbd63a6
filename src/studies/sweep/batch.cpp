#include "studies/sweep/batch.hpp"

#include <algorithm>
#include <future>

#include "base/host.hpp"
#include "base/host_limits.hpp"
#include "base/inputs.hpp"
#include "base/interruption.hpp"

namespace tecido {

Batch Batch::of(const RunSize& size, std::size_t count, bool are_stepped, int threads, const Device& device) {
    constexpr double most_blocks = 128;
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
                              size.nodes <= nodes_in_a_launch * std::min(most, most_blocks);
    const auto runs = static_cast<int>(std::min(most, takes_blocks     ? most_blocks
                                                      : size.is_on_gpu ? most_streams
                                                                       : threads));
    return {runs, std::max(1, threads / runs), takes_blocks};
}

void Batch::take(std::size_t count, const std::function<void(std::size_t)>& work,
                 const std::function<void()>& meanwhile) const {
    Job whole(true, Job::current());
    std::atomic<std::size_t> next = 0;
    const auto take_some = [&, copies = InputCopies::current()] {
        const InputCopies::Scope of_inputs(copies);
        set_thread_count(threads_each);
        for (std::size_t number = next++; number < count && !whole.is_asked_to_stop(); number = next++) {
            Job own(true, &whole);
            const Job::Scope scope(&own);
            work(number);
        }
    };
    std::vector<std::future<void>> threads;
    try {
        while (std::ssize(threads) < runs) threads.push_back(std::async(std::launch::async, take_some));
        for (std::future<void>& thread : threads) {
            while (thread.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
                if (is_interrupted()) whole.ask_to_stop();
                meanwhile();
            }
            thread.get();
        }
    } catch (...) {
        whole.ask_to_stop();
        throw;
    }
}

}  // namespace tecido
