#include "linalg/elliptic_solver.hpp"

#include <algorithm>

#include "linalg/multigrid.hpp"

namespace tecido {

namespace {

/// For a CPU, whose memory the host can read.
template <class Scalar>
class IluPreconditioner final : public Preconditioner {
public:
    IluPreconditioner(Device& device, Precision precision, const EllipticPlan& plan)
        : Preconditioner(device, precision, plan.levels[0].inverse_diagonal, plan.margin),
          factors_(plan.factors.value()) {}

    const void* finish(const void* residual, const kernel::CgState* /*state*/) override {
        factors_.solve(std::span(static_cast<const Scalar*>(residual), scaled().size()),
                       std::span(static_cast<Scalar*>(scaled().data()), scaled().size()));
        return scaled().data();
    }

private:
    const IncompleteLu& factors_;
};

std::unique_ptr<Preconditioner> make_preconditioner(Device& device, Precision precision,
                                                    const EllipticPlan& plan,
                                                    const kernel::ConductorData& matrix,
                                                    const EllipticKernels& kernels) {
    if (plan.factors && precision == Precision::mixed)
        return std::make_unique<IluPreconditioner<float>>(device, precision, plan);
    if (plan.factors) return std::make_unique<IluPreconditioner<double>>(device, precision, plan);
    if (!plan.dense_inverse.empty())
        return std::make_unique<Multigrid>(device, precision, plan, matrix, kernels);
    return std::make_unique<Preconditioner>(device, precision, plan.levels[0].inverse_diagonal, plan.margin);
}

}  // namespace

EllipticSolver::EllipticSolver(Device& device, Precision precision, const EllipticPlan& plan,
                               const EllipticKernels& kernels)
    : plan_(plan),
      kernels_(kernels),
      deepest_reduction_(precision == Precision::mixed ? 1e-4 : 1e-10),
      items_(plan.levels[0].couplings.slots() / device.shape(precision).lanes),
      couplings_(device, precision, plan.levels[0].couplings),
      leaks_(device, precision, plan.levels[0].leaks),
      matrix_{couplings_.data(), leaks_.data()},
      right_side_(device, precision, leaks_.size()),
      mean_weights_(device, precision, plan.mean_weights),
      result_(device, precision, leaks_.size(), plan.margin),
      goal_and_mean_(device, Precision::full, 2),
      corrector_(device, precision, kernels.cg_update,
                 make_preconditioner(device, precision, plan, matrix_, kernels)) {
    for (ScalarArray& solution : solutions_)
        solution = ScalarArray(device, Precision::full, leaks_.size(), plan.margin);
}

SolveReport EllipticSolver::solve() {
    constexpr std::array<std::array<double, 3>, 4> shares = {{{1, 0, 0}, {1, 0, 0}, {2, -1, 0}, {3, -3, 1}}};
    std::ranges::rotate(solutions_, solutions_.end() - 1);
    const auto doubles = [](const ScalarArray& array, std::size_t first = 0) {
        return static_cast<double*>(array.data(first));
    };
    const SolverSettings& wanted = plan_.settings.solver;
    const kernel::RefinementArguments arguments{
        .solution = doubles(solutions_[0]),
        .earlier = {doubles(solutions_[1]), doubles(solutions_[2])},
        .shares = {shares[trend_][0], shares[trend_][1], shares[trend_][2]},
        .right_side = right_side_.data(),
        .inverse_diagonal = corrector_.preconditioner().inverse_diagonal().data(),
        .residual = corrector_.right_side().data(),
        .correction = corrector_.solution().data(),
        .mean_weights = mean_weights_.data(),
        .result = result_.data(),
        .goal = doubles(goal_and_mean_),
        .mean = doubles(goal_and_mean_, 1),
        .goal_per_energy = wanted.tolerance * wanted.tolerance,
        .matrix = matrix_};
    // Without a signal there is no energy to compare with, so ripples of a hundredth of the tolerance pass.
    const ConjugateGradient::Goal goal{1e-4 * arguments.goal_per_energy * plan_.trace, arguments.goal};
    const auto multiply = [&](const kernel::CgData& data, const Launch& launch) {
        const kernel::CgProductArguments<kernel::ConductorData> product{data, matrix_};
        kernels_.cg_product(&product, launch);
    };
    kernels_.predict(&arguments, {.items = items_, .cost = 16});
    SolveReport whole{.reduction = 1};
    // After a breakdown, the true residual often starts a sound run of iterations.
    constexpr int most_breakdowns = 8;
    for (int breakdowns = 0;
         !whole.converged && whole.iterations < wanted.most_iterations && breakdowns < most_breakdowns;) {
        kernels_.residual(&arguments, {.items = items_, .cost = 64, .sums = true});
        const SolveReport part = corrector_.solve(
            multiply,
            {std::max(wanted.tolerance, deepest_reduction_), wanted.most_iterations - whole.iterations},
            goal);
        kernels_.correct(&arguments, {.items = items_, .cost = 16, .sums = true});
        whole = {part.met_goal, whole.iterations + part.iterations, whole.reduction * part.reduction,
                 part.met_goal, part.broke_down};
        if (part.broke_down) ++breakdowns;
    }
    kernels_.subtract_mean(&arguments, {.items = items_, .cost = 8});
    trend_ = std::min(trend_ + 1, 3);
    counts_.add(whole.iterations);
    return whole;
}

}  // namespace tecido
