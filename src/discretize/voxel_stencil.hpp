#pragma once

#include "discretize/diffusion_operator.hpp"
#include "discretize/material.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

/// Sets the weight of each arm of one voxel. Each thread has a copy of its own.
using VoxelWeights = std::function<void(Slot slot, std::span<double> weights_per_ms)>;

/// Segments with equal weights share one pattern, so uniform tissue stores almost none. Outside the scope
/// all weights are 0.
DiffusionOperator assemble_stencil(const VoxelGrid& grid, int arms, const VoxelWeights& weights_of,
                                   const Scope& scope);

DiffusionOperator assemble_stencil(const VoxelGrid& grid, const CoefficientField& coefficients,
                                   const Scope& scope);

/// The grid and the map must outlive it.
std::unique_ptr<Discretisation> discretise_voxels(const VoxelGrid& grid, const MaterialMap& map,
                                                  const Scope& scope);

}  // namespace tecido
