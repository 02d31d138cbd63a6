#pragma once

#include "physics/cardiac/prepared_tissue.hpp"

namespace tecido {

/// The user's nodes under each stimulus. No wave reaches those that it fires, so they have no velocity.
class StimulatedNodes {
public:
    /// The case must outlive it.
    explicit StimulatedNodes(const PreparedTissue& prepared);

    /// In order, for one of the plan's stimuli.
    [[nodiscard]] const std::vector<Slot>& under(std::size_t stimulus) const { return slots_.at(stimulus); }
    /// By how much the pulses come later at one of those, by its position among them.
    [[nodiscard]] double delay_ms(std::size_t stimulus, std::size_t at) const {
        return delays_ms_[stimulus].empty() ? 0 : delays_ms_[stimulus][at];
    }
    /// Gives NaN if a pulse fired the node at that time.
    [[nodiscard]] double arrival_ms(Slot slot, double activation_ms) const;
    /// Likewise, by slot.
    [[nodiscard]] std::vector<double> arrivals_ms(std::vector<double> activation_ms) const;

private:
    std::span<const StimulusSites> stimuli_;
    std::vector<std::vector<Slot>> slots_;
    std::vector<std::vector<double>> delays_ms_;
};

}  // namespace tecido
