#pragma once

#include "geometry/mesh/mesh_nodes.hpp"
#include "physics/potential/potential_system.hpp"

namespace tecido {

/// Linear finite elements, all of one dimension, with fixed potentials at nodes. The nodes must outlive the
/// result.
std::unique_ptr<PotentialSystem> make_element_system(Device& device, const MeshNodes& nodes,
                                                     const PotentialProblem& problem,
                                                     std::vector<Slot> probes);

}  // namespace tecido
