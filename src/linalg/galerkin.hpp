#pragma once

// What the ways of coarsening have in common.

#include "linalg/coarsening.hpp"

namespace tecido {

/// Gives the prolongation to a level. `grounding` is how strongly each row is tied to fixed nodes: its
/// sum, less any leak. Weights must add up to one where that is zero.
using Interpolate = std::function<SparseMatrix(const SparseMatrix& matrix, const Slab<double>& grounding)>;

/// Calls `interpolate` for one level after another, until one is small enough.
std::vector<CoarseLevel> galerkin_levels(const SparseMatrix& matrix, const Interpolate& interpolate,
                                         Team& team);

/// Collective. The rows `wanted`, added up over the members that hold them.
SparseMatrix collect(Team& team, SparseMatrix matrix, IndexRange wanted);

}  // namespace tecido
