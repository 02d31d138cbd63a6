#pragma once

#include "physics/species/species_plan.hpp"

namespace tecido {

/// The times just before and just after each change in a condition or a `floor` of the time alone, in order.
/// A dose between two of them may be far shorter than any step.
std::vector<double> find_switch_times_ms(const SpeciesPlan& plan, double end_ms);

}  // namespace tecido
