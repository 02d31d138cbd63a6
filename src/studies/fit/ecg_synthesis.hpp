#pragma once

#include <Eigen/Core>

#include "physics/eikonal/cell_waves.hpp"

namespace tecido {

/// The times at which a fit compares ECGs.
struct SampleTimes {
    static constexpr double step_ms = 2;

    double first_ms = 0;
    int count = 0;

    [[nodiscard]] double at(int sample) const { return first_ms + step_ms * sample; }
};

/// Gives the ECG of any activation times and APDs, at a cost that hardly grows with the samples.
///
/// Nodes that activate at the same time and have the same APD have the same V. So their weights are first
/// summed by time and APD, and each sum then multiplies one action potential.
class EcgSynthesis {
public:
    /// Each APD takes the shape of the nearest of these beats.
    EcgSynthesis(std::span<const TravellingBeat> beats, int samples);

    /// A row for each sample. `weights` has a column for each node. Without APDs, all nodes have a middling
    /// one.
    [[nodiscard]] Eigen::MatrixXd ecg_mV(const Eigen::MatrixXf& weights, std::span<const float> activation_ms,
                                         std::span<const float> apd90s_ms, const SampleTimes& times) const;

private:
    double shortest_ms_;
    Eigen::MatrixXf voltages_mV_;  ///< above rest; a row for each phase, and a column for each APD
};

}  // namespace tecido
