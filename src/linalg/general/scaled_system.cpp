#include "linalg/general/scaled_system.hpp"

#include "linalg/general/kernels/vectors.hpp"

namespace tecido::general {

ScaledSystem::ScaledSystem(const Toolkit& tools, const Part& part, const DeviceMatrix& matrix,
                           bool has_multigrid, bool has_transpose)
    : tools_(tools),
      share_(share_rows(tools, part, matrix)),
      matrix_(matrix),
      diagonal_(tools.device, matrix.rows()) {
    run("find_row_divisor", matrix_, {}, {}, diagonal_);
    share_.exchange(diagonal_.data());
    if (has_transpose) transposed_matrix_ = transposed(tools, widened(share_, matrix_), diagonal_);
    if (!has_multigrid) return;
    multigrid_ = coarsen(tools, share_, matrix_, diagonal_);
    if (has_transpose) transposed_multigrid_ = transposed(tools, *multigrid_);
    between_ = Values(tools.device, rows());
}

std::vector<int> ScaledSystem::level_sizes() const {
    if (!multigrid_) return {rows()};
    std::vector<int> sizes;
    sizes.reserve(multigrid_->levels.size());
    for (const GridLevel& level : multigrid_->levels) sizes.push_back(level.matrix.rows());
    return sizes;
}

void ScaledSystem::run(const char* function, const DeviceMatrix& matrix, const Values& divisors,
                       const Values& vector, const Values& result) const {
    tools_.kernels.run(
        function, kernel::ScaledRowArguments{view_of(matrix), divisors.data(), vector.data(), result.data()},
        share_.own(), row_cost);
}

void ScaledSystem::scale(const Values& vector, const Values& result) const {
    run("divide_row", matrix_, diagonal_, vector, result);
}

void ScaledSystem::multiply(const Values& vector, const Values& result) const {
    share_.exchange(vector.data());
    run("multiply_scaled_row", matrix_, diagonal_, vector, result);
}

Values ScaledSystem::preconditioned(const Values& vector) const {
    if (multigrid_) cycle(tools_, *multigrid_, vector, between_);
    return multigrid_ ? between_ : vector;
}

void ScaledSystem::apply(const Values& vector, const Values& result) const {
    multiply(preconditioned(vector), result);
}

void ScaledSystem::apply_transposed(const Values& vector, const Values& result) const {
    share_.exchange(vector.data());
    run("multiply_scaled_row", transposed_matrix_, {}, vector, multigrid_ ? between_ : result);
    if (multigrid_) cycle(tools_, *transposed_multigrid_, between_, result);
}

}  // namespace tecido::general
