#pragma once

#include <future>

#include "physics/cardiac/reentry/filaments.hpp"
#include "physics/cardiac/reentry/outcome.hpp"
#include "physics/cardiac/reentry/singularities.hpp"

namespace tecido {

/// What a record of V shows of re-entry.
struct Reentry {
    ReentrySummary summary;
    std::future<Verdict> verdict;  ///< until the summary has it
    std::vector<Singularity> singularities;
    std::vector<Filament> filaments;
    // By track.
    std::vector<double> singularity_lives_ms;
    std::vector<double> filament_lives_ms;

    // By sample. The first few have no earlier V, and so no phase: their counts are NaN.
    std::vector<double> excited_fractions;
    std::vector<double> singularity_counts;
    std::vector<double> filament_counts;
    std::vector<double> filament_lengths_mm;

    // By slot.
    std::vector<float> beats;
    std::vector<float> frequency_Hz;
    std::vector<float> rotor_share;  ///< of the time for which a rotor was near
};

/// The record is not empty. Tracing the waves takes the longest, so the maps may be ready before the outcome,
/// the cycle length and the focus. The record and the graph must then last until `conclude_reentry`.
Reentry analyse_reentry(const VoltageRecord& record, const ReentrySettings& settings,
                        const TissueGraph& graph, const SurfacePieces& pieces,
                        std::vector<StimulusReach> stimuli);
void conclude_reentry(const VoltageRecord& record, const ReentrySettings& settings, const TissueGraph& graph,
                      Reentry& found);

}  // namespace tecido
