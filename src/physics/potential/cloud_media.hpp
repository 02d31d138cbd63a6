#pragma once

#include "discretize/meshless/kernels/mlpg_data.hpp"
#include "physics/potential/potential_system.hpp"

namespace tecido {

/// One medium for all nodes, or one for each side of each. Generated nodes know their zones; for the user's
/// own points, the regions are tested.
std::vector<kernel::NodeMedium> find_media(const DeviceArray<kernel::CloudNode>& nodes,
                                           const PotentialProblem& problem, bool are_own_points);

}  // namespace tecido
