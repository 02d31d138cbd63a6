#include "base/host.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <exception>

#include "base/host_limits.hpp"
#include "base/job.hpp"
#include "base/memo.hpp"

namespace tecido {

double available_host_bytes() {
    const MemoryRoom room = host_memory_room();
    return std::min(room.resident_bytes, room.mapped_bytes);
}

int default_thread_count() {
    static const int threads = [] {
        const double cores = omp_get_max_threads();
        if (std::getenv("OMP_NUM_THREADS") != nullptr) return static_cast<int>(cores);
        return static_cast<int>(
            std::min({cores, std::ceil(read_control_groups().cores), 1.0 * affordable_threads()}));
    }();
    return threads;
}

void set_thread_count(int threads) {
    const int fallback = default_thread_count();
    omp_set_num_threads(threads > 0 ? threads : fallback);
}

int thread_count() { return omp_get_max_threads(); }

std::string processor_property(const std::string& key) {
    static Memo<std::string> properties(8);
    return properties.get(key, [&] { return find_property("/proc/cpuinfo", key); });
}

void parallel_ranges(std::int64_t count, std::int64_t grain,
                     const std::function<void(std::int64_t, std::int64_t)>& work) {
    std::exception_ptr failure;
    std::atomic<std::int64_t> failed_at = count;
    Job* job = Job::current();
    // Files are read before any count of threads has been checked against the memory.
    const int threads = std::min(thread_count(), affordable_threads());
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (count > grain)
    for (std::int64_t begin = 0; begin < count; begin += grain) {
        if (begin > failed_at) continue;
        const Job::Scope scope(job);
        try {
            stop_if_asked();
            work(begin, std::min(begin + grain, count));
        } catch (...) {
#pragma omp critical
            if (begin < failed_at) {
                failed_at = begin;
                failure = std::current_exception();
            }
        }
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace tecido
