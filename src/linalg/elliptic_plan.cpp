#include "linalg/elliptic_plan.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "base/host.hpp"
#include "linalg/coarsening.hpp"

namespace tecido {

namespace {

using Entries = std::vector<SparseMatrix::Entry>;

/// Of a node's couplings. A stronger leak would be a feature that coarse levels cannot see.
constexpr double weak_leak = 0.01;

/// Numbers the floating pieces, weights the largest, and gives the leaks.
std::vector<double> find_pieces(const Conductor& conductor, EllipticPlan& plan) {
    const int slots = conductor.couplings.slots();
    std::vector<double> leaks(slots);
    plan.floating_piece.assign(slots, -1);
    plan.mean_weights.resize(slots);
    std::vector<bool> is_seen(slots);
    std::vector<int> members;
    std::vector<int> largest;
    Entries row;
    for (int first = 0, count = 0; first < slots; ++first) {
        if (is_seen[first] || conductor.volumes[first] == 0) continue;
        is_seen[first] = true;
        members = {first};
        for (std::size_t next = 0; next < members.size(); ++next) {
            row.clear();
            conductor.couplings.append_row(members[next], 1, row);
            for (const SparseMatrix::Entry& entry : row) {
                if (!is_seen[entry.column]) members.push_back(entry.column);
                is_seen[entry.column] = true;
            }
        }
        if (std::ranges::none_of(members, [&](int slot) { return conductor.is_fixed[slot]; })) {
            for (const int slot : members) plan.floating_piece[slot] = count;
            // At a weakly coupled node, the leak would be lost in a float's rounding.
            const int strongest =
                std::ranges::max(members, {}, [&](int slot) { return conductor.couplings.row_sum(slot); });
            leaks[strongest] = members.size() == 1 ? 1 : weak_leak * conductor.couplings.row_sum(strongest);
            ++count;
        }
        if (members.size() > largest.size()) std::swap(members, largest);
    }
    if (largest.empty() || plan.floating_piece[largest[0]] < 0) return leaks;
    const double volume = std::accumulate(largest.begin(), largest.end(), 0.0, [&](double sum, int slot) {
        return sum + conductor.volumes[slot];
    });
    for (const int slot : largest) plan.mean_weights[slot] = conductor.volumes[slot] / volume;
    return leaks;
}

SparseMatrix free_matrix(const Conductor& conductor, const std::vector<double>& leaks) {
    return build_matrix(
        conductor.couplings.slots(), conductor.couplings.slots(), [&](int slot, Entries& entries) {
            if (conductor.is_fixed[slot] || conductor.volumes[slot] == 0) return;
            const auto before = std::ssize(entries);
            conductor.couplings.append_row(slot, -1, entries);
            entries.erase(std::remove_if(entries.begin() + before, entries.end(),
                                         [&](const auto& entry) { return conductor.is_fixed[entry.column]; }),
                          entries.end());
            entries.push_back({slot, leaks[slot] + conductor.couplings.row_sum(slot)});
        });
}

/// With half of each row's absolute sum as the diagonal, no eigenvalue of the scaled matrix exceeds 2.
std::vector<double> smoothing_diagonal(const SparseMatrix& matrix, int slots) {
    std::vector<double> inverses(slots);
    parallel_ranges(matrix.rows(), 1 << 14, [&](std::int64_t begin, std::int64_t end) {
        for (auto row = static_cast<int>(begin); row < end; ++row) {
            double sum = 0;
            for (const SparseMatrix::Entry& entry : matrix[row]) sum += std::abs(entry.value);
            if (sum > 0) inverses[row] = 2 / sum;
        }
    });
    return inverses;
}

NeighbourWeights packed(const SparseMatrix& matrix, int rows, int width) {
    return pack_rows(rows, width, [&](int row, Entries& entries) {
        if (row < matrix.rows()) entries.assign(matrix[row].begin(), matrix[row].end());
    });
}

LevelPlan plan_level(const CoarseLevel& level, const NeighbourWeights& above) {
    const SparseMatrix& matrix = level.matrix;
    const int width = above.segment_width;
    LevelPlan plan{.couplings = pack_rows(matrix.rows(), width, [&](int row, Entries& entries) {
                       for (const auto& [column, value] : matrix[row]) {
                           if (column != row) entries.push_back({column, -value});
                       }
                   })};
    plan.leaks.resize(plan.couplings.slots());
    for (int row = 0; row < matrix.rows(); ++row) {
        for (const SparseMatrix::Entry& entry : matrix[row]) plan.leaks[row] += entry.value;
    }
    plan.inverse_diagonal = smoothing_diagonal(matrix, plan.couplings.slots());
    plan.prolongation = packed(level.prolongation, above.slots(), width);
    plan.restriction = packed(transposed(level.prolongation), matrix.rows(), width);
    return plan;
}

/// Empty rows give zeros.
std::vector<double> dense_inverse(const SparseMatrix& matrix, int size) {
    Eigen::MatrixXd dense = Eigen::MatrixXd::Identity(size, size);
    Eigen::MatrixXd present = Eigen::MatrixXd::Zero(size, size);
    for (int row = 0; row < matrix.rows(); ++row) {
        for (const auto& [column, value] : matrix[row]) {
            dense(row, column) = value;
            present(row, row) = 1;
        }
    }
    const Eigen::MatrixXd inverse = dense.ldlt().solve(present);
    return {inverse.data(), inverse.data() + inverse.size()};
}

}  // namespace

EllipticPlan plan_elliptic(Conductor conductor, const EllipticSettings& settings) {
    EllipticPlan plan{settings};
    Preconditioning& choice = plan.settings.preconditioning;
    if (choice == Preconditioning::automatic)
        choice = conductor.box ? Preconditioning::geometric : Preconditioning::algebraic;
    std::vector<double> leaks = find_pieces(conductor, plan);
    const SparseMatrix matrix = free_matrix(conductor, leaks);
    plan.levels.push_back(
        {std::move(conductor.couplings), std::move(leaks), smoothing_diagonal(matrix, matrix.rows())});
    for (const double inverse : plan.levels[0].inverse_diagonal) plan.trace += inverse > 0 ? 1 / inverse : 0;

    if (choice >= Preconditioning::ilu) return plan;

    std::vector<CoarseLevel> coarse = choice == Preconditioning::geometric
                                          ? coarsen_box(matrix, conductor.box.value())
                                          : coarsen_by_aggregation(matrix);
    if (!coarse.empty() && coarse.back().matrix.rows() == 0)
        coarse.back() = {{1, std::vector<std::int64_t>(1)}, {1, std::vector<std::int64_t>(2)}};
    for (const CoarseLevel& level : coarse)
        plan.levels.push_back(plan_level(level, plan.levels.back().couplings));
    plan.dense_inverse =
        dense_inverse(coarse.empty() ? matrix : coarse.back().matrix, plan.levels.back().couplings.slots());
    return plan;
}

double EllipticPlan::device_bytes(Precision precision) const {
    const auto scalar = static_cast<double>(scalar_bytes(precision));
    // Three solutions in double, the right side, the result and the mean's weights.
    double bytes =
        levels[0].couplings.slots() * (3.0 * sizeof(double) + (3 + ConjugateGradient::vectors) * scalar);
    for (const LevelPlan& level : levels) {
        bytes += level.couplings.device_bytes(precision) + level.prolongation.device_bytes(precision) +
                 level.restriction.device_bytes(precision) +
                 level.couplings.slots() * scalar * (&level == levels.data() ? 2 : 5);
    }
    return bytes;
}

}  // namespace tecido
