#pragma once

// What trials on cables tell of a cell model's wavefront. Since they use lengths in which the diffusivity is
// 1, the results serve any tissue. They are cached. A *rate* is a diffusivity over the square of a spacing.

#include "physics/cardiac/front/trial_cables.hpp"

namespace tecido {

struct TrialSettings {
    /// Of the run. The trials take place on the CPU, so that all devices get the same, unless that cannot
    /// compile.
    Device& device;
    Scheme scheme = Scheme::automatic;
    std::optional<double> step_ms;
    std::optional<Prepacing> prepacing;
};

/// A plane wave into cells in their starting state.
struct PlaneWave {
    static constexpr int rungs = 18;

    double speed = 0;  ///< converged, and over the root of the diffusivity; 0 if there is no wave
    double upstroke_ms = 0;
    /// The share of that speed which the uncorrected scheme gives at each of some rates.
    std::array<double, rungs> plain_shares = {};

    [[nodiscard]] double rate_of(int rung) const;
    /// The same at any rate.
    [[nodiscard]] double plain_share(double rate_per_ms) const;
};

PlaneWave measure_plane_wave(const TrialCell& cell, const TrialSettings& settings);

/// Of cells that carry a plane wave.
RecordedBeat record_plane_wave(const TrialCell& cell, const TrialSettings& settings);
/// The time that a wave takes from node to node, with the settings' step. It is infinite if the wave fails.
double measure_hop_ms(const TrialCell& cell, const TrialSettings& settings, double rate_per_ms);

struct FrontCalibration {
    FrontCorrection correction;
    double least_rate_per_ms = 0;  ///< from which on the correction holds
    /// The largest error in the speed of a plane wave from then on, as a share of it. That of the time step
    /// is included.
    double error = 0;
};

/// What a calibration aims for.
struct FrontGoal {
    double least_plain_share;  ///< no correction is tried where the plain scheme gives less of the speed
    /// Nor where nodes are further apart than this many lengths of the wave's foot, since curved waves would
    /// be off.
    double most_feet_apart;
    double tolerance;
    double least_gain;
};

/// Fits one correction to the rested and the premature waves of all the cells, of which the first must have a
/// plane wave.
FrontCalibration calibrate_front(std::span<const TrialCell> cells, const TrialSettings& settings,
                                 const FrontGoal& goal);

}  // namespace tecido
