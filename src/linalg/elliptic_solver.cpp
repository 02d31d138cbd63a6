#include "linalg/elliptic_solver.hpp"

#include <algorithm>

#include "linalg/krylov/incomplete_lu.hpp"

namespace tecido {

namespace {

/// Factorises a part's own rows, and leaves out the couplings between parts.
IncompleteLu factorise_block(const EllipticPlan& plan, IndexRange own) {
    const LevelPlan& level = plan.levels[0];
    const auto is_free = [&](int slot) { return own.contains(slot) && level.inverse_diagonal[slot] > 0; };
    const auto fill = [&](int row, SparseRow& entries) {
        if (!is_free(own.begin + row)) return;
        SparseRow couplings;
        level.couplings.append_row(own.begin + row, -1, couplings);
        for (const auto& [column, value] : couplings) {
            if (is_free(column)) entries.push_back({column - own.begin, value});
        }
        entries.push_back({row, level.leaks[own.begin + row] + level.couplings.row_sum(own.begin + row)});
    };
    return {build_matrix(own.size(), own.size(), fill), plan.settings.ilu_blocks};
}

/// Only for a CPU, whose memory the host can read.
template <class Scalar>
Preconditioner ilu_preconditioner(const EllipticPlan& plan, IndexRange own) {
    return {[factors = factorise_block(plan, own), first = own.begin](const kernel::CgData& cg) {
        factors.solve(static_cast<const Scalar*>(cg.residual) + first,
                      static_cast<Scalar*>(cg.scaled) + first);
        return cg.scaled;
    }};
}

/// Lagrange's, of the first few values of these ages.
std::array<double, 3> extrapolating_shares(const std::array<double, 3>& ages, int count) {
    std::array<double, 3> shares = {};
    for (int own = 0; own < count; ++own) {
        shares.at(own) = 1;
        for (int other = 0; other < count; ++other) {
            if (other != own) shares.at(own) *= ages.at(other) / (ages.at(other) - ages.at(own));
        }
    }
    return shares;
}

Preconditioner make_preconditioner(const Share& share, const EllipticPlan& plan,
                                   const kernel::ConductorData& matrix, const EllipticKernels& kernels) {
    if (plan.settings.preconditioning == Preconditioning::ilu) {
        return share.precision() == Precision::mixed ? ilu_preconditioner<float>(plan, share.own())
                                                     : ilu_preconditioner<double>(plan, share.own());
    }
    if (plan.dense_inverse.empty()) return {};
    return {SymmetricMultigrid(share, plan, matrix, kernels), SymmetricMultigrid::sweep_weights[0]};
}

}  // namespace

EllipticSolver::EllipticSolver(const Share& share, const EllipticPlan& plan, EllipticKernels kernels)
    : plan_(plan),
      kernels_(std::move(kernels)),
      deepest_reduction_(share.precision() == Precision::mixed ? 1e-4 : 1e-10),
      outer_(share),
      share_(share.part(), share.precision(), share.own(),
             SymmetricMultigrid::reach_of_level(plan, 0, share.own())),
      couplings_(share.device(), share.precision(), plan.levels[0].couplings, share.own()),
      leaks_(share.array_of(plan.levels[0].leaks)),
      matrix_{couplings_.data(), leaks_.data()},
      right_side_(share.array()),
      mean_weights_(share.array_of(plan.mean_weights)),
      result_(share.ghosted_array()),
      goal_and_mean_(share.device(), Precision::full, 2),
      corrector_(share_, kernels_.cg_update, plan.levels[0].inverse_diagonal,
                 make_preconditioner(share_, plan, matrix_, kernels_)) {
    for (ScalarArray& solution : solutions_) solution = share_.ghosted_array(Precision::full);
}

void EllipticSolver::save(StateSink& sink) const {
    sink.put("phi_e", result_);
    for (std::size_t age = 0; age < solutions_.size(); ++age)
        sink.put(fmt::format("phi_e/{}", age), solutions_.at(age));
    sink.put_numbers("phi_e/trend", std::array<double, 1>{static_cast<double>(trend_)});
    sink.put_numbers("phi_e/intervals", intervals_);
}

void EllipticSolver::restore(const StateSource& source) {
    if (!source.take("phi_e", result_)) return;
    outer_.exchange(result_.data());
    for (std::size_t age = 0; age < solutions_.size(); ++age)
        source.take(fmt::format("phi_e/{}", age), solutions_.at(age));
    trend_ = std::clamp(static_cast<int>(source.numbers("phi_e/trend").at(0)), 0, 3);
    if (const std::vector<double> saved = source.numbers("phi_e/intervals"); saved.size() == 2)
        intervals_ = {saved[0], saved[1]};
}

SolveReport EllipticSolver::solve(double interval) {
    const std::array<double, 3> shares = extrapolating_shares(
        {interval, interval + intervals_[0], interval + intervals_[0] + intervals_[1]}, std::max(1, trend_));
    intervals_ = {interval, intervals_[0]};
    std::ranges::rotate(solutions_, solutions_.end() - 1);
    const auto doubles = [](const ScalarArray& array, std::size_t first = 0) {
        return static_cast<double*>(array.data(first));
    };
    const SolverSettings& wanted = plan_.settings.solver;
    const kernel::RefinementArguments arguments{.solution = doubles(solutions_[0]),
                                                .earlier = {doubles(solutions_[1]), doubles(solutions_[2])},
                                                .shares = {shares[0], shares[1], shares[2]},
                                                .right_side = right_side_.data(),
                                                .inverse_diagonal = corrector_.inverse_diagonal().data(),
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
        kernels_.cg_product({data, matrix_}, launch);
    };
    kernels_.predict(arguments, share_.launch(16));
    SolveReport whole{.reduction = 1};
    // After a breakdown, the true residual often starts a sound run of iterations.
    constexpr int most_breakdowns = 8;
    for (int breakdowns = 0;
         !whole.converged && whole.iterations < wanted.most_iterations && breakdowns < most_breakdowns;) {
        share_.exchange(std::array{HaloRows{arguments.solution, sizeof(double)}});
        kernels_.residual(arguments, share_.summing_launch(64));
        const SolveReport part = corrector_.solve(
            multiply,
            {std::max(wanted.tolerance, deepest_reduction_), wanted.most_iterations - whole.iterations},
            goal);
        kernels_.correct(arguments, share_.summing_launch(16));
        whole = {part.met_goal, whole.iterations + part.iterations, whole.reduction * part.reduction,
                 part.met_goal, part.broke_down};
        if (part.broke_down) ++breakdowns;
    }
    kernels_.subtract_mean(arguments, share_.launch(8));
    outer_.exchange(result_.data());
    trend_ = std::min(trend_ + 1, 3);
    return whole;
}

}  // namespace tecido
