#pragma once

#include "device/array.hpp"
#include "device/kernel_module.hpp"
#include "physics/eikonal/medium.hpp"

namespace tecido {

struct WaveKernels : KernelModule {
    explicit WaveKernels(bool is_of_mesh);

    Kernel<kernel::WaveArguments> clear;
    Kernel<kernel::SeedArguments> plant;
    Kernel<kernel::WaveArguments> propose;
    Kernel<kernel::WaveArguments> publish;
    Kernel<kernel::TimesArguments> read;
};

/// Solves the anisotropic eikonal equation for a batch of waves in one medium.
///
/// In each round, the nodes beside a change *propose* an arrival from their neighbours' values. Those whose
/// proposals are among a wave's earliest then *publish* them, and the others wait. So nodes settle almost in
/// the order of their times, as in fast marching, but many at once. No thread reads what another writes in
/// the same launch, so the result is the same in every run, and for a wave alone as in a batch.
class WaveSolver {
public:
    static constexpr double bytes_an_entry = 2 * sizeof(kernel::Arrival) + 3 * sizeof(kernel::Index);

    /// There is room for `most_members`, which each take one of the `tables`.
    WaveSolver(Device& device, WaveKernels kernels, const Geometry& geometry, const WaveMedium& medium,
               std::span<const Metrics> tables, int most_members);

    [[nodiscard]] int most_members() const { return static_cast<int>(members_.size()); }
    [[nodiscard]] kernel::Index entry_of(int member, Slot slot) const { return member * waves_.slots + slot; }
    /// Differences of time below this are noise.
    [[nodiscard]] double tolerance_ms(int table) const { return of_table_[table].tolerance; }

    /// Starts a batch in which no wave has reached any node.
    void start(std::span<const int> table_of_member);
    /// Seeds that come later than a node's time have no effect. These have slots in place of entries.
    void plant(int member, const DeviceArray<kernel::Seed>& seeds, double start_ms);
    /// By member. Of several for one entry, the earliest counts, and the others are taken out.
    void plant(std::span<std::vector<kernel::Seed>> by_member);
    /// Carries the waves on until nothing changes. More seeds may follow.
    void spread();

    [[nodiscard]] std::vector<float> times_ms(std::span<const kernel::Index> entries);
    /// Queues a copy of one member's results, by slot.
    void keep(int member, const DeviceArray<float>& times_ms, const DeviceArray<float>& slownesses) const;
    [[nodiscard]] std::int64_t rounds() const { return waves_.round - 1; }

private:
    template <class T>
    void make_room(DeviceArray<T>& array, std::size_t size) {
        if (array.size() < size) array = DeviceArray<T>(device_, 2 * size);
    }

    Device& device_;
    WaveKernels kernels_;
    DeviceMedium medium_;
    std::vector<kernel::WaveMember> of_table_;
    DeviceArray<kernel::Metric> metrics_;
    DeviceArray<kernel::WaveMember> members_;
    DeviceArray<kernel::Arrival> arrivals_;  ///< and the proposals
    DeviceArray<kernel::Index> indices_;     ///< the marks, the lists and the counts
    DeviceArray<unsigned long long> earliest_;
    DeviceArray<kernel::Seed> seeds_;
    DeviceArray<kernel::Index> asked_;
    DeviceArray<float> answers_;
    kernel::WaveArguments waves_;
};

}  // namespace tecido
