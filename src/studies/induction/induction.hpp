#pragma once

#include "case/case_file.hpp"
#include "studies/study_options.hpp"

namespace tecido {

/// Collective. Paces each site of a case's `[induction]`, ablates the circuits that it finds, and tests
/// again.
void run_induction(CaseFile file, const StudyOptions& options);

/// Refuses what is wrong. Gives lines for the terminal.
std::string check_induction(CaseFile file, Device& device);

}  // namespace tecido
