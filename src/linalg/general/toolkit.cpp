#include "linalg/general/toolkit.hpp"

#include "linalg/general/kernels/cycle.hpp"
#include "linalg/general/kernels/levels.hpp"
#include "linalg/general/kernels/prolongation.hpp"
#include "linalg/general/kernels/transposition.hpp"
#include "linalg/general/kernels/vectors.hpp"

namespace tecido::general {

using kernel::Offset;

KernelList kernel_list(bool has_multigrid) {
    KernelList list{
        "#include \"linalg/general/kernels/transposition.hpp\"\n"
        "#include \"linalg/general/kernels/vectors.hpp\"\n",
        {TECIDO_ENTRY(CombinationArguments, combine_vectors),
         TECIDO_ENTRY(RandomVectorArguments, randomise_vector),
         TECIDO_SUMMING_ENTRY(InnerProductArguments, FewInnerProducts),
         TECIDO_SUMMING_ENTRY(InnerProductArguments, ManyInnerProducts),
         TECIDO_ENTRY(ScaledRowArguments, find_row_divisor), TECIDO_ENTRY(ScaledRowArguments, divide_row),
         TECIDO_ENTRY(ScaledRowArguments, multiply_scaled_row), TECIDO_ENTRY(BandArguments, measure_band),
         TECIDO_ENTRY(TranspositionArguments, count_by_column),
         TECIDO_ENTRY(TranspositionArguments, deal_by_column),
         TECIDO_ENTRY(TranspositionArguments, gather_column)}};
    if (!has_multigrid) return list;
    list.prelude +=
        "#include \"linalg/general/kernels/cycle.hpp\"\n"
        "#include \"linalg/general/kernels/levels.hpp\"\n"
        "#include \"linalg/general/kernels/prolongation.hpp\"\n";
    list.entries.insert(
        list.entries.end(),
        {TECIDO_ENTRY(FinestLevelArguments, shorten_row), TECIDO_ENTRY(RowProductArguments, multiply_rows),
         TECIDO_ENTRY(RestrictionArguments, weigh_restriction),
         TECIDO_ENTRY(DiagonalArguments, settle_diagonal), TECIDO_ENTRY(AggregateArguments, find_bonds),
         TECIDO_ENTRY(AggregateArguments, spread_ranks), TECIDO_ENTRY(AggregateArguments, elect_roots),
         TECIDO_ENTRY(AggregateArguments, mark_roots), TECIDO_ENTRY(AggregateArguments, found_aggregates),
         TECIDO_ENTRY(AggregateArguments, join_aggregates),
         TECIDO_ENTRY(ProlongationArguments, smooth_aggregates), TECIDO_ENTRY(RelaxationArguments, relax_row),
         TECIDO_ENTRY(ShortProductArguments, multiply_short_row),
         TECIDO_ENTRY(FullProductArguments, multiply_full_row)});
    return list;
}

Toolkit::Toolkit(Device& target, bool has_multigrid)
    : device(target), kernels(target, kernel_list(has_multigrid)), prefix_sums(target) {}

void multiply(const Toolkit& tools, const ShortMatrix& matrix, const Values& vector, const Values& result,
              const Values& addend, double factor) {
    tools.kernels.run(
        "multiply_short_row",
        kernel::ShortProductArguments{matrix.view(), factor, vector.data(), addend.data(), result.data()},
        matrix.own, matrix.cost());
}

namespace {

/// Gives the places of the new rows.
DeviceArray<Offset> transpose(const Toolkit& tools, kernel::TranspositionArguments arguments, int rows,
                              int columns, std::size_t entries) {
    DeviceArray<Offset> first(tools.device, std::size_t{1} + columns);
    const DeviceArray<Offset> room(tools.device, columns + entries);
    arguments.new_first = first.data();
    arguments.filled = room.data();
    arguments.origins = room.data() + columns;
    tools.kernels.run("count_by_column", arguments, rows, row_cost);
    tools.prefix_sums(first);
    tools.kernels.run("deal_by_column", arguments, rows, row_cost);
    tools.kernels.run("gather_column", arguments, columns, 4 * row_cost);
    return first;
}

}  // namespace

ShortMatrix transposed(const Toolkit& tools, const ShortMatrix& matrix, int columns, IndexRange own) {
    ShortMatrix result{
        .entries = {tools.device, matrix.entries.size()}, .diagonal = matrix.diagonal, .own = own};
    result.first = transpose(tools,
                             {.first = matrix.first.data(),
                              .entries = matrix.entries.data(),
                              .new_entries = result.entries.data()},
                             matrix.rows(), columns, matrix.entries.size());
    return result;
}

DeviceMatrix transposed(const Toolkit& tools, const DeviceMatrix& matrix, const Values& divisors) {
    const std::size_t entries = matrix.values.size();
    DeviceMatrix result{
        .columns = {tools.device, entries}, .values = {tools.device, entries}, .part_rows = matrix.part_rows};
    result.first = transpose(tools,
                             {.first = matrix.first.data(),
                              .columns = matrix.columns.data(),
                              .values = matrix.values.data(),
                              .divisors = divisors.data(),
                              .new_columns = result.columns.data(),
                              .new_values = result.values.data()},
                             matrix.rows(), matrix.rows(), entries);
    return result;
}

}  // namespace tecido::general
