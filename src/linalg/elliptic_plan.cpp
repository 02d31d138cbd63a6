#include "linalg/elliptic_plan.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "base/host.hpp"
#include "linalg/galerkin.hpp"
#include "linalg/pieces.hpp"

namespace tecido {

namespace {

using Entries = std::vector<SparseMatrix::Entry>;

/// Of a node's couplings. A stronger leak would be a feature that coarse levels cannot see.
constexpr double weak_leak = 0.01;

/// Names the floating pieces, weights the largest, and gives the leaks.
Slab<double> settle_pieces(const Conductor& conductor, const Scope& scope, EllipticPlan& plan) {
    const Pieces pieces = find_pieces(conductor, scope);
    Slab<double> leaks(scope.own);
    plan.floating_piece = Slab(scope.own, -1);
    plan.mean_weights = leaks;
    for (int slot = scope.own.begin; slot < scope.own.end; ++slot) {
        if (pieces.of_slot[slot] < 0 || pieces.list[pieces.of_slot[slot]].is_fixed) continue;
        const Piece& piece = pieces.list[pieces.of_slot[slot]];
        plan.floating_piece[slot] = piece.first_slot;
        // At a weakly coupled node, the leak would be lost in a float's rounding.
        if (slot == piece.strongest_slot)
            leaks[slot] = piece.nodes == 1 ? 1 : weak_leak * piece.strongest_coupling;
        if (piece.first_slot == pieces.largest.first_slot)
            plan.mean_weights[slot] = conductor.volumes[slot] / piece.volume;
    }
    return leaks;
}

SparseMatrix free_matrix(const Conductor& conductor, const Slab<double>& leaks) {
    return build_matrix(
        conductor.couplings.slots(), conductor.couplings.slots(),
        [&](int slot, Entries& entries) {
            if (conductor.is_fixed[slot] || conductor.volumes[slot] == 0) return;
            const auto before = std::ssize(entries);
            conductor.couplings.append_row(slot, -1, entries);
            entries.erase(std::remove_if(entries.begin() + before, entries.end(),
                                         [&](const auto& entry) { return conductor.is_fixed[entry.column]; }),
                          entries.end());
            entries.push_back({slot, leaks[slot] + conductor.couplings.row_sum(slot)});
        },
        leaks.range());
}

/// With half of each row's absolute sum as the diagonal, no eigenvalue of the scaled matrix exceeds 2.
Slab<double> smoothing_diagonal(const SparseMatrix& matrix, IndexRange slots) {
    Slab<double> inverses(slots);
    parallel_ranges(matrix.held().size(), 1 << 14, [&](std::int64_t begin, std::int64_t end) {
        for (auto row = static_cast<int>(slots.begin + begin); row < slots.begin + end; ++row) {
            double sum = 0;
            for (const SparseMatrix::Entry& entry : matrix[row]) sum += std::abs(entry.value);
            if (sum > 0) inverses[row] = 2 / sum;
        }
    });
    return inverses;
}

NeighbourWeights packed(const SparseMatrix& matrix, int rows, int width) {
    return pack_rows(
        rows, width,
        [&](int row, Entries& entries) { entries.assign(matrix[row].begin(), matrix[row].end()); },
        matrix.held());
}

LevelPlan plan_level(const CoarseLevel& level, const NeighbourWeights& above) {
    const SparseMatrix& matrix = level.matrix;
    const int width = above.segment_width;
    const auto fill = [&](int row, Entries& entries) {
        for (const auto& [column, value] : matrix[row]) {
            if (column != row) entries.push_back({column, -value});
        }
    };
    LevelPlan plan{.couplings = pack_rows(matrix.rows(), width, fill, matrix.held()), .rows = matrix.rows()};
    const IndexRange slots = plan.padded(matrix.held());
    plan.leaks = Slab<double>(slots);
    for (int row = matrix.held().begin; row < matrix.held().end; ++row) {
        for (const SparseMatrix::Entry& entry : matrix[row]) plan.leaks[row] += entry.value;
    }
    plan.inverse_diagonal = smoothing_diagonal(matrix, slots);
    plan.prolongation = packed(level.prolongation, above.slots(), width);
    plan.restriction = packed(level.restriction, matrix.rows(), width);
    return plan;
}

/// A level of one row that nothing reaches, in place of one with none.
CoarseLevel idle_level(const SparseMatrix& above, IndexRange own) {
    const auto nothing = [](int, Entries&) {};
    return {build_matrix(above.rows(), 1, nothing, above.held()), build_matrix(1, 1, nothing, own),
            build_matrix(1, above.rows(), nothing, own)};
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

EllipticPlan plan_elliptic(Conductor conductor, const EllipticSettings& settings, const Scope& scope) {
    EllipticPlan plan{settings};
    Preconditioning& choice = plan.settings.preconditioning;
    if (choice == Preconditioning::automatic)
        choice = conductor.box ? Preconditioning::geometric : Preconditioning::algebraic;
    Slab<double> leaks = settle_pieces(conductor, scope, plan);
    const SparseMatrix matrix = free_matrix(conductor, leaks);
    plan.levels.push_back({std::move(conductor.couplings), matrix.rows(), std::move(leaks),
                           smoothing_diagonal(matrix, scope.own)});
    for (const double inverse : plan.levels[0].inverse_diagonal.values)
        plan.trace += inverse > 0 ? 1 / inverse : 0;
    plan.trace = scope.team.reduce(plan.trace, std::plus());
    if (choice >= Preconditioning::ilu) return plan;

    std::vector<CoarseLevel> coarse = choice == Preconditioning::geometric
                                          ? coarsen_box(matrix, conductor.box.value(), scope.team)
                                          : coarsen_by_aggregation(matrix, scope.team);
    if (!coarse.empty() && coarse.back().matrix.rows() == 0)
        coarse.back() = idle_level(coarse.back().prolongation, coarse_share(scope.own, matrix.rows(), 1));
    for (const CoarseLevel& level : coarse)
        plan.levels.push_back(plan_level(level, plan.levels.back().couplings));
    const SparseMatrix& last = coarse.empty() ? matrix : coarse.back().matrix;
    plan.dense_inverse =
        dense_inverse(collect(scope.team, last, {0, last.rows()}), plan.levels.back().couplings.slots());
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
