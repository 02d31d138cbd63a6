#pragma once

// Smoothed aggregation for matrices that need not be symmetric. The set-up runs on the device, as the cycle
// does.

#include "linalg/multigrid/kernels/general_cycle.hpp"
#include "linalg/multigrid/kernels/levels.hpp"
#include "linalg/multigrid/kernels/prolongation.hpp"
#include "linalg/sparse/row_tools.hpp"

namespace tecido::general {

struct MultigridKernels : KernelModule {
    MultigridKernels()
        : KernelModule({"linalg/multigrid/kernels/general_cycle.hpp", "linalg/multigrid/kernels/levels.hpp",
                        "linalg/multigrid/kernels/prolongation.hpp"}) {}
    TECIDO_DECLARE_KERNEL(shorten_row, FinestLevelArguments, shorten_row);
    TECIDO_DECLARE_KERNEL(multiply_rows, RowProductArguments, multiply_rows);
    TECIDO_DECLARE_KERNEL(weigh_restriction, RestrictionArguments, weigh_restriction);
    TECIDO_DECLARE_KERNEL(settle_diagonal, DiagonalArguments, settle_diagonal);
    TECIDO_DECLARE_KERNEL(find_bonds, AggregateArguments, find_bonds);
    TECIDO_DECLARE_KERNEL(spread_ranks, AggregateArguments, spread_ranks);
    TECIDO_DECLARE_KERNEL(elect_roots, AggregateArguments, elect_roots);
    TECIDO_DECLARE_KERNEL(mark_roots, AggregateArguments, mark_roots);
    TECIDO_DECLARE_KERNEL(found_aggregates, AggregateArguments, found_aggregates);
    TECIDO_DECLARE_KERNEL(join_aggregates, AggregateArguments, join_aggregates);
    TECIDO_DECLARE_KERNEL(smooth_aggregates, ProlongationArguments, smooth_aggregates);
    TECIDO_DECLARE_KERNEL(relax_row, RelaxationArguments, relax_row);
    TECIDO_DECLARE_KERNEL(multiply_short_row, ShortProductArguments, multiply_short_row);
    TECIDO_DECLARE_KERNEL(multiply_full_row, FullProductArguments, multiply_full_row);
};

struct Aggregates {
    int count = 0;
    IndexRange own;
    DeviceArray<kernel::Index> of_node;
};

/// How the roots of aggregates are found. The nodes' order packs them more tightly, which saves up to a
/// quarter of the iterations, but it needs the host's memory and one thread.
enum class Election { in_rounds, in_order };

// The two stages of smoothed aggregation, which symmetric matrices take too. The matrix has its rows divided
// by their `scales`, and `pulls` come from the kernel `settle_diagonal`.

/// Reorders the entries within the rows. Each part groups its own nodes, since it has no pulls of others.
Aggregates aggregate(const RowTools& tools, const MultigridKernels& kernels, const Share& share,
                     const ShortMatrix& matrix, const Values& scales, const Values& pulls,
                     const kernel::StrengthShares& least, Election election);
/// Gives the own rows of the prolongation.
ShortMatrix smooth(const RowTools& tools, const MultigridKernels& kernels, const ShortMatrix& matrix,
                   const Values& scales, const Values& pulls, const kernel::StrengthShares& least,
                   const Aggregates& aggregates);

struct GridLevel {
    Share share;
    /// Only on the first level that is not split among the parts. It brings together what they have
    /// restricted.
    std::optional<Share> gathering;
    ShortMatrix matrix;
    Values steps;  ///< the smoother's inverse diagonal
    /// From and to the next level; the last has none.
    ShortMatrix prolongation;
    ShortMatrix restriction;
    /// Work arrays for a cycle. The finest level is given its right side and solution.
    Values right_side;
    Values solution;
    Values spare;
};

struct Hierarchy {
    std::vector<GridLevel> levels;
    /// The dense inverse of the last level, by columns. It is empty if that level is large, as when all its
    /// rows are held; the level is then only smoothed.
    Values inverse;
};

/// Makes the levels for the matrix with its rows divided by `diagonal`.
Hierarchy coarsen(const RowTools& tools, const MultigridKernels& kernels, const Share& share,
                  const DeviceMatrix& matrix, const Values& diagonal, int most_inverted_rows);

/// The levels of the transposed V-cycle, for BiCG. They share the work arrays of `hierarchy`.
Hierarchy transposed(const RowTools& tools, const Hierarchy& hierarchy);

/// One V-cycle from zero, which is a fixed linear map. It starts at the level `depth`.
void cycle(const MultigridKernels& kernels, const Hierarchy& hierarchy, const Values& right_side,
           const Values& solution, std::size_t depth = 0);

/// Sets `result` to `addend + factor * matrix * vector`. An empty addend is zero.
inline void multiply(const MultigridKernels& kernels, const ShortMatrix& matrix, const Values& vector,
                     const Values& result, const Values& addend = {}, double factor = 1) {
    kernels.multiply_short_row.run({matrix.view(), factor, vector.data(), addend.data(), result.data()},
                                   matrix.own, matrix.cost());
}

}  // namespace tecido::general
