#include <Eigen/LU>

#include "linalg/multigrid/general.hpp"

namespace tecido::general {

namespace {

/// A level that keeps more of the rows than this is not worth its cost.
constexpr double most_kept_share = 0.8;

ShortMatrix product(const RowTools& tools, const MultigridKernels& kernels, const ShortMatrix& left,
                    const ShortMatrix& right, bool omits_diagonal) {
    return build_rows(tools, kernels.multiply_rows, {{}, left.view(), right.view(), omits_diagonal},
                      left.rows(), left.own, 4 * left.cost());
}

/// Galerkin's product, with the sums of its rows in the place of its diagonal.
ShortMatrix coarse_matrix(const RowTools& tools, const MultigridKernels& kernels, const GridLevel& fine) {
    ShortMatrix coarse =
        product(tools, kernels, fine.restriction,
                widened(fine.share, product(tools, kernels, fine.matrix, fine.prolongation, false)), true);
    coarse.diagonal = {tools.device, std::vector<double>(coarse.rows(), 1.0)};
    const Values image(tools.device, fine.matrix.rows());
    multiply(kernels, fine.prolongation, coarse.diagonal, fine.spare);
    fine.share.exchange(fine.spare.data());
    multiply(kernels, fine.matrix, fine.spare, image);
    fine.share.exchange(image.data());
    multiply(kernels, fine.restriction, image, coarse.diagonal);
    return coarse;
}

/// Gives a level its transfers and returns the scales of the next one's rows, or none if there is no next.
Values add_transfers(const RowTools& tools, const MultigridKernels& kernels, GridLevel& level,
                     const Values& scales, const Values& pulls) {
    const int rows = level.matrix.rows();
    constexpr kernel::StrengthShares least = {.bond = 0.25, .smoothing = 0.02, .weight = 0.05};
    const Aggregates aggregates =
        aggregate(tools, kernels, level.share, level.matrix, scales, pulls, least, Election::in_rounds);
    if (aggregates.count == 0 || aggregates.count > most_kept_share * rows) return {};
    level.prolongation =
        widened(level.share, smooth(tools, kernels, level.matrix, scales, pulls, least, aggregates));
    level.share.exchange(scales.data());
    level.restriction = transposed(tools, level.prolongation, aggregates.count, aggregates.own);
    Values coarse_scales(tools.device, aggregates.count);
    kernels.weigh_restriction.run({level.restriction.view(), scales.data(), coarse_scales.data()},
                                  aggregates.own, level.restriction.cost());
    return coarse_scales;
}

GridLevel make_level(const Share& share, const ShortMatrix& matrix, bool is_finest) {
    const auto vector = [&] { return Values(share.device(), matrix.rows()); };
    return {.share = share,
            .matrix = matrix,
            .steps = vector(),
            .right_side = is_finest ? Values() : vector(),
            .solution = is_finest ? Values() : vector(),
            .spare = vector()};
}

GridLevel level_below(const RowTools& tools, const MultigridKernels& kernels, const GridLevel& fine,
                      const Values& scales) {
    const ShortMatrix coarse = coarse_matrix(tools, kernels, fine);
    const Part& part = fine.share.part();
    if (part.team.size() == 1 || coarse.rows() >= fewest_shared_rows)
        return make_level(share_rows(tools, part, coarse, fine.prolongation), coarse, false);
    const IndexRange all{0, coarse.rows()};
    const Share gathering(part, Precision::full, coarse.own, all);
    for (const Values& values : {coarse.diagonal, scales}) gathering.exchange(values.data());
    GridLevel level =
        make_level({{part.device}, Precision::full, all, all}, widened(gathering, coarse), false);
    level.matrix.own = all;
    level.gathering.emplace(gathering);
    return level;
}

/// The inverse, by columns. For a singular matrix, it is a map that solves what can be solved.
std::vector<double> full_inverse(const ShortMatrix& matrix) {
    const int size = matrix.rows();
    const std::vector<kernel::Offset> first = matrix.first.read();
    const std::vector<kernel::ShortEntry> entries = matrix.entries.read();
    const std::vector<double> diagonal = matrix.diagonal.read();
    Eigen::MatrixXd full = Eigen::MatrixXd::Zero(size, size);
    for (int row = 0; row < size; ++row) {
        full(row, row) = diagonal[row];
        for (kernel::Offset at = first[row]; at < first[row + 1]; ++at)
            full(row, entries[at].column) += entries[at].value;
    }
    const Eigen::MatrixXd inverse = full.fullPivLu().solve(Eigen::MatrixXd::Identity(size, size));
    return {inverse.data(), inverse.data() + inverse.size()};
}

}  // namespace

Hierarchy coarsen(const RowTools& tools, const MultigridKernels& kernels, const Share& share,
                  const DeviceMatrix& matrix, const Values& diagonal, int most_inverted_rows) {
    const Values row_sums(tools.device, matrix.rows());
    ShortMatrix finest =
        build_rows(tools, kernels.shorten_row, {{}, view_of(matrix), diagonal.data(), row_sums.data()},
                   matrix.rows(), share.own(), row_cost);
    finest.diagonal = row_sums;
    Hierarchy hierarchy{{make_level(share, finest, true)}};
    for (Values scales = diagonal;;) {
        GridLevel& level = hierarchy.levels.back();
        const Values& pulls = level.spare;
        kernels.settle_diagonal.run({level.matrix.view(), level.steps.data(), pulls.data(), scales.data()},
                                    level.matrix.own, level.matrix.cost());
        if (level.matrix.rows() <= most_inverted_rows) break;
        scales = add_transfers(tools, kernels, level, scales, pulls);
        if (scales.size() == 0) break;
        hierarchy.levels.push_back(level_below(tools, kernels, level, scales));
    }
    if (const ShortMatrix& last = hierarchy.levels.back().matrix;
        last.rows() > 0 && last.rows() <= most_inverted_rows)
        hierarchy.inverse = {tools.device, full_inverse(last)};
    return hierarchy;
}

Hierarchy transposed(const RowTools& tools, const Hierarchy& hierarchy) {
    Hierarchy result = hierarchy;
    for (auto level = result.levels.begin(); level != result.levels.end(); ++level) {
        const int rows = level->matrix.rows();
        level->matrix = transposed(tools, widened(level->share, level->matrix), rows, level->matrix.own);
        if (level + 1 == result.levels.end()) break;
        const ShortMatrix restriction =
            widened(level[1].gathering.value_or(level[1].share), level->restriction);
        level->restriction = transposed(tools, level->prolongation, restriction.rows(), restriction.own);
        level->prolongation = transposed(tools, restriction, rows, level->matrix.own);
    }
    if (hierarchy.inverse.size() > 0) {
        const int size = result.levels.back().matrix.rows();
        std::vector<double> inverse = hierarchy.inverse.read();
        Eigen::Map<Eigen::MatrixXd>(inverse.data(), size, size).transposeInPlace();
        result.inverse = {tools.device, inverse};
    }
    return result;
}

}  // namespace tecido::general
