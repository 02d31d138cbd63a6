#pragma once

#include "physics/cardiac/reentry/excitations.hpp"
#include "physics/cardiac/reentry/tissue_graph.hpp"

namespace tecido {

/// Where and when a stimulus may excite cells.
struct StimulusReach {
    std::optional<std::vector<Slot>> slots;  ///< empty for an electrode, whose field is everywhere
    std::vector<double> switches_ms;         ///< the starts and ends of its pulses, in order
};

/// All the excitations that descend from one source.
struct TracedWave {
    enum class Source : std::uint8_t { stimulus, before_record, focus };

    Source source = Source::focus;
    Slot place = 0;  ///< of a focus
    int first_sample = 0;
    int last_sample = 0;
    int longest_step = 1;  ///< in samples, from one in which it advanced to the next
};

void mark_stimulated(Excitations& excitations, const VoltageRecord& record,
                     std::span<const StimulusReach> stimuli);

/// Gives each excitation its cause and its wave, once the stimulated ones are marked. The causes lead back to
/// the wave's source, so those of a wave that re-enters run around its circuit.
std::vector<TracedWave> trace_waves(Excitations& excitations, const VoltageRecord& record,
                                    const TissueGraph& graph, std::span<const StimulusReach> stimuli);

}  // namespace tecido
