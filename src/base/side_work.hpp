#pragma once

#include <future>

#include "base/host.hpp"
#include "base/host_limits.hpp"
#include "base/job.hpp"

namespace tecido {

/// With many threads, starts some work now, so that it may use the cores that the caller leaves idle. With
/// few, it is done when its result is asked for.
template <class Work>
auto start_beside(Work work) {
    const int threads = thread_count();
    const bool is_worth_it = threads >= 4 && 4 * threads <= affordable_threads();
    return std::async(is_worth_it ? std::launch::async : std::launch::deferred,
                      [work = std::move(work), threads, job = Job::current()] {
                          const Job::Scope scope(job);
                          set_thread_count(threads);
                          return work();
                      });
}

/// The same for work that is otherwise done at once, so that its memory is free again. The future is then
/// empty.
template <class Work>
std::future<void> do_beside_or_now(Work work) {
    std::future<void> done = start_beside(std::move(work));
    if (done.wait_for(std::chrono::seconds(0)) == std::future_status::deferred) done.get();
    return done;
}

template <class First, class Second>
void side_by_side(const First& first, const Second& second) {
    std::future<void> other = start_beside(std::cref(second));
    first();
    other.get();
}

}  // namespace tecido
