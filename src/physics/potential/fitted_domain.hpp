#pragma once

// The domain of a case as formulas, to which elements can be fitted.

#include "geometry/fitted/fitted_shape.hpp"
#include "geometry/voxels/voxel_grid.hpp"
#include "physics/potential/potential_case.hpp"
#include "physics/potential/potential_system.hpp"

namespace tecido {

/// NaN would be taken for the outside, so a sample is checked first.
void refuse_undefined(const Field& level_set, const CloudBox& box);

/// The condition that a position is in the domain, if it is in the box.
Field inside_of(const PotentialCase& source);

/// The rows of the system for each node of the geometry. It is below 1 if cells may be larger than voxels.
double least_share_of_rows(const PotentialCase& source);

/// `voxels` are those of a box, and null for a cloud.
FittedShape fitted_domain(const PotentialCase& source, const PotentialProblem& problem,
                          const VoxelGrid* voxels);

}  // namespace tecido
