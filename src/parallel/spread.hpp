#pragma once

#include "parallel/part.hpp"

namespace tecido {

/// How a run is split.
struct PartOptions {
    int count = 1;                ///< within this process
    Team* ranks = nullptr;        ///< in place of that, the processes that each take a part
    std::vector<double> weights;  ///< by part; empty if all are equal
    HaloExchange halo = HaloExchange::automatic;

    /// In a hybrid run, where the parts are on CPUs: a name for the device of a part's cells, and a way to
    /// open it.
    std::function<std::string(int part)> name_cell_device;
    std::function<std::unique_ptr<Device>(int part)> open_cell_device;
    bool aggregates = true;  ///< whether one part launches for all consecutive ones with the same device

    [[nodiscard]] double weight_of(int part) const { return weights.empty() ? 1 : weights.at(part); }
};

/// Runs `work` as each part of this process. The first has the calling thread and the given device.
void spread(Device& device, const PartOptions& options, const std::function<void(const Part&)>& work);

/// The same, and gives the leader's result. On another rank it is empty.
template <class Work>
auto spread_for_result(Device& device, const PartOptions& options, const Work& work) {
    std::invoke_result_t<Work, const Part&> result;
    spread(device, options, [&](const Part& part) {
        auto own = work(part);
        if (part.team.is_leader()) result = std::move(own);
    });
    return result;
}

/// Collective. The leader goes first, so that the others find what it compiles in the cache.
template <class Work>
auto leader_first(Team& team, const Work& work) {
    if (!team.is_leader()) team.meet();
    auto result = work();
    if (team.is_leader()) team.meet();
    return result;
}

}  // namespace tecido
