#pragma once

#include "geometry/voxels/voxel_grid.hpp"
#include "physics/potential/potential_system.hpp"

namespace tecido {

/// Finite volumes, with conditions at the voxels' outer faces. The grid must outlive the result.
std::unique_ptr<PotentialSystem> make_grid_system(Device& device, const VoxelGrid& grid,
                                                  const PotentialProblem& problem, std::vector<Slot> probes);

}  // namespace tecido
