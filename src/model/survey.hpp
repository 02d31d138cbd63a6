#pragma once

#include <vector>

#include "model/stiff_solver.hpp"

namespace tecido {

/// One beat of a cell, solved roughly. Choices that no formula can make rest on it: which states
/// are stiff, which are slow, and how fast the upstroke is.
struct Survey {
    std::vector<CellSample> samples;
    /// A pulse of 1 ms that fires the cell; 0 if none does.
    double stimulus_A_per_F = 0;

    /// The highest rate, per ms, at which a state returns after a disturbance.
    [[nodiscard]] double stiffness(int state) const;

    /// From its lowest to its highest value.
    [[nodiscard]] double range(int state) const;

    /// The greatest size of a state.
    [[nodiscard]] double largest(int state) const;

    [[nodiscard]] double lowest_mV() const;
    [[nodiscard]] double amplitude_mV() const { return range(CellInputs::voltage); }

    /// The time that the voltage would take to cover its amplitude at its greatest speed.
    [[nodiscard]] double upstroke_ms() const;

    /// For how long the first action potential stays beyond half its amplitude. The polarity is -1 if it
    /// points downwards.
    [[nodiscard]] double half_width_ms(double polarity = 1) const;

    /// The mean over time of some property of the samples.
    [[nodiscard]] double mean(const std::function<double(const CellSample&)>& property) const;
};

/// `inputs` are those of the cell at time 0.
Survey survey_beat(const Function& rates, const CellInputs& layout, const std::vector<double>& inputs);

}  // namespace tecido
