#pragma once

#include <array>
#include <optional>

#include "linalg/conjugate_gradient.hpp"

#include "linalg/neighbour_weights.hpp"
#include "parallel/scope.hpp"

namespace tecido {

enum class Preconditioning { automatic, geometric, algebraic, ilu, jacobi };

inline constexpr std::array preconditioning_names = {"auto", "geometric", "algebraic", "ilu", "jacobi"};

struct EllipticSettings {
    SolverSettings solver;
    Preconditioning preconditioning = Preconditioning::automatic;
    int ilu_blocks = 1;
};

/// Nodes joined by conductances, some of them held at given values.
struct Conductor {
    NeighbourWeights couplings;             ///< symmetric
    Slab<double> volumes;                   ///< by slot; 0 in padding
    Slab<bool> is_fixed;                    ///< also for the slots that the own ones reach
    std::optional<std::array<int, 3>> box;  ///< if the nodes are all the voxels of one, with x fastest
};

/// One level of a multigrid, in the layout of the kernels.
struct LevelPlan {
    NeighbourWeights couplings;
    int rows = 0;  ///< less the padding
    Slab<double> leaks;
    Slab<double> inverse_diagonal;  ///< of the smoother; 0 for a node that is fixed or absent
    NeighbourWeights prolongation;  ///< to the level above
    NeighbourWeights restriction;

    /// The slots of some rows: the last rows have the padding too.
    [[nodiscard]] IndexRange padded(IndexRange some) const {
        return {some.begin == rows ? couplings.slots() : some.begin,
                some.end == rows ? couplings.slots() : some.end};
    }
};

/// All of an elliptic solver that is made on the host.
///
/// A piece with no fixed node floats: any constant may be added to its solution. A weak leak at one of
/// its nodes makes the matrix definite, and carries no current if the piece's sources balance.
struct EllipticPlan {
    EllipticSettings settings;
    std::vector<LevelPlan> levels;      ///< the finest first, and alone but in a multigrid
    std::vector<double> dense_inverse;  ///< of a multigrid's last

    Slab<int> floating_piece;   ///< by slot: its number, or -1
    Slab<double> mean_weights;  ///< of the largest piece if that floats, which is given a mean of zero
    double trace = 0;           ///< the sum of the diagonal

    [[nodiscard]] double device_bytes(Precision precision) const;
};

/// Collective. Geometric multigrid needs a box.
EllipticPlan plan_elliptic(Conductor conductor, const EllipticSettings& settings, const Scope& scope);

}  // namespace tecido
