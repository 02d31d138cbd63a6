#include "base/host.hpp"

#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <fstream>
#include <limits>

#include "base/job.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// What follows `key` and a colon on the first line that starts with it.
std::string find_property(const char* file, const std::string& key) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
        const std::size_t colon = line.find(':');
        if (colon != std::string::npos && trim(std::string_view(line).substr(0, colon)) == key) {
            return std::string(trim(std::string_view(line).substr(colon + 1)));
        }
    }
    return {};
}

double leading_number(std::string_view text) { return take_number(text).value_or(unlimited); }

/// The lowest limit over this process's control group and its ancestors. A file holds "max", a
/// number, or a quota and its period.
double control_group_limit(const char* name) {
    namespace fs = std::filesystem;
    const std::string entry = find_property("/proc/self/cgroup", "0");
    double lowest = unlimited;
    for (fs::path group = fs::path(entry.empty() ? "" : entry.substr(1)).relative_path();;
         group = group.parent_path()) {
        std::ifstream stream("/sys/fs/cgroup" / group / name);
        std::string limit;
        std::string period;
        stream >> limit >> period;
        lowest = std::min(lowest, leading_number(limit) / parse_number(period).value_or(1));
        if (group.empty()) return lowest;
    }
}

}  // namespace

double available_host_bytes() {
    double bytes = 1024 * leading_number(find_property("/proc/meminfo", "MemAvailable"));
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    }
    return std::min(bytes, control_group_limit("memory.max"));
}

int default_thread_count() {
    static const int threads = [] {
        const double cores = omp_get_max_threads();
        if (std::getenv("OMP_NUM_THREADS") != nullptr) return static_cast<int>(cores);
        return static_cast<int>(std::min(cores, std::ceil(control_group_limit("cpu.max"))));
    }();
    return threads;
}

void set_thread_count(int threads) {
    const int fallback = default_thread_count();
    omp_set_num_threads(threads > 0 ? threads : fallback);
}

int thread_count() { return omp_get_max_threads(); }

std::string processor_property(const std::string& key) { return find_property("/proc/cpuinfo", key); }

void parallel_ranges(std::int64_t count, std::int64_t grain,
                     const std::function<void(std::int64_t, std::int64_t)>& work) {
    std::exception_ptr failure;
    std::atomic<std::int64_t> failed_at = count;
    Job* job = Job::current();
#pragma omp parallel for schedule(dynamic) if (count > grain)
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
