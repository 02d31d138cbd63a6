#include "app/placement.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/host.hpp"
#include "base/host_limits.hpp"
#include "base/text.hpp"
#include "case/memory_check.hpp"
#include "device/cpu_device.hpp"
#include "device/cuda_device.hpp"
#include "device/starting_gpu.hpp"
#include "parallel/gpu_assignment.hpp"
#include "parallel/ranks.hpp"

namespace tecido {

namespace {

constexpr int most_parts = 256;

std::size_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

std::string host_name() {
    std::array<char, 256> host = {};
    gethostname(host.data(), host.size() - 1);
    return host.data();
}

/// What a rank knows of those on its machine.
struct Neighbourhood {
    int count = 0;
    int on_same_cores = 0;
};

Neighbourhood look_around(Team& world) {
    cpu_set_t cores = {};
    sched_getaffinity(0, sizeof cores, &cores);
    const std::array own = {hash_of(host_name()),
                            hash_of({reinterpret_cast<const char*>(&cores), sizeof cores})};
    Neighbourhood found;
    for (const auto& other : world.all_gather(own)) {
        if (other[0] == own[0]) ++found.count;
        if (other == own) ++found.on_same_cores;
    }
    return found;
}

/// Which GPU each rank takes.
struct RankGpus {
    int own = 0;               ///< among those that this rank sees
    std::vector<int> drivers;  ///< by rank, the lowest rank with the same GPU; itself if it sees none
};

/// Collective. `gpus` are those that this rank sees.
RankGpus share_out_gpus(Team& world, const std::vector<std::string>& gpus) {
    VisibleGpus own(gpus.size());
    std::ranges::transform(gpus, own.begin(), hash_of);
    const VisibleGpus all = world.join_lists(own);
    std::vector<VisibleGpus> by_rank;
    by_rank.reserve(world.size());
    for (auto next = all.begin(); const std::ptrdiff_t count : world.all_gather(std::ssize(own))) {
        by_rank.emplace_back(next, next + count);
        next += count;
    }
    const std::vector<int> places = assign_gpus(by_rank);
    RankGpus shared{places[world.rank()], std::vector<int>(world.size())};
    std::map<std::size_t, int> first_users;
    for (int rank = 0; rank < world.size(); ++rank)
        shared.drivers[rank] = by_rank[rank].empty()
                                   ? rank
                                   : first_users.emplace(by_rank[rank][places[rank]], rank).first->second;
    return shared;
}

/// Collective. The reason of the lowest rank that has one for using no GPU, with its name; or nothing.
std::string first_reason(Team& world, const std::string& why_not) {
    const std::vector<int> failed = world.all_gather(why_not.empty() ? 0 : 1);
    const bool is_first = std::ranges::find(failed, 1) - failed.begin() == world.rank();
    const std::string own =
        is_first ? fmt::format("on rank {} ({}; {} of {} ranks lack a GPU), {}", world.rank(), host_name(),
                               std::ranges::count(failed, 1), world.size(), why_not)
                 : "";
    const std::vector<char> text = world.join_lists(std::vector(own.begin(), own.end()));
    return {text.begin(), text.end()};
}

int count_parts(const std::string& given, std::size_t gpus) {
    if (given == "all") return std::max(1, static_cast<int>(gpus));
    const double count = parse_number(given).value_or(0);
    if (!(count >= 1 && count <= most_parts) || count != std::floor(count))
        throw InputError(
            {"--parts"},
            "\"{}\" is no number of parts. Give one from 1 to {}, or \"all\" for one on each GPU.", given,
            most_parts);
    return static_cast<int>(count);
}

void require_gpu_for_hybrid(const GpuTrial& trial) {
    if (!trial.why_not.empty())
        throw RunError("--hybrid needs a GPU for the cells: {} Without one, remove it.", trial.why_not);
}

/// The ranks' CPUs must number the nodes alike, and so must a CPU and a GPU that work together.
std::unique_ptr<Device> open_common_cpu(Team& world, bool is_hybrid) {
    const int own_bytes = static_cast<int>(sizeof(float)) * make_cpu_device()->shape(Precision::mixed).lanes;
    return make_cpu_device(
        {.vector_bytes = std::min(is_hybrid ? 32 : 64, world.reduce(own_bytes, std::ranges::min))});
}

/// Collective. The ranks use GPUs only if all can. Gives the reason if they were wanted and do not.
std::string place_ranks(const CommandOptions& options, const Neighbourhood& near, const RankGpus& gpus,
                        Placement& into) {
    Team& world = all_ranks();
    std::vector<int> members(world.size());
    std::iota(members.begin(), members.end(), 0);
    const auto follows = [&](int rank) { return gpus.drivers[rank] != rank; };
    GpuTrial trial;
    if (options.device != "cpu") {
        const bool is_active = !options.aggregate || !follows(world.rank());
        if (is_active) trial = try_gpu(gpus.own);
        trial.why_not = first_reason(world, trial.why_not);
        trial.is_present = world.any(is_active && trial.is_present);
        if (options.hybrid) {
            require_gpu_for_hybrid(trial);
        } else if (trial.why_not.empty()) {
            if (!is_active) return "";
            into.device = std::move(trial.device);
            into.device->pool_size =
                static_cast<double>(world.size() - std::ranges::count_if(members, follows));
            if (options.aggregate) std::erase_if(members, follows);
            into.ranks = team_of_ranks(members);
            return "";
        } else {
            go_without_gpu(device_choice(options), trial);
        }
    }
    into.device = open_common_cpu(world, options.hybrid);
    into.device->pool_size = static_cast<double>(world.size()) / near.count;
    into.ranks = team_of_ranks(members);
    return trial.why_not;
}

/// The parts of one process use GPUs only if all can. Gives the reason if they were wanted and do not.
std::string place_parts(const CommandOptions& options, int gpus, Placement& into) {
    const int used = std::clamp(gpus, 1, into.parts.count);
    if (options.batch_gpu != nullptr && options.device != "cpu") {
        into.device = options.batch_gpu->open_block();
        return "";
    }
    if (options.hybrid) {
        for (int index = 0; index < used; ++index) require_gpu_for_hybrid(try_gpu(index * gpus / used));
        into.device = open_common_cpu(Part::alone(), true);
        return "";
    }
    if (options.may_start_gpu_late && options.device != "cpu" && into.parts.count == 1 &&
        affordable_threads() >= 64)
        into.device = start_gpu();
    if (into.device) return "";
    // The first comes last, since a thread works with the GPU that it opened last.
    for (int distance = used - 1; distance > 0; --distance) {
        const GpuTrial trial = try_gpu(options.gpu + distance);
        if (trial.device) continue;
        go_without_gpu(device_choice(options), trial);
        into.device = make_cpu_device();
        return trial.why_not;
    }
    std::string why_not_gpu;
    into.device = open_device(device_choice(options), &why_not_gpu, options.gpu);
    if (into.device->is_gpu()) into.device->pool_size = used;
    return why_not_gpu;
}

}  // namespace

Seat take_seat(const CommandOptions& options, int worker, int workers) {
    Team& world = all_ranks();
    const std::vector<std::string> gpus =
        options.device == "cpu" ? std::vector<std::string>() : gpu_identities();
    const int gpu_count = std::max(1, static_cast<int>(gpus.size()));
    Seat seat{workers > 0 ? workers : gpu_count, worker % gpu_count};
    int on_same_cores = seat.workers;
    if (world.size() > 1) {
        on_same_cores = look_around(world).on_same_cores;
        seat = {1, share_out_gpus(world, gpus).own};
    }
    seat.threads =
        options.threads > 0 ? options.threads : std::max(1, default_thread_count() / on_same_cores);
    set_thread_count(seat.threads);
    std::string why_not_gpu;
    seat.device = open_device(device_choice(options), &why_not_gpu, seat.gpu);
    // A sweep describes only the leader's device, and a rank that sees no GPU at all gives no warning.
    const std::string of_others = first_reason(world, why_not_gpu);
    if (world.is_leader() && why_not_gpu.empty() && !of_others.empty())
        fmt::print(stderr, "warning: some runs use the CPU: {}\n", of_others);
    return seat;
}

std::string Placement::describe() const {
    return fmt::format("{} ({}){}", device->is_gpu() ? "gpu" : "cpu", device->name(), remarks);
}

Placement place_run(const CommandOptions& options) {
    Team alone;
    Team& world = options.is_alone ? alone : all_ranks();
    const bool is_split = world.size() > 1 || options.parts != "1" || options.hybrid;
    const std::vector<std::string> gpus =
        is_split && options.device != "cpu" ? gpu_identities() : std::vector<std::string>();
    const Neighbourhood near = look_around(world);
    set_thread_count(options.threads > 0 ? options.threads
                                         : std::max(1, default_thread_count() / near.on_same_cores));
    Placement placement{.parts = {.count = count_parts(options.parts, gpus.size()),
                                  .weights = options.weights,
                                  .aggregates = options.aggregate}};
    PartOptions& parts = placement.parts;
    memory_outlook().parts = parts.count;
    parts.halo = static_cast<HaloExchange>(std::ranges::find(halo_names, options.halo) - halo_names.begin());
    if (world.size() > 1 && options.parts != "1")
        throw InputError({"--parts"},
                         "under MPI each rank takes one part. Remove it, or run without mpirun.");
    if (options.hybrid && options.device == "cpu")
        throw RunError("--hybrid needs a GPU for the cells, and none is in use. Remove it.");

    const RankGpus of_ranks = share_out_gpus(world, gpus);
    const std::string why_not_gpu = world.size() > 1
                                        ? place_ranks(options, near, of_ranks, placement)
                                        : place_parts(options, static_cast<int>(gpus.size()), placement);
    if (!placement.device) return placement;
    parts.ranks = placement.ranks.get();
    const int count = parts.ranks != nullptr ? parts.ranks->size() : parts.count;
    if (!parts.weights.empty() && std::ssize(parts.weights) != count)
        throw InputError({"--weights"}, "give one for each part: {}.", count);
    if (std::ranges::any_of(parts.weights, [](double weight) { return std::isnan(weight); }))
        throw InputError({"--weights"}, "each must be a positive number.");
    if (options.hybrid) {
        const auto gpu_of = [own = of_ranks.own, count, has_ranks = world.size() > 1, all = std::ssize(gpus)](
                                int part) { return static_cast<int>(has_ranks ? own : part * all / count); };
        parts.name_cell_device = [gpus, gpu_of](int part) { return gpus[gpu_of(part)]; };
        parts.open_cell_device = [gpu_of](int part) {
            return open_device(DeviceChoice::gpu, nullptr, gpu_of(part));
        };
    }
    if (options.hybrid) placement.remarks = ", with the cells on the GPU";
    if (!why_not_gpu.empty()) placement.remarks += fmt::format("\n         no GPU is used: {}", why_not_gpu);
    if (world.size() > 1) placement.remarks += fmt::format("\nparts    {} on {} ranks", count, world.size());
    if (world.size() == 1 && count > 1) placement.remarks += fmt::format("\nparts    {}", count);
    return placement;
}

}  // namespace tecido
