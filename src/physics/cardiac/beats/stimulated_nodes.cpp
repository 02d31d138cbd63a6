#include "physics/cardiac/beats/stimulated_nodes.hpp"

#include <algorithm>
#include <cmath>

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
    for (const StimulusSites& sites : stimuli_) {
        std::vector<Slot>& own = slots_.emplace_back(sites.slots);
        if (prepared.subdivision) {
            for (Slot& slot : own)
                slot = prepared.subdivision->parent_slot(prepared.solved().geometry().site(slot));
        }
        std::erase(own, -1);
        std::ranges::sort(own);
        own.erase(std::ranges::unique(own).begin(), own.end());
    }
}

double StimulatedNodes::arrival_ms(Slot slot, double activation_ms) const {
    for (std::size_t at = 0; at < slots_.size(); ++at) {
        if (std::ranges::binary_search(slots_[at], slot) && has_fired(stimuli_[at], activation_ms))
            return NAN;
    }
    return activation_ms;
}

std::vector<double> StimulatedNodes::arrivals_ms(std::vector<double> activation_ms) const {
    for (std::size_t at = 0; at < slots_.size(); ++at) {
        for (const Slot slot : slots_[at]) {
            if (slot < std::ssize(activation_ms) && has_fired(stimuli_[at], activation_ms[slot]))
                activation_ms[slot] = NAN;
        }
    }
    return activation_ms;
}

}  // namespace tecido
