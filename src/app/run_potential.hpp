#pragma once

#include "app/potential_summary.hpp"
#include "app/prepared_potential.hpp"

namespace tecido {

/// Collective, with the part for which it was prepared. The results are the leader's.
PotentialSummary run_potential(const PreparedPotential& prepared, const Part& part,
                               const RunOptions& options);

}  // namespace tecido
