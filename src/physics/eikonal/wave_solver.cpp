#include "physics/eikonal/wave_solver.hpp"

#include "base/host.hpp"
#include "base/job.hpp"
#include "base/quantile.hpp"
#include "physics/eikonal/kernels/waves.hpp"

namespace tecido {

namespace {

/// About as many threads of these kernels as the largest GPUs run at once.
constexpr int wave_threads = 1 << 16;
/// A GPU is asked whether its list is empty only after so many rounds, since the answer stalls it.
constexpr int unchecked_rounds = 16;

/// The usual time between neighbours across the fibres. It is rounded to a power of the root of two, so that
/// the padding of a device's slots does not change it.
double usual_hop_ms(const Metrics& metrics, const Geometry& geometry) {
    std::vector<double> squares;
    for (std::size_t at = 0; at < metrics.size(); at += 1 + metrics.size() / 5000) {
        if (const kernel::Metric& own = metrics[at]; own.xx > 0)
            squares.push_back((own.xx + own.yy + own.zz) / 2);
    }
    return geometry.spacing_mm() * std::exp2(std::round(std::log2(quantile(squares, 0.5).value_or(1))) / 2);
}

}  // namespace

WaveKernels::WaveKernels(bool is_of_mesh)
    : KernelModule({"physics/eikonal/kernels/waves.hpp"}, {}, {{"TECIDO_CELL_WORDS", 50}}),
      clear(TECIDO_ADD_KERNEL(clear, WaveArguments, clear_entry)),
      plant(TECIDO_ADD_KERNEL(plant, SeedArguments, plant_seed)),
      propose(is_of_mesh ? TECIDO_ADD_KERNEL(propose, WaveArguments, propose<kernel::MeshStencil>)
                         : TECIDO_ADD_KERNEL(propose, WaveArguments, propose<kernel::CubeStencil>)),
      publish(is_of_mesh ? TECIDO_ADD_KERNEL(publish, WaveArguments, publish<kernel::MeshStencil>)
                         : TECIDO_ADD_KERNEL(publish, WaveArguments, publish<kernel::CubeStencil>)),
      read(TECIDO_ADD_KERNEL(read, TimesArguments, read_time)) {}

WaveSolver::WaveSolver(Device& device, WaveKernels kernels, const Geometry& geometry,
                       const WaveMedium& medium, std::span<const Metrics> tables, int most_members)
    : device_(device),
      kernels_(std::move(kernels)),
      medium_(medium.upload(device)),
      metrics_(device, tables.size() * tables[0].size()),
      members_(device, most_members),
      earliest_(device, std::size_t{2} * most_members) {
    // A wider window takes fewer rounds, but more nodes publish twice.
    constexpr double hops_in_window = 2;
    constexpr double tolerance_in_hops = 1e-4;
    for (const Metrics& table : tables) {
        const std::size_t first = of_table_.size() * table.size();
        const double hop_ms = usual_hop_ms(table, geometry);
        metrics_.write(first, table);
        of_table_.push_back({static_cast<kernel::Offset>(first),
                             static_cast<float>(tolerance_in_hops * hop_ms),
                             static_cast<float>(hops_in_window * hop_ms)});
    }
    const Slot slots = geometry.numbering().owned;
    const std::size_t entries = static_cast<std::size_t>(slots) * most_members;
    arrivals_ = {device, 2 * entries};
    indices_ = {device, 3 * entries + 2};
    kernel::Index* indices = indices_.data();
    waves_ = {.medium = medium_.data,
              .of_member = members_.data(),
              .arrivals = arrivals_.data(),
              .proposals = arrivals_.data() + entries,
              .marks = indices,
              .lists = {indices + entries, indices + 2 * entries},
              .counts = indices + 3 * entries,
              .earliest = earliest_.data(),
              .slots = slots,
              .round = 1};
    waves_.medium.metrics = metrics_.data();
    constexpr std::size_t usual_room = 1 << 15;
    make_room(seeds_, usual_room);
    make_room(asked_, usual_room);
    make_room(answers_, usual_room);
}

void WaveSolver::start(std::span<const int> table_of_member) {
    std::vector<kernel::WaveMember> members;
    for (const int table : table_of_member) members.push_back(of_table_[table]);
    members_.write(0, members);
    waves_.members = static_cast<int>(members.size());
    kernels_.clear.run(waves_, std::int64_t{waves_.members} * waves_.slots, 4);
}

void WaveSolver::plant(int member, const DeviceArray<kernel::Seed>& seeds, double start_ms) {
    kernels_.plant.run({waves_, seeds.data(), entry_of(member, 0), static_cast<float>(start_ms)},
                       std::ssize(seeds));
}

void WaveSolver::plant(std::span<std::vector<kernel::Seed>> by_member) {
    parallel_ranges(std::ssize(by_member), 1, [&](std::int64_t member, std::int64_t) {
        std::vector<kernel::Seed>& own = by_member[member];
        std::ranges::sort(own, [](const kernel::Seed& a, const kernel::Seed& b) {
            return a.entry != b.entry ? a.entry < b.entry : a.time < b.time;
        });
        own.erase(std::ranges::unique(own, {}, &kernel::Seed::entry).begin(), own.end());
    });
    std::vector<kernel::Seed> seeds;
    for (const std::vector<kernel::Seed>& own : by_member) seeds.insert(seeds.end(), own.begin(), own.end());
    make_room(seeds_, seeds.size());
    seeds_.write(0, seeds);
    kernels_.plant.run({waves_, seeds_.data()}, std::ssize(seeds));
}

void WaveSolver::spread() {
    const std::size_t first_count = indices_.size() - 2;
    while (const int listed = indices_.at(first_count + waves_.round % 2)) {
        stop_if_asked();
        waves_.stride = device_.is_gpu() ? wave_threads : listed;
        for (int left = device_.is_gpu() ? unchecked_rounds : 1; left > 0; --left, ++waves_.round) {
            kernels_.propose.run(waves_, waves_.stride, 600);
            kernels_.publish.run(waves_, waves_.stride, 60);
        }
    }
}

std::vector<float> WaveSolver::times_ms(std::span<const kernel::Index> entries) {
    make_room(asked_, entries.size());
    make_room(answers_, entries.size());
    asked_.write(0, entries);
    kernels_.read.run({arrivals_.data(), asked_.data(), answers_.data()}, std::ssize(entries), 4);
    return answers_.read(0, entries.size());
}

void WaveSolver::keep(int member, const DeviceArray<float>& times_ms,
                      const DeviceArray<float>& slownesses) const {
    kernels_.read.run({arrivals_.data() + entry_of(member, 0), nullptr, times_ms.data(), slownesses.data()},
                      waves_.slots, 4);
}

}  // namespace tecido
