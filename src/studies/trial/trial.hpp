#pragma once

#include "case/case_file.hpp"
#include "studies/study_options.hpp"

namespace tecido {

/// Collective. Paces a cell for each sample and concentration of each drug of a case's `[trial]`, and classes
/// the drugs.
void run_trial(CaseFile file, const StudyOptions& options);

/// Refuses what is wrong. Gives lines for the terminal.
std::string check_trial(CaseFile file, Device& device);

}  // namespace tecido
