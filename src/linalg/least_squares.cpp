#include "linalg/least_squares.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "base/host.hpp"

namespace tecido {

LeastSquares minimise_squares(const std::function<std::vector<double>(std::span<const double>)>& residuals_of,
                              const std::vector<double>& start, const LeastSquaresSettings& settings) {
    const auto count = std::ssize(start);
    const double pull = settings.pull * settings.pull;
    const auto product = [](const std::vector<double>& left, const std::vector<double>& right) {
        return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
    };
    const auto cost_of = [&](const LeastSquares& trial) {
        double cost = product(trial.residuals, trial.residuals);
        for (int at = 0; at < count; ++at) cost += pull * std::pow(trial.values[at] - start[at], 2);
        return cost;
    };
    LeastSquares best{start, residuals_of(start)};
    for (int iteration = 0; iteration < settings.iterations; ++iteration) {
        std::vector<std::vector<double>> slopes(count);
        parallel_ranges(count, 1, [&](std::int64_t value, std::int64_t) {
            std::vector<double> beside = best.values;
            beside[value] += settings.difference;
            std::vector<double>& own = slopes[value] = residuals_of(beside);
            for (std::size_t at = 0; at < own.size(); ++at)
                own[at] = (own[at] - best.residuals[at]) / settings.difference;
        });
        Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(count, count);
        Eigen::MatrixXd descent(count, 1);
        for (int row = 0; row < count; ++row) {
            const std::vector<double>& own = slopes[row];
            for (int column = 0; column <= row; ++column) normal(row, column) = product(own, slopes[column]);
            normal(row, row) += pull;
            descent(row, 0) = pull * (start[row] - best.values[row]) - product(own, best.residuals);
        }
        const Eigen::MatrixXd step = normal.ldlt().solve(descent);
        const double before = cost_of(best);
        for (const double length : {1.0, 0.4, 0.1}) {
            LeastSquares trial{best.values};
            for (int at = 0; at < count; ++at) trial.values[at] += length * step(at, 0);
            trial.residuals = residuals_of(trial.values);
            if (!(cost_of(trial) < before)) continue;
            best = std::move(trial);
            break;
        }
        if (cost_of(best) > 0.9 * before) break;
    }
    return best;
}

std::vector<double> solve_dense(const std::vector<std::vector<double>>& rows,
                                const std::vector<double>& right_side) {
    const auto count = std::ssize(rows);
    Eigen::MatrixXd matrix(count, count);
    for (int row = 0; row < count; ++row) {
        for (int column = 0; column < count; ++column) matrix(row, column) = rows[row][column];
    }
    // The normal equations spare the build another factorisation.
    const Eigen::MatrixXd projected =
        matrix.transpose().lazyProduct(Eigen::Map<const Eigen::MatrixXd>(right_side.data(), count, 1));
    const Eigen::MatrixXd normal = matrix.transpose().lazyProduct(matrix);
    const Eigen::MatrixXd solution = normal.ldlt().solve(projected);
    return {solution.data(), solution.data() + count};
}

}  // namespace tecido
