#pragma once

#include "linalg/sparse_matrix.hpp"

namespace tecido {

/// ILU(0) of a symmetric positive definite matrix, on the host. Empty rows give zeros.
///
/// With several blocks of consecutive rows, the couplings between them are left out, and each block
/// has a thread. A block that meets a pivot that is not positive starts again with a larger diagonal
/// (Manteuffel 1980), so the result is always symmetric positive definite.
class IncompleteLu {
public:
    IncompleteLu(const SparseMatrix& matrix, int blocks);

    void solve(std::span<const float> right_side, std::span<float> solution) const;
    void solve(std::span<const double> right_side, std::span<double> solution) const;

private:
    /// With the diagonal raised by the fraction `shift`. False if a pivot is not positive.
    bool factorise(const SparseMatrix& matrix, int begin, int end, double shift);

    template <class Real>
    void substitute(std::span<const Real> right_side, std::span<Real> solution) const;

    int block_rows_;
    SparseMatrix lower_;  ///< L of L D L^T, without its diagonal of ones
    std::vector<double> inverse_pivots_;
};

}  // namespace tecido
