#include "linalg/general/hierarchy.hpp"

#include <utility>

#include "linalg/general/kernels/levels.hpp"
#include "linalg/general/kernels/prolongation.hpp"

namespace tecido::general {

namespace {

using kernel::Index;
using kernel::Offset;

/// A level of this size is inverted.
constexpr int most_inverted_rows = 250;
/// A level that keeps more of the rows than this is not worth its cost.
constexpr double most_kept_share = 0.8;

struct Aggregates {
    int count = 0;
    DeviceArray<Index> of_node;
};

/// Reorders the entries within the rows.
Aggregates aggregate(const Toolkit& tools, const ShortMatrix& matrix, const Values& scales,
                     const Values& pulls) {
    const std::size_t rows = matrix.rows();
    const DeviceArray<Index> room(tools.device, 2 * rows + 1);
    const DeviceArray<Offset> ranks(tools.device, rows);
    const DeviceArray<Offset> nearby(tools.device, rows + 1);
    Aggregates aggregates{.of_node = {tools.device, rows}};
    kernel::AggregateArguments arguments{.matrix = matrix.view(),
                                         .scales = scales.data(),
                                         .pulls = pulls.data(),
                                         .bonds = room.data() + 1,
                                         .ranks = ranks.data(),
                                         .nearby = nearby.data(),
                                         .last_open_round = room.data(),
                                         .aggregates = aggregates.of_node.data()};
    const auto run = [&](const char* function) {
        tools.kernels.run(function, arguments, matrix.rows(), row_cost);
    };
    run("find_bonds");
    constexpr int rounds_between_reads = 3;
    do {
        ++arguments.round;
        run("spread_ranks");
        run("elect_roots");
    } while (arguments.round % rounds_between_reads != 0 || room.at(0) == arguments.round);
    run("mark_roots");
    aggregates.count = static_cast<int>(tools.prefix_sums(nearby));
    run("found_aggregates");
    for (Index* joining : {room.data() + 1 + rows, aggregates.of_node.data()}) {
        arguments.joined = std::exchange(arguments.aggregates, joining);
        run("join_aggregates");
    }
    return aggregates;
}

ShortMatrix product(const Toolkit& tools, const ShortMatrix& left, const ShortMatrix& right,
                    bool omits_diagonal) {
    return build_rows(tools, "multiply_rows",
                      kernel::RowProductArguments{{}, left.view(), right.view(), omits_diagonal}, left.rows(),
                      4 * left.cost());
}

/// Galerkin's product, with the sums of its rows in the place of its diagonal.
ShortMatrix coarse_matrix(const Toolkit& tools, const GridLevel& fine) {
    ShortMatrix coarse =
        product(tools, fine.restriction, product(tools, fine.matrix, fine.prolongation, false), true);
    coarse.diagonal = {tools.device, std::vector<double>(coarse.rows(), 1.0)};
    const Values image(tools.device, fine.matrix.rows());
    multiply(tools, fine.prolongation, coarse.diagonal, fine.spare);
    multiply(tools, fine.matrix, fine.spare, image);
    multiply(tools, fine.restriction, image, coarse.diagonal);
    return coarse;
}

/// Gives a level its transfers and returns the scales of the next one's rows, or none if there is no next.
Values add_transfers(const Toolkit& tools, GridLevel& level, const Values& scales, const Values& pulls) {
    const int rows = level.matrix.rows();
    if (rows <= most_inverted_rows) return {};
    const Aggregates aggregates = aggregate(tools, level.matrix, scales, pulls);
    if (aggregates.count == 0 || aggregates.count > most_kept_share * rows) return {};
    level.prolongation =
        build_rows(tools, "smooth_aggregates",
                   kernel::ProlongationArguments{
                       {}, level.matrix.view(), scales.data(), pulls.data(), aggregates.of_node.data()},
                   rows, level.matrix.cost());
    level.restriction = transposed(tools, level.prolongation, aggregates.count);
    Values coarse_scales(tools.device, aggregates.count);
    tools.kernels.run(
        "weigh_restriction",
        kernel::RestrictionArguments{level.restriction.view(), scales.data(), coarse_scales.data()},
        aggregates.count, level.restriction.cost());
    return coarse_scales;
}

}  // namespace

Hierarchy coarsen(const Toolkit& tools, const DeviceMatrix& matrix, const Values& diagonal) {
    const Values row_sums(tools.device, matrix.rows());
    ShortMatrix next =
        build_rows(tools, "shorten_row",
                   kernel::FinestLevelArguments{{}, view_of(matrix), diagonal.data(), row_sums.data()},
                   matrix.rows(), row_cost);
    next.diagonal = row_sums;
    Hierarchy hierarchy;
    for (Values scales = diagonal;;) {
        const auto vector = [&] { return Values(tools.device, next.rows()); };
        const bool is_finest = hierarchy.levels.empty();
        GridLevel& level =
            hierarchy.levels.emplace_back(GridLevel{.matrix = next,
                                                    .steps = vector(),
                                                    .right_side = is_finest ? Values() : vector(),
                                                    .solution = is_finest ? Values() : vector(),
                                                    .spare = vector()});
        const Values& pulls = level.spare;
        tools.kernels.run(
            "settle_diagonal",
            kernel::DiagonalArguments{next.view(), level.steps.data(), pulls.data(), scales.data()},
            next.rows(), next.cost());
        scales = add_transfers(tools, level, scales, pulls);
        if (scales.size() == 0) break;
        next = coarse_matrix(tools, level);
    }
    if (next.rows() > 0 && next.rows() <= most_inverted_rows)
        hierarchy.inverse = {tools.device, full_inverse(next)};
    return hierarchy;
}

Hierarchy transposed(const Toolkit& tools, const Hierarchy& hierarchy) {
    Hierarchy result = hierarchy;
    for (GridLevel& level : result.levels) {
        const int rows = level.matrix.rows();
        level.matrix = transposed(tools, level.matrix, rows);
        if (&level == &result.levels.back()) break;
        const ShortMatrix restriction = level.restriction;
        level.restriction = transposed(tools, level.prolongation, restriction.rows());
        level.prolongation = transposed(tools, restriction, rows);
    }
    if (hierarchy.inverse.size() > 0) {
        const int size = result.levels.back().matrix.rows();
        std::vector<double> inverse = hierarchy.inverse.read();
        for (int row = 0; row < size; ++row) {
            for (int column = 0; column < row; ++column)
                std::swap(inverse[row * size + column], inverse[column * size + row]);
        }
        result.inverse = {tools.device, inverse};
    }
    return result;
}

}  // namespace tecido::general
