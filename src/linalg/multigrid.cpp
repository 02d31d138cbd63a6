#include "linalg/multigrid.hpp"

#include "linalg/coarsening.hpp"

namespace tecido {

namespace {

/// The inverse roots of Chebyshev's quadratic on the eigenvalues from 0.25 to 2.
constexpr std::array sweep_weights = {2.0, 0.575};

IndexRange own_of_level(const EllipticPlan& plan, std::size_t depth, IndexRange own_finest) {
    const LevelPlan& level = plan.levels[depth];
    return depth == 0 ? own_finest : level.padded(coarse_share(own_finest, plan.levels[0].rows, level.rows));
}

}  // namespace

IndexRange Multigrid::reach_of_level(const EllipticPlan& plan, std::size_t depth, IndexRange own_finest) {
    const auto own = [&](std::size_t level) { return own_of_level(plan, level, own_finest); };
    const LevelPlan& level = plan.levels[depth];
    IndexRange reach = level.couplings.reach_of(own(depth));
    if (depth > 0) reach = reach.around(level.prolongation.reach_of(own(depth - 1)));
    if (depth + 1 < plan.levels.size())
        return reach.around(plan.levels[depth + 1].restriction.reach_of(own(depth + 1)));
    return plan.dense_inverse.empty() || own(depth).empty() ? reach
                                                            : reach.around({0, level.couplings.slots()});
}

Multigrid::Multigrid(const Share& share, const EllipticPlan& plan, const kernel::ConductorData& finest,
                     EllipticKernels kernels)
    : Preconditioner(share, plan.levels[0].inverse_diagonal, sweep_weights[0]),
      kernels_(std::move(kernels)),
      dense_inverse_(share.device(), share.precision(), plan.dense_inverse),
      dense_size_(plan.levels.back().couplings.slots()) {
    const auto upload = [&](const NeighbourWeights& weights, IndexRange rows) {
        return operators_.emplace_back(share.device(), share.precision(), weights, rows).data();
    };
    for (const LevelPlan& level : plan.levels) {
        const std::size_t depth = levels_.size();
        const Share own = depth == 0
                              ? share
                              : Share(share.part(), share.precision(), own_of_level(plan, depth, share.own()),
                                      reach_of_level(plan, depth, share.own()));
        const auto copy = [&](const Slab<double>& values) {
            return arrays_.emplace_back(own.array_of(values)).data();
        };
        const auto fresh = [&] { return arrays_.emplace_back(own.ghosted_array()).data(); };
        const int cost = 8 + 4 * level.couplings.row_length();
        if (depth == 0) {
            levels_.push_back(
                {finest, inverse_diagonal().data(), nullptr, scaled().data(), fresh(), {}, {}, own, cost});
        } else {
            levels_.push_back({{upload(level.couplings, own.own()), copy(level.leaks)},
                               copy(level.inverse_diagonal),
                               fresh(),
                               fresh(),
                               fresh(),
                               upload(level.prolongation, levels_.back().share.own()),
                               upload(level.restriction, own.own()),
                               own,
                               cost});
        }
    }
}

const void* Multigrid::finish(const void* residual, const kernel::CgState* state) {
    cycle(0, residual, state);
    return levels_[0].second;
}

void Multigrid::cycle(std::size_t depth, const void* right_side, const kernel::CgState* state) {
    const Level& level = levels_[depth];
    if (depth + 1 == levels_.size()) {
        level.share.exchange(right_side);
        const kernel::DenseArguments arguments{state, dense_inverse_.data(), right_side, level.second,
                                               dense_size_};
        kernels_.dense(&arguments, level.share.launch(4));
        return;
    }
    const auto sweep = [&](const void* from, void* to, const void* diagonal, double weight) {
        level.share.exchange(from);
        const kernel::SweepArguments arguments{state, level.matrix, right_side, from, to, diagonal, weight};
        (depth == 0 ? kernels_.fine_sweep : kernels_.coarse_sweep)(&arguments,
                                                                   level.share.launch(level.cost));
    };
    const Level& below = levels_[depth + 1];
    sweep(level.first, level.second, level.inverse_diagonal, sweep_weights[1]);
    sweep(level.second, level.first, nullptr, 0);
    const kernel::TransferArguments down{
        state,       below.restriction,      level.first,     below.right_side,
        below.first, below.inverse_diagonal, sweep_weights[0]};
    level.share.exchange(level.first);
    kernels_.transfer(&down, below.share.launch(below.cost));
    cycle(depth + 1, below.right_side, state);
    const kernel::TransferArguments up{state, below.prolongation, below.second, level.second};
    below.share.exchange(below.second);
    kernels_.transfer(&up, level.share.launch(level.cost));
    sweep(level.second, level.first, level.inverse_diagonal, sweep_weights[1]);
    sweep(level.first, level.second, level.inverse_diagonal, sweep_weights[0]);
}

}  // namespace tecido
