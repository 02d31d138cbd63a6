#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace tecido {

/// The memory that this process can still take, within any container's or scheduler's limit.
double available_host_bytes();

/// The cores that this process may use, within any container's quota, or OMP_NUM_THREADS.
int default_thread_count();

void set_thread_count(int threads);
int thread_count();

/// The first value of a key in /proc/cpuinfo, such as "model name".
std::string processor_property(const std::string& key);

/// Calls `work(begin, end)` on all threads for consecutive ranges of at most `grain` items.
/// If some throw, the exception of the earliest range is rethrown, whatever the number of threads.
void parallel_ranges(std::int64_t count, std::int64_t grain,
                     const std::function<void(std::int64_t begin, std::int64_t end)>& work);

}  // namespace tecido
