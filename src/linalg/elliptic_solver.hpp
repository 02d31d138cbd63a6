#pragma once

#include "linalg/elliptic_plan.hpp"
#include "linalg/kernels/refinement.hpp"
#include "linalg/multigrid/symmetric.hpp"
#include "parallel/saved_state.hpp"

namespace tecido {

/// The kernels of an EllipticSolver. `arms` are those of its conductor's couplings.
struct EllipticKernels : SymmetricMultigrid::Kernels {
    explicit EllipticKernels(int arms) : Kernels({"linalg/kernels/refinement.hpp"}, {operator_with(arms)}) {}
    TECIDO_DECLARE_KERNEL(cg_update, CgData, cg_update);
    TECIDO_DECLARE_SUMMING_KERNEL(cg_product, CgProductArguments<kernel::ConductorData>,
                                  CgProduct<kernel::Conductor<Operator>>);
    TECIDO_DECLARE_KERNEL(predict, RefinementArguments, predict_solution);
    TECIDO_DECLARE_SUMMING_KERNEL(residual, RefinementArguments, TrueResidual<Operator>);
    TECIDO_DECLARE_SUMMING_KERNEL(correct, RefinementArguments, Correction);
    TECIDO_DECLARE_KERNEL(subtract_mean, RefinementArguments, subtract_mean);
};

/// Solves one conductor for a series of right sides that change smoothly.
///
/// The solution and its residual are in double precision. A solve extrapolates from the last three,
/// and conjugate gradients in the run's own precision find the correction, again if need be. The
/// tolerance is on the residual in the preconditioner's norm, over the root of the solution's energy;
/// with multigrid, that is about the relative error in the gradient.
class EllipticSolver {
public:
    /// The plan must outlive it. The solution has the ghosts of `share`.
    EllipticSolver(const Share& share, const EllipticPlan& plan, EllipticKernels kernels);

    /// The current into each node, or the value of a fixed one. It stays as it is set.
    [[nodiscard]] const ScalarArray& right_side() const { return right_side_; }
    [[nodiscard]] const ScalarArray& solution() const { return result_; }

    /// Says that the next right side jumps, so that earlier solutions show no trend.
    void forget_trend() { trend_ = 0; }
    /// Says that they are not even a good guess, so that the next solve starts from zero.
    void forget_solutions() {
        forget_trend();
        solutions_[0].fill(0);
    }
    /// `interval` is the time since the last solve, in any unit.
    SolveReport solve(double interval = 1);

    void save(StateSink& sink) const;
    void restore(const StateSource& source);

private:
    const EllipticPlan& plan_;
    EllipticKernels kernels_;
    double deepest_reduction_;
    Share outer_;
    Share share_;
    DeviceOperator couplings_;
    ScalarArray leaks_;
    kernel::ConductorData matrix_;
    ScalarArray right_side_;
    ScalarArray mean_weights_;
    ScalarArray result_;
    ScalarArray goal_and_mean_;
    std::array<ScalarArray, 3> solutions_;      ///< the latest first
    int trend_ = 0;                             ///< how many of them lie on one smooth curve
    std::array<double, 2> intervals_ = {1, 1};  ///< between them
    ConjugateGradient corrector_;
};

}  // namespace tecido
