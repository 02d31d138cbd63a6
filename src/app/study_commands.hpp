#pragma once

#include "app/commands.hpp"
#include "studies/fit/fit.hpp"

namespace tecido {

// These are collective among all ranks, which share the work.
void induce_command(const CommandOptions& options);
void trial_command(const CommandOptions& options);
void fit_command(const CommandOptions& options);

/// A fit of a case that has been loaded, into `options.out`.
void fit_case(CaseFile file, const CommandOptions& options, decltype(FitOptions::say) say,
              decltype(FitOptions::own_cost) own_cost = {});

}  // namespace tecido
