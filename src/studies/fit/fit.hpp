#pragma once

#include "case/case_file.hpp"
#include "run/run_options.hpp"
#include "studies/study_options.hpp"

namespace tecido {

struct Prediction;
struct SampleTimes;

struct FitOptions : StudyOptions {
    /// Runs a case.
    std::function<void(CaseFile, RunOptions&)> run;
    /// See OwnCost.
    std::function<std::vector<double>(const Prediction&, const std::vector<std::string>&, const SampleTimes&)>
        own_cost;
};

/// Collective. Finds the values of a case's `[fit]`, from cheap models to true ones, and writes the results.
void run_fit(CaseFile file, const FitOptions& options);

/// Reads all that a fit reads, and refuses what is wrong. Gives lines for the terminal.
std::string check_fit(CaseFile file, Device& device);

}  // namespace tecido
