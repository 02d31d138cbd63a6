#pragma once

#include "studies/fit/fit.hpp"
#include "studies/fit/fit_inputs.hpp"

namespace tecido {

/// Runs the ordinary cases of guesses, in one folder, and reads back what a fit compares.
class TrueBeats {
public:
    /// All must outlive it.
    TrueBeats(const FitInputs& inputs, const FitOptions& options, StudyProgress& progress)
        : inputs_(inputs), options_(options), progress_(progress) {}

    /// With the ECG and the points of that physics in place of the surrogate's.
    Prediction run(const Guess& guess, const std::string& physics, bool is_coarse, Prediction cheap);
    /// Leaves this run in the folder, and gives its warnings.
    std::vector<std::string> keep(const Guess& guess, const std::string& physics, const Prediction& cheap);

private:
    [[nodiscard]] CaseFile case_of(const Guess& guess, const std::string& physics, bool is_coarse,
                                   const Prediction& cheap) const;
    void solve(CaseFile file);
    [[nodiscard]] Prediction read_results(const Guess& guess) const;

    const FitInputs& inputs_;
    const FitOptions& options_;
    StudyProgress& progress_;
    std::string in_folder_;  ///< the settings of the last run
    std::vector<std::string> warnings_;
};

}  // namespace tecido
