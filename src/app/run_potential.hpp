#pragma once

#include "app/potential_summary.hpp"
#include "app/prepared_potential.hpp"

namespace tecido {

PotentialSummary run_potential(const PreparedPotential& prepared, Device& device, const RunOptions& options);

}  // namespace tecido
