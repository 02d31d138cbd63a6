#pragma once

#include "studies/fit/surrogate.hpp"

namespace tecido {

/// One descent from a guess.
struct Descent {
    Comparison comparison;
    // What may change.
    bool sites = false;
    bool keys = false;  ///< those that need a heart of their own
    bool repolarisation = false;

    int most_steps = 10;
    /// The cost of leaving the start by 10 mm, 10 ms or a prior's standard deviation is the square of this.
    double caution = 0.05;
};

/// Levenberg and Marquardt's, with derivatives from one batch of nearby guesses.
Guess descend(Surrogate& surrogate, const Guess& start, const Descent& descent);

/// With the priors.
double cost_of(const FitProblem& problem, const Guess& guess, const Prediction& prediction,
               const Comparison& comparison);

/// For each index of a guess, its standard deviation near there, with all else free to make up for it. That
/// of the priors is 1. Sites have 10 mm and 10 ms for their units.
Guess local_deviations(Surrogate& surrogate, const Guess& guess, const Comparison& comparison);

}  // namespace tecido
