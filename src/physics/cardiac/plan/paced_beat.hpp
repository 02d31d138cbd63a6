#pragma once

#include "physics/cardiac/plan/prepacing.hpp"

namespace tecido {

/// The states of some prepaced cells all through their next beat.
class PacedBeat {
public:
    /// `cells` are what `prepace` gave.
    PacedBeat(Device& device, const CellKind& kind, const CellAnalysis& analysis,
              const CompilerOptions& options, const Prepacing& prepacing,
              const std::vector<std::vector<double>>& cells);

    /// Writes the states that one of the cells has at time 0 if one of its pulses is due at `activation_ms`.
    /// Without a finite time, the pulse is due at once.
    void states_at(std::size_t cell, double activation_ms, std::span<double> states) const;

private:
    std::vector<double> phases_ms_;             ///< from the start of the pulse to the end of the cycle
    std::vector<std::vector<double>> samples_;  ///< by cell: the states, phase after phase
};

}  // namespace tecido
