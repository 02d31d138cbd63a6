#pragma once

// The kernels of Multigrid and EllipticSolver.

#include "linalg/kernels/cg.hpp"
#include "linalg/kernels/elliptic_data.hpp"
#include "linalg/kernels/operators.hpp"

namespace tecido::kernel {

template <class Operator>
struct Conductor {
    using Data = ConductorData;

    TECIDO_INLINE static Real multiply(const Data& data, const Scalar* values, Index slot, Real centre) {
        return load_at(data.leaks, slot) * centre - Operator::rate(data.couplings, values, slot, centre);
    }
};

template <class Operator>
TECIDO_INLINE void sweep(const SweepArguments& arguments, Index item) {
    if (arguments.state->status != cg_running) return;
    const Index slot = item * lanes;
    const Real centre = load_at(arguments.input, slot);
    const Real step = arguments.inverse_diagonal == nullptr
                          ? splat(0)
                          : splat(arguments.weight) * load_at(arguments.inverse_diagonal, slot);
    const Real residual = load_at(arguments.right_side, slot) -
                          Conductor<Operator>::multiply(
                              arguments.matrix, static_cast<const Scalar*>(arguments.input), slot, centre);
    store_at(arguments.output, slot,
             arguments.inverse_diagonal == nullptr ? residual : centre + step * residual);
}

TECIDO_INLINE void transfer(const TransferArguments& arguments, Index item) {
    if (arguments.state->status != cg_running) return;
    const Index slot = item * lanes;
    const bool restricts = arguments.inverse_diagonal != nullptr;
    const Real own = load_at(restricts ? arguments.inverse_diagonal : arguments.output, slot);
    const Real sum =
        SparseRows::rate(arguments.weights, static_cast<const Scalar*>(arguments.input), slot, splat(0));
    store_at(arguments.output, slot, restricts ? sum : own + sum);
    if (restricts) store_at(arguments.swept, slot, splat(arguments.weight) * own * sum);
}

TECIDO_INLINE void multiply_dense(const DenseArguments& arguments, Index item) {
    if (arguments.state->status != cg_running) return;
    const auto* input = static_cast<const Scalar*>(arguments.input);
    Real sums[8] = {};
    for (Index first = 0; first < arguments.size; first += 8) {
        TECIDO_UNROLL
        for (int index = 0; index < 8; ++index)
            sums[index] += input[first + index] *
                           load_at(arguments.matrix, (first + index) * arguments.size + item * lanes);
    }
    store_at(arguments.output, item * lanes,
             sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7]);
}

/// Extrapolates from the earlier solutions, and sets the fixed nodes.
TECIDO_INLINE void predict_solution(const RefinementArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const Mask is_free = load_at(arguments.inverse_diagonal, slot) > splat(0);
    const Wide guess = arguments.shares[0] * load(arguments.earlier[0] + slot) +
                       arguments.shares[1] * load(arguments.earlier[1] + slot) +
                       arguments.shares[2] * load(arguments.solution + slot);
    store(arguments.solution + slot,
          convert<double>(select(is_free, splat(1), splat(0))) * guess +
              convert<double>(select(is_free, splat(0), load_at(arguments.right_side, slot))));
}

/// In double precision. The solution's energy gives the goal.
template <class Operator>
struct TrueResidual {
    static constexpr int count = 1;

    TECIDO_INLINE static void add(const RefinementArguments& arguments, Index item, Real* sums) {
        const Index slot = item * lanes;
        const Wide centre = load(arguments.solution + slot);
        const Wide inflow = Operator::rate(arguments.matrix.couplings,
                                           static_cast<const double*>(arguments.solution), slot, centre);
        const Wide residual = convert<double>(load_at(arguments.right_side, slot)) + inflow -
                              convert<double>(load_at(arguments.matrix.leaks, slot)) * centre;
        store_at(arguments.residual, slot,
                 select(load_at(arguments.inverse_diagonal, slot) > splat(0), convert<Scalar>(residual),
                        splat(0)));
        sums[0] -= convert<Scalar>(centre * inflow);
    }

    TECIDO_INLINE static void finish(const RefinementArguments& arguments, const double* totals) {
        *arguments.goal = arguments.goal_per_energy * totals[0];
    }
};

/// Adds the correction, and finds the mean.
struct Correction {
    static constexpr int count = 1;

    TECIDO_INLINE static void add(const RefinementArguments& arguments, Index item, Real* sums) {
        const Index slot = item * lanes;
        const Wide value =
            load(arguments.solution + slot) + convert<double>(load_at(arguments.correction, slot));
        store(arguments.solution + slot, value);
        sums[0] += load_at(arguments.mean_weights, slot) * convert<Scalar>(value);
    }

    TECIDO_INLINE static void finish(const RefinementArguments& arguments, const double* totals) {
        *arguments.mean = totals[0];
    }
};

TECIDO_INLINE void subtract_mean(const RefinementArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const Wide counts =
        convert<double>(select(load_at(arguments.mean_weights, slot) > splat(0), splat(1), splat(0)));
    store_at(arguments.result, slot,
             convert<Scalar>(load(arguments.solution + slot) - *arguments.mean * counts));
}

}  // namespace tecido::kernel
