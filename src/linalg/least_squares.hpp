#pragma once

#include <functional>
#include <span>
#include <vector>

namespace tecido {

struct LeastSquaresSettings {
    double difference = 1e-6;  ///< in a value, to find slopes
    double pull = 0;           ///< each value's distance from its start, times this, is a further residual
    int iterations = 10;
};

struct LeastSquares {
    std::vector<double> values;
    std::vector<double> residuals;
};

/// Lowers the sum of the squares of some costly residuals by Gauss-Newton steps, which are shortened until
/// they help. `residuals_of` is called from several threads at once.
LeastSquares minimise_squares(const std::function<std::vector<double>(std::span<const double>)>& residuals_of,
                              const std::vector<double>& start, const LeastSquaresSettings& settings);

/// For a small square matrix, by its rows, that is not singular.
std::vector<double> solve_dense(const std::vector<std::vector<double>>& rows,
                                const std::vector<double>& right_side);

}  // namespace tecido
