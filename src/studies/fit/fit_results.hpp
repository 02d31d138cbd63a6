#pragma once

#include "run/storage/output_folder.hpp"
#include "studies/fit/fit_inputs.hpp"
#include "studies/fit/surrogate.hpp"

namespace tecido {

/// One fit of the ensemble.
struct FitMember {
    Guess guess;
    Comparison comparison;
    Prediction prediction;  ///< of the coarse heart; the first member's ECG and points are of the true model
};

/// What a fit has found.
struct FitOutcome {
    std::vector<FitMember> members;
    Guess deviations;  ///< of the first; see `local_deviations`
    std::string physics;
    std::vector<std::string> warnings;
};

/// The folder of the fitted case's own run.
inline constexpr const char* fitted_run_name = "beat";

ResultNames fit_result_names(const FitSettings& fit);

/// Writes all but the progress, with the summary last. Gives lines for the terminal.
std::string write_fit_results(const FitInputs& inputs, const FitProblem& problem, const FitOutcome& outcome,
                              double total_s, OutputFolder& folder);

// The parts of that. Each adds to the summary.

struct FitFiles {
    const FitInputs& inputs;
    const FitProblem& problem;
    const FitOutcome& outcome;
    OutputFolder& folder;
    nlohmann::ordered_json summary = {};
    std::string lines = {};
};

/// `leads.csv`, `scores.csv` and `ensemble.csv`.
void write_scores(FitFiles& files);
/// `parameters.csv` and `sites.csv`.
void write_parameters(FitFiles& files);

}  // namespace tecido
