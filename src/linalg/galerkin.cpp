#include "linalg/galerkin.hpp"

#include <algorithm>

#include "base/host.hpp"

namespace tecido {

namespace {

/// A row of the given matrix that adds up to less than this fraction of its diagonal has a leak, which
/// only pins the constant, and no fixed neighbour.
constexpr double largest_leak = 0.015;

template <class ValueOf>
std::vector<double> for_each_row(const SparseMatrix& matrix, const ValueOf& value_of) {
    std::vector<double> values(matrix.rows());
    parallel_ranges(matrix.rows(), 4096, [&](std::int64_t begin, std::int64_t end) {
        for (int row = begin; row < end; ++row) values[row] = value_of(row);
    });
    return values;
}

double sum_of(std::span<const SparseMatrix::Entry> row) {
    double sum = 0;
    for (const auto& entry : row) sum += entry.value;
    return sum;
}

double leak_of(const SparseMatrix& matrix, int row) {
    const double sum = sum_of(matrix[row]);
    const auto diagonal = std::ranges::find(matrix[row], row, &SparseMatrix::Entry::column);
    return diagonal != matrix[row].end() && sum < largest_leak * diagonal->value ? sum : 0;
}

}  // namespace

std::vector<CoarseLevel> galerkin_levels(const SparseMatrix& matrix, const Interpolate& interpolate) {
    std::vector<CoarseLevel> levels;
    // Leaks are followed from level to level, since on a coarse one they may be as strong as a ground.
    std::vector<double> leaks = for_each_row(matrix, [&](int row) { return leak_of(matrix, row); });
    for (const SparseMatrix* fine = &matrix; fine->rows() > most_coarsest_rows;
         fine = &levels.back().matrix) {
        SparseMatrix prolongation = interpolate(*fine, for_each_row(*fine, [&](int row) {
            return std::max(0.0, sum_of((*fine)[row]) - leaks[row]);
        }));
        const SparseMatrix restriction = transposed(prolongation);
        leaks = for_each_row(restriction, [&](int row) {
            double leak = 0;
            for (const auto& [column, weight] : restriction[row]) leak += weight * leaks[column];
            return leak;
        });
        SparseMatrix coarse = product(restriction, *fine, prolongation);
        levels.push_back({std::move(prolongation), std::move(coarse)});
    }
    return levels;
}

}  // namespace tecido
