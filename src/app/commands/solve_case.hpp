#pragma once

#include "app/case/case_file.hpp"
#include "app/commands/commands.hpp"
#include "app/results/run_options.hpp"

namespace tecido {

/// Runs a case of any physics where the options place it; without `run`, only checks it. Gives the lines that
/// say what it prepared and found, which it has also printed unless it is alone.
std::string solve_case(CaseFile file, const CommandOptions& options, RunOptions* run);

/// Prints for the leader. With the source on standard output, it goes to standard error.
void tell(const CommandOptions& options, const std::string& text);

}  // namespace tecido
