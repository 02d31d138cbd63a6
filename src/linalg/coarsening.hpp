#pragma once

// The levels of a multigrid method for a symmetric positive definite matrix whose rows mostly add up to
// zero. An empty row, which no other row refers to, stands for a node that is fixed or absent.

#include <array>

#include "linalg/sparse_matrix.hpp"
#include "parallel/scope.hpp"

namespace tecido {

/// One level below the last.
struct CoarseLevel {
    SparseMatrix prolongation;  ///< to the level above
    SparseMatrix matrix;        ///< Galerkin's product
    SparseMatrix restriction;
};

/// Coarsening goes on until a level has no more rows than this, or none.
inline constexpr int most_coarsest_rows = 200;

/// Of a coarse level, the rows that go with a part's own of the finest. It takes the same
/// share of each, so that most of what it reads is its own. Small levels are left to the first part.
IndexRange coarse_share(IndexRange own_finest, int finest_slots, int coarse_rows);

// These are collective. Each member holds the own rows of the matrix, and gets those of each level.

/// For the first rows as the voxels of a box of any size, with x fastest, each coupled only to the 26
/// around it. Every other voxel stays, and the weights between them follow the matrix across jumps.
std::vector<CoarseLevel> coarsen_box(const SparseMatrix& matrix, const std::array<int, 3>& size,
                                     Team& team = Part::alone());

/// Smoothed aggregation (Vanek, Mandel and Brezina 1996), for any graph.
std::vector<CoarseLevel> coarsen_by_aggregation(const SparseMatrix& matrix, Team& team = Part::alone());

}  // namespace tecido
