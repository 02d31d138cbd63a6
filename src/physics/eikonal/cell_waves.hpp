#pragma once

#include "physics/cardiac/front/resolution.hpp"
#include "physics/eikonal/kernels/voltages.hpp"

namespace tecido {

/// The action potential that some cells have in a plane wave.
struct TravellingBeat {
    kernel::BeatShape shape = {};
    double speed = 0;  ///< over the root of the diffusivity; 0 if they carry no wave
    double stimulus_A_per_F = 0;
    double apd90_ms = NAN;

    /// From the activation to a percentage of repolarisation.
    [[nodiscard]] double duration_ms(int level) const;
    /// The factor of the phases after the hinge that gives it another APD90.
    [[nodiscard]] double stretch_to(double own_apd90_ms) const;
};

/// What each node's cells do in a wave.
///
/// Of each kind, up to a dozen cells are tried on a cable, which are as unlike in their parameters as can be.
/// A node takes the action potential of the nearest, with a speed and an APD that are interpolated between
/// them.
struct CellWaves {
    CellWaves(const CardiacProblem& problem, const Zones& zones, const Geometry& geometry,
              const TrialSettings& trials);

    std::vector<TravellingBeat> beats;
    // By slot.
    std::vector<int> beat_of;
    std::vector<float> speeds;
    std::vector<float> apd90s_ms;
};

}  // namespace tecido
