#include "case/memory_check.hpp"

#include <algorithm>
#include <cmath>

#include "base/host.hpp"
#include "base/host_limits.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

/// For kernels, buffers and what the estimates miss.
constexpr double spare_bytes = 16e6;
constexpr double spare_share = 0.02;
constexpr double spare_bytes_of_check = 4e6;
/// As measured with g++, and rounded up.
constexpr double compiler_bytes = 100e6;
constexpr double compiler_bytes_per_operation = 25e3;

std::string fewer_nodes(const Anatomy* anatomy, double excess) {
    if (anatomy == nullptr) return "Use fewer members";
    if (anatomy->mesh) return "Use fewer";
    return fmt::format("Use a spacing of {:.2g} mm or more, or a smaller geometry",
                       anatomy->shape.spacing_mm * std::pow(1.25 * excess, 1.0 / anatomy->shape.dimension));
}

/// The first use is that of the nodes. The message is about the largest.
void require_room(std::vector<MemoryNeed::Use> uses, double free_bytes, std::string_view where,
                  const Anatomy* anatomy, double nodes) {
    double bytes = spare_bytes + (memory_outlook().is_only_checked ? spare_bytes_of_check : 0);
    for (const MemoryNeed::Use& use : uses) bytes += (1 + spare_share) * use.bytes;
    if (bytes <= free_bytes) return;
    const double for_nodes = std::max(free_bytes - (bytes - uses[0].bytes), 0.1 * free_bytes + 1);
    if (uses[0].remedy.empty()) uses[0].remedy = fewer_nodes(anatomy, uses[0].bytes / for_nodes);
    const MemoryNeed::Use& largest = *std::ranges::max_element(uses, {}, &MemoryNeed::Use::bytes);
    const std::string subject = anatomy == nullptr ? "cells"
                                : anatomy->mesh    ? "nodes"
                                                   : fmt::format("nodes in a box of {} voxels",
                                                                 format_count(anatomy->shape.box_voxels()));
    throw InputError(anatomy == nullptr ? Place{.key = "population"} : anatomy->size_place,
                     "{} {} need about {} of memory{}, and the {} has {} free. {}.", format_count(nodes),
                     subject, format_bytes(bytes),
                     largest.purpose.empty()
                         ? ""
                         : fmt::format(", {} of it for {}", format_bytes(largest.bytes), largest.purpose),
                     where, format_bytes(free_bytes), largest.remedy);
}

/// The threads that have yet to start. Each part of a split run has a pool of its own.
int count_new_threads(int writing_threads) {
    const auto running =
        static_cast<int>(parse_number(find_property("/proc/self/status", "Threads")).value_or(1));
    const int parts = memory_outlook().parts;
    const int of_parts = (parts - 1) * std::max(1, thread_count() / parts);
    return std::max(0, thread_count() - running) + of_parts + writing_threads;
}

/// Kernels are compiled before the arrays are made, and by a process with limits of its own.
void require_room_to_compile(int operations, const MemoryRoom& room) {
    const double bytes = compiler_bytes + compiler_bytes_per_operation * operations;
    const double free_bytes = std::min(room.resident_bytes, room.child_bytes);
    if (bytes <= free_bytes) return;
    throw InputError(
        {.key = "model"},
        "compiling its kernels needs about {} of memory, and {} is free. Raise the limit on memory.",
        format_bytes(bytes), format_bytes(free_bytes));
}

}  // namespace

MemoryOutlook& memory_outlook() {
    thread_local MemoryOutlook outlook;
    return outlook;
}

void require_memory(const MemoryNeed& need, const Anatomy* anatomy, double nodes, const Device& device) {
    if (device.is_gpu() && need.device_bytes > 0)
        require_room({{need.device_bytes, need.node_purpose, need.node_remedy}},
                     device.free_bytes() * device.pool_size, "GPU", anatomy, nodes);
    std::vector<MemoryNeed::Use> uses = need.others;
    uses.insert(uses.begin(), {need.node_bytes + (device.is_gpu() ? 0 : need.device_bytes / device.pool_size),
                               need.node_purpose, need.node_remedy});
    // With room to spare, the holes in the heap do not matter.
    double bytes = compiler_bytes;
    for (const MemoryNeed::Use& use : uses) bytes += use.bytes;
    if (4 * bytes > available_host_bytes()) conserve_memory();
    const MemoryRoom room = host_memory_room();
    require_room(uses, room.resident_bytes, "machine", anatomy, nodes);
    uses.push_back({bytes_mapped_by_threads(count_new_threads(need.writing_threads)), "the stacks of threads",
                    "Use fewer --threads or --parts, or raise the limit on memory"});
    uses.push_back({std::max(0.0, need.resumed_bytes - need.node_bytes), "resuming from a checkpoint",
                    "Raise the limit on memory, or remove output.checkpoint_every"});
    require_room(uses, room.mapped_bytes, "machine", anatomy, nodes);
    if (device.can_compile() && need.kernel_operations > 0)
        require_room_to_compile(need.kernel_operations, room);
}

void require_memory_for_nodes(const Anatomy& anatomy, double device_bytes, double host_bytes,
                              const Device& device) {
    const double nodes = anatomy.mesh ? anatomy.mesh->mesh().nodes() : anatomy.shape.estimate_nodes();
    // A GPU may still be starting. A small case is soon planned, and its exact need is checked then.
    constexpr double small_bytes = 1e9;
    const bool is_put_off = device.is_gpu() && nodes * device_bytes < small_bytes;
    require_memory(
        {.device_bytes = is_put_off ? 0 : nodes * device_bytes,
         .node_bytes = nodes * host_bytes + (anatomy.shape.level_set ? anatomy.shape.box_voxels() / 8 : 0),
         .kernel_operations = 1},
        &anatomy, nodes, device);
}

void refuse_exhaustion() {
    throw InputError(
        {.key = "geometry"},
        "preparing the case takes more memory than is free. Use fewer nodes, or raise the limit on memory.");
}

std::string describe_memory(double bytes, std::int64_t nodes, Precision precision) {
    return fmt::format("memory   {}, {:.0f} bytes a node, in {} precision\n", format_bytes(bytes),
                       bytes / static_cast<double>(nodes),
                       precision == Precision::mixed ? "mixed" : "double");
}

}  // namespace tecido
