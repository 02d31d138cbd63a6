#pragma once

#include <nlohmann/json.hpp>

#include "run/storage/output_folder.hpp"
#include "studies/trial/trial_plan.hpp"

namespace tecido {

/// The worst of the last beats of one cell of a trial.
struct DosedCell {
    /// From the best to the worst.
    enum class Status { ok, ead, not_repolarised, no_action_potential, failed };

    Status status = Status::ok;
    double apd90_ms = 0;  ///< 0 if there is none
    std::vector<double> biomarkers;
};

inline constexpr const char* trial_files = "trial.csv doses.csv cells.csv trial.png doses.png report.html";

/// `cells` are in the order of the plan. Gives lines for the terminal.
std::string write_trial_results(OutputFolder& folder, const TrialPlan& plan, std::span<const DosedCell> cells,
                                double total_s);

}  // namespace tecido
