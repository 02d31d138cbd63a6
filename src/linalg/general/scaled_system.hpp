#pragma once

#include <optional>

#include "linalg/general/hierarchy.hpp"

namespace tecido::general {

/// A matrix A, its rows divided by their diagonals, and M, which is a cycle of multigrid or the identity.
/// Methods see A M, so their residual is that of A.
class ScaledSystem {
public:
    ScaledSystem(const Toolkit& tools, const Part& part, const DeviceMatrix& matrix, bool has_multigrid,
                 bool has_transpose);

    [[nodiscard]] const Share& share() const { return share_; }
    [[nodiscard]] int rows() const { return matrix_.rows(); }
    [[nodiscard]] std::vector<int> level_sizes() const;

    /// Divides a right side as the rows are divided.
    void scale(const Values& vector, const Values& result) const;
    /// By A.
    void multiply(const Values& vector, const Values& result) const;
    /// M times the vector, which lasts until the next call of this or of those below.
    [[nodiscard]] Values preconditioned(const Values& vector) const;
    /// A M, and its transpose.
    void apply(const Values& vector, const Values& result) const;
    void apply_transposed(const Values& vector, const Values& result) const;

private:
    void run(const char* function, const DeviceMatrix& matrix, const Values& divisors, const Values& vector,
             const Values& result) const;

    const Toolkit& tools_;
    Share share_;
    DeviceMatrix matrix_;
    Values diagonal_;
    DeviceMatrix transposed_matrix_;  ///< scaled already
    std::optional<Hierarchy> multigrid_;
    std::optional<Hierarchy> transposed_multigrid_;
    Values between_;
};

}  // namespace tecido::general
