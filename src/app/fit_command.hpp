#pragma once

#include "app/commands.hpp"
#include "studies/fit/fit.hpp"

namespace tecido {

/// Collective among all ranks, which share the ensemble.
void fit_command(const CommandOptions& options);

/// The same for a case that has been loaded, into `options.out`.
void fit_case(CaseFile file, const CommandOptions& options, decltype(FitOptions::say) say,
              decltype(FitOptions::own_cost) own_cost = {});

}  // namespace tecido
