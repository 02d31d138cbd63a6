#include "physics/cardiac/beats/stimulated_nodes.hpp"

#include <algorithm>
#include <cmath>

#include "base/host.hpp"

namespace tecido {

namespace {

bool has_fired(const StimulusSites& sites, double activation_ms) {
    constexpr double latency_ms = 2;
    // Waves travel through tissue under a steady current.
    constexpr double longest_pulse_ms = 10;
    return !std::isnan(activation_ms) &&
           std::ranges::any_of(sites.members, [&](const StimulusSites::Member& member) {
               const std::optional<double> start_ms = member.pulses.last_start_before(activation_ms);
               return start_ms && activation_ms - *start_ms <
                                      std::min(member.pulses.duration_ms, longest_pulse_ms) + latency_ms;
           });
}

}  // namespace

StimulatedNodes::StimulatedNodes(const PreparedTissue& prepared) : stimuli_(prepared.plan().stimuli) {
    // Pulses at the times of an eikonal wave are that wave.
    if (prepared.settings().is_timed) return;
    for (const StimulusSites& sites : stimuli_) {
        if (!prepared.subdivision && std::ranges::is_sorted(sites.slots)) {
            slots_.push_back(sites.slots);
            delays_ms_.push_back(sites.delays_ms);
            continue;
        }
        std::vector<std::pair<Slot, double>> nodes;
        nodes.reserve(sites.slots.size());
        for (const Slot slot : sites.slots)
            nodes.emplace_back(prepared.user_slot(slot),
                               sites.delays_ms.empty() ? 0 : sites.delays_ms[nodes.size()]);
        if (!std::ranges::is_sorted(nodes)) std::ranges::stable_sort(nodes);
        std::vector<Slot>& own = slots_.emplace_back();
        std::vector<double>& delays_ms = delays_ms_.emplace_back();
        for (const auto& [slot, delay_ms] : nodes) {
            if (slot < 0 || (!own.empty() && own.back() == slot)) continue;
            own.push_back(slot);
            if (!sites.delays_ms.empty()) delays_ms.push_back(delay_ms);
        }
    }
}

double StimulatedNodes::arrival_ms(Slot slot, double activation_ms) const {
    for (std::size_t at = 0; at < slots_.size(); ++at) {
        const auto found = std::ranges::lower_bound(slots_[at], slot);
        if (found != slots_[at].end() && *found == slot &&
            has_fired(stimuli_[at], activation_ms - delay_ms(at, found - slots_[at].begin())))
            return NAN;
    }
    return activation_ms;
}

std::vector<double> StimulatedNodes::arrivals_ms(std::vector<double> activation_ms) const {
    for (std::size_t at = 0; at < slots_.size(); ++at) {
        parallel_ranges(std::ssize(slots_[at]), 1 << 15, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t node = begin; node < end; ++node) {
                const Slot slot = slots_[at][node];
                if (slot < std::ssize(activation_ms) &&
                    has_fired(stimuli_[at], activation_ms[slot] - delay_ms(at, node)))
                    activation_ms[slot] = NAN;
            }
        });
    }
    return activation_ms;
}

}  // namespace tecido
