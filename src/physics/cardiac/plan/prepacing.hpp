#pragma once

#include <optional>
#include <vector>

#include "physics/cardiac/tissue/stimulus.hpp"
#include "physics/cells/pacing.hpp"

namespace tecido {

struct Prepacing {
    double period_ms = 1000;
    /// If empty, until no state has further to go than ten times `tolerance`, as a share of its size.
    std::optional<int> beats;
    double tolerance = 1e-4;
    std::optional<double> current_A_per_F;  ///< one that fires each cell, if empty
    double duration_ms = 1;
    /// The tissue's own, which is the first choice while the current and the duration are left as they are.
    std::optional<Pulse> tissue_pulse;
    /// When each cell's pulse would be due, give or take whole periods. Without it, all are due at time 0.
    std::optional<Field> activation_ms;
};

/// The pulse of the stimulus that starts first, where it is strongest.
std::optional<Pulse> first_pulse(std::span<const StimulusSites> stimuli);

/// The pulses to try. The survey's fires a typical cell at rest, so one that is less excitable, or is paced
/// quickly, may need more.
std::vector<Pulse> choose_pulses(const Prepacing& prepacing, const Survey& survey);

/// Paces cells alone, and gives the inputs of each just ahead of its next beat. The result is cached.
std::vector<std::vector<double>> prepace(Device& device, const CellKind& kind, const CellAnalysis& analysis,
                                         const CompilerOptions& options, const Prepacing& prepacing,
                                         const std::vector<std::vector<double>>& cells);

}  // namespace tecido
