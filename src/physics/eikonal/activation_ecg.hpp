#pragma once

#include "physics/eikonal/prepared_eikonal.hpp"

namespace tecido {

/// The QRS duration of any sequence of activation, in one pass over the nodes. All cells then have the same
/// upstroke and early plateau, so the ECG is a convolution of that with the weights of the nodes that
/// activate at each time.
class ActivationEcg {
public:
    /// The case must have an ECG, and outlive it.
    explicit ActivationEcg(const PreparedEikonal& prepared);

    /// `times_ms` are by slot, from 0 to `last_ms`, or NaN. Gives NaN if no lead has a complex.
    [[nodiscard]] double qrs_ms(std::span<const float> times_ms, double last_ms) const;

private:
    const EcgSettings& settings_;
    const kernel::BeatShape& shape_;
    std::vector<float> weights_;  ///< slot after slot, for each channel
};

}  // namespace tecido
