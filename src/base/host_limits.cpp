#include "base/host_limits.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <vector>

#include "base/memo.hpp"
#include "base/text.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
/// What glibc maps for the heap of each thread, however little of it is used.
constexpr double arena_bytes = 64 << 20;

/// Of a text such as "12 kB".
std::optional<double> leading_number(std::string_view text) { return take_number(text); }

/// Empty for "max", and for a file that is missing.
std::optional<double> number_in(const fs::path& file, int word = 0) {
    std::ifstream stream(file);
    std::string text;
    for (int at = 0; at <= word; ++at) {
        if (!(stream >> text)) return std::nullopt;
    }
    return parse_number(text);
}

/// This process's group in the hierarchy of a controller, which in version 2 has no name.
std::optional<fs::path> own_group(const fs::path& root, std::string_view controller) {
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const std::vector<std::string_view> parts = split(line, ':');
        if (parts.size() > 2 &&
            (controller.empty() ? parts[1].empty() : is_in_list(controller, parts[1], ',')))
            return line.substr(parts[0].size() + parts[1].size() + 2);
    }
    return std::nullopt;
}

/// The folders of that group and of its ancestors. A container may mount just a branch of the hierarchy.
std::vector<fs::path> find_group_folders(const fs::path& root, std::string_view controller) {
    std::vector<fs::path> folders;
    const std::optional<fs::path> group = own_group(root, controller);
    std::ifstream mounts(root / "proc/self/mountinfo");
    for (std::string line; group && std::getline(mounts, line);) {
        // The branch and the folder are the fourth and fifth; the type, the source and the options end it.
        const std::vector<std::string_view> words = split(line, ' ');
        if (words.size() < 9 || words[words.size() - 3] != (controller.empty() ? "cgroup2" : "cgroup") ||
            !(controller.empty() || is_in_list(controller, words.back(), ',')))
            continue;
        fs::path folder = root / fs::path(words[4]).relative_path();
        folders.push_back(folder);
        for (const fs::path& step : group->lexically_relative(words[3])) {
            if (step == "." || step == "..") break;
            folders.push_back(folder /= step);
        }
    }
    return folders;
}

std::vector<fs::path> group_folders(const fs::path& root, const std::string& controller) {
    static Memo<std::vector<fs::path>> found(8);
    return found.get(root / controller, [&] { return find_group_folders(root, controller); });
}

double soft_limit(int resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? static_cast<double>(limit.rlim_cur)
               : unlimited;
}

/// Under a limit on the address space, the threads' heaps may take a twentieth of it, and are then shared.
double limit_arenas() {
    const double extra = std::floor(soft_limit(RLIMIT_AS) / (20 * arena_bytes));
#ifdef M_ARENA_MAX
    if (extra < 1024) mallopt(M_ARENA_MAX, 1 + static_cast<int>(extra));
#endif
    return extra;
}

/// Settled before any thread starts.
const double most_extra_arenas = limit_arenas();

/// As OpenMP spells it: in KiB unless a letter follows.
double stack_bytes() {
    pthread_attr_t attributes;
    std::size_t usual = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &usual);
    pthread_attr_destroy(&attributes);
    const char* chosen = std::getenv("OMP_STACKSIZE");
    std::string_view text = trim(chosen == nullptr ? "" : chosen);
    const double number = take_number(text).value_or(0);
    const std::string letter = lower_case(trim(text));
    const int power = letter == "g" ? 30 : letter == "m" ? 20 : letter == "b" ? 0 : 10;
    return std::max(static_cast<double>(usual), std::ldexp(number, power));
}

}  // namespace

std::string find_property(const fs::path& file, const std::string& key) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
        const std::size_t colon = line.find(':');
        const std::size_t end = colon == std::string::npos ? line.find(' ') : colon;
        if (end != std::string::npos && trim(std::string_view(line).substr(0, end)) == key)
            return std::string(trim(std::string_view(line).substr(end + 1)));
    }
    return {};
}

ControlGroupLimits read_control_groups(const fs::path& root) {
    ControlGroupLimits limits{unlimited, unlimited};
    const auto statistic = [](const fs::path& folder, const std::string& key) {
        return parse_number(find_property(folder / "memory.stat", key));
    };
    const auto limit_memory = [&](const fs::path& folder, double limit, const char* usage,
                                  const std::string& prefix) {
        if (limit > 0x1p62) return;  // which is how version 1 says that there is none
        double used = number_in(folder / usage).value_or(0);
        for (const char* cache : {"active_file", "inactive_file", "slab_reclaimable"})
            used -= statistic(folder, prefix + cache).value_or(0);
        limits.free_bytes = std::clamp(limit - std::max(used, 0.0), 0.0, limits.free_bytes);
    };
    const auto limit_cores = [&](std::optional<double> quota, std::optional<double> period) {
        if (quota > 0.0 && period > 0.0) limits.cores = std::min(limits.cores, *quota / *period);
    };
    for (const fs::path& folder : group_folders(root, "")) {
        limit_memory(folder, number_in(folder / "memory.max").value_or(unlimited), "memory.current", "");
        limit_cores(number_in(folder / "cpu.max"), number_in(folder / "cpu.max", 1));
    }
    for (const fs::path& folder : group_folders(root, "memory")) {
        // The statistic also knows of ancestors that are not mounted.
        limit_memory(folder,
                     std::min(number_in(folder / "memory.limit_in_bytes").value_or(unlimited),
                              statistic(folder, "hierarchical_memory_limit").value_or(unlimited)),
                     "memory.usage_in_bytes", "total_");
    }
    for (const fs::path& folder : group_folders(root, "cpu"))
        limit_cores(number_in(folder / "cpu.cfs_quota_us"), number_in(folder / "cpu.cfs_period_us"));
    return limits;
}

MemoryRoom host_memory_room() {
    const auto room_under = [](int resource, const char* used) {
        if (soft_limit(resource) == unlimited) return unlimited;
        return std::max(0.0, soft_limit(resource) -
                                 1024 * leading_number(find_property("/proc/self/status", used)).value_or(0));
    };
    return {
        std::min(1024 * leading_number(find_property("/proc/meminfo", "MemAvailable")).value_or(unlimited),
                 read_control_groups().free_bytes),
        std::min(room_under(RLIMIT_AS, "VmSize"), room_under(RLIMIT_DATA, "VmData")),
        std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA))};
}

double bytes_mapped_by_threads(int threads) {
    // An arena is mapped at twice its size for a moment, to align it.
    const double arenas = most_extra_arenas == unlimited || most_extra_arenas == 0
                              ? 0
                              : std::min<double>(threads, most_extra_arenas) + 1;
    return threads * stack_bytes() + arenas * arena_bytes;
}

int affordable_threads() {
    static const auto threads = static_cast<int>(
        std::clamp(std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA)) / (8 * stack_bytes()), 1.0, 1e6));
    return threads;
}

void conserve_memory() {
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    malloc_trim(0);
#endif
}

}  // namespace tecido
