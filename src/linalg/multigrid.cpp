#include "linalg/multigrid.hpp"

namespace tecido {

namespace {

/// The inverse roots of Chebyshev's quadratic on the eigenvalues from 0.25 to 2.
constexpr std::array sweep_weights = {2.0, 0.575};

}  // namespace

Multigrid::Multigrid(Device& device, Precision precision, const EllipticPlan& plan,
                     const kernel::ConductorData& finest, EllipticKernels kernels)
    : Preconditioner(device, precision, plan.levels[0].inverse_diagonal, plan.margin, sweep_weights[0]),
      kernels_(std::move(kernels)),
      dense_inverse_(device, precision, plan.dense_inverse),
      dense_size_(plan.levels.back().couplings.slots()) {
    const auto copy = [&](const std::vector<double>& values) {
        return arrays_.emplace_back(device, precision, values).data();
    };
    const auto upload = [&](const NeighbourWeights& weights) {
        return operators_.emplace_back(device, precision, weights).data();
    };
    for (const LevelPlan& level : plan.levels) {
        const int slots = level.couplings.slots();
        const auto fresh = [&] {
            return arrays_.emplace_back(device, precision, slots, levels_.empty() ? plan.margin : 0).data();
        };
        const Launch launch{.items = slots / device.shape(precision).lanes,
                            .cost = 8 + 4 * level.couplings.row_length()};
        if (levels_.empty()) {
            levels_.push_back(
                {finest, inverse_diagonal().data(), nullptr, scaled().data(), fresh(), {}, {}, launch});
        } else {
            levels_.push_back({{upload(level.couplings), copy(level.leaks)},
                               copy(level.inverse_diagonal),
                               fresh(),
                               fresh(),
                               fresh(),
                               upload(level.prolongation),
                               upload(level.restriction),
                               launch});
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
        const kernel::DenseArguments arguments{state, dense_inverse_.data(), right_side, level.second,
                                               dense_size_};
        kernels_.dense(&arguments, {level.launch.items});
        return;
    }
    const auto sweep = [&](const void* from, void* to, const void* diagonal, double weight) {
        const kernel::SweepArguments arguments{state, level.matrix, right_side, from, to, diagonal, weight};
        (depth == 0 ? kernels_.fine_sweep : kernels_.coarse_sweep)(&arguments, level.launch);
    };
    const Level& below = levels_[depth + 1];
    sweep(level.first, level.second, level.inverse_diagonal, sweep_weights[1]);
    sweep(level.second, level.first, nullptr, 0);
    const kernel::TransferArguments down{
        state,       below.restriction,      level.first,     below.right_side,
        below.first, below.inverse_diagonal, sweep_weights[0]};
    kernels_.transfer(&down, below.launch);
    cycle(depth + 1, below.right_side, state);
    const kernel::TransferArguments up{state, below.prolongation, below.second, level.second};
    kernels_.transfer(&up, level.launch);
    sweep(level.second, level.first, level.inverse_diagonal, sweep_weights[1]);
    sweep(level.first, level.second, level.inverse_diagonal, sweep_weights[0]);
}

}  // namespace tecido
