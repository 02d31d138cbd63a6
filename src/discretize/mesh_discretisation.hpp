#pragma once

#include "discretize/diffusion_operator.hpp"
#include "discretize/material.hpp"
#include "geometry/mesh/mesh_nodes.hpp"

namespace tecido {

/// For a mesh or a network. The nodes must outlive the result.
std::unique_ptr<Discretisation> discretise_mesh(const MeshNodes& nodes, const MaterialMap& of_nodes,
                                                MaterialMap of_elements);

}  // namespace tecido
