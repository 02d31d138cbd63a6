#pragma once

#include "case/zoning.hpp"
#include "physics/cardiac/cardiac_case.hpp"

namespace tecido {

/// By the key of a velocity, the conductivities that give it, in S/m.
using TunedConductivities = std::map<std::string, std::vector<double>>;

/// Gives each layer that has velocities their conductivities. They are for the cells and the capacity at one
/// of its nodes: the first of those that the fewest regions cover.
TunedConductivities tune_layers(CardiacCase& source, const CardiacProblem& problem, const MaterialMap& map,
                                const Geometry& geometry, const TrialSettings& trials);

/// Lines for `tecido check`.
std::string describe_tuning(const TunedConductivities& tuned);

}  // namespace tecido
