#pragma once

#include "physics/species/species_state.hpp"
#include "physics/species/step_counts.hpp"

namespace tecido {

struct SpeciesFailure {
    bool is_too_stiff = false;  ///< otherwise a value is no longer finite
    double time_ms = 0;
    SpeciesState::Culprit where;
};

/// Takes species through time. No species turns negative unless it starts so, or its reaction goes on
/// lowering it at 0.
class SpeciesStepper {
public:
    virtual ~SpeciesStepper() = default;

    /// Goes some of the way to a time, and lands on it exactly in the end.
    virtual std::optional<SpeciesFailure> advance(double until_ms) = 0;

    /// To be called when a species has been written into the shown copy, after a whole step.
    virtual void note_change(int /*species*/) {}

    // With the state.
    virtual void save(StateSink& sink) const = 0;
    virtual void restore(const StateSource& source) = 0;

    [[nodiscard]] double time_ms() const { return time_ms_; }
    /// The copy of the state that holds the values at that time; after a failure, the last good ones.
    [[nodiscard]] int shown() const { return shown_; }
    [[nodiscard]] const StepCounts& counts() const { return counts_; }

protected:
    static int spare(int copy, int which) { return (copy + 1 + which) % species_copies; }

    double time_ms_ = 0;
    int shown_ = 0;
    StepCounts counts_;
};

/// Euler's method, with a step cut into sub-steps only where it would overshoot.
std::unique_ptr<SpeciesStepper> make_euler_stepper(SpeciesState& state, double step_ms);

/// The four-stage, third-order strong-stability-preserving method of Kraaijevanger, with steps that keep the
/// estimated relative error of each below the tolerance at every node. ImplicitSteps take its place while
/// they are cheaper. The geometry must outlive it.
std::unique_ptr<SpeciesStepper> make_adaptive_stepper(SpeciesState& state, const Geometry& geometry,
                                                      double end_ms, const StepControl& control);

}  // namespace tecido
