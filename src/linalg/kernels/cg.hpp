#pragma once

// Conjugate gradients in the form of Chronopoulos and Gear (1989), which has both inner products in one
// place. An iteration is then two kernels, and both do nothing once the solve has ended.

#include "device/kernels/dialect.hpp"
#include "linalg/kernels/cg_data.hpp"

namespace tecido::kernel {

/// The first call of a solve starts from zero, and each later one takes a step.
TECIDO_INLINE void cg_update(const CgData& cg, Index item) {
    if (cg.is_first == 0 && cg.state->status != cg_running) return;
    const auto of = [&](const void* array) {
        return static_cast<Scalar*>(const_cast<void*>(array)) + Offset{item} * lanes;
    };
    Real residual = load(of(cg.residual));
    Real solution = splat(0);
    Real direction = splat(0);
    Real direction_product = splat(0);
    if (cg.is_first == 0) {
        const Real alpha = splat(cg.state->alpha);
        const Real beta = splat(cg.state->beta);
        direction = load(of(cg.preconditioned)) + beta * load(of(cg.direction));
        direction_product = load(of(cg.product)) + beta * load(of(cg.direction_product));
        solution = load(of(cg.solution)) + alpha * direction;
        residual -= alpha * direction_product;
    }
    const Real preconditioned = residual * load(of(cg.inverse_diagonal));
    store(of(cg.direction), direction);
    store(of(cg.direction_product), direction_product);
    store(of(cg.solution), solution);
    store(of(cg.residual), residual);
    store(of(cg.preconditioned), preconditioned);
}

/// Multiplies by the matrix, tests for the end, and finds the next step. A System gives `Data` and
/// `multiply(data, values, slot, centre)`.
template <class System>
struct CgProduct {
    using Arguments = CgProductArguments<typename System::Data>;
    static constexpr int count = 2;

    TECIDO_INLINE static void add(const Arguments& arguments, Index item, Real* sums) {
        const CgData& cg = arguments.cg;
        if (cg.is_first == 0 && cg.state->status != cg_running) return;
        const Index slot = item * lanes;
        const auto* values = static_cast<const Scalar*>(cg.preconditioned);
        const Real centre = load(values + slot);
        const Real residual = load(static_cast<const Scalar*>(cg.residual) + slot);
        const Real product = System::multiply(arguments.system, values, slot, centre);
        store(static_cast<Scalar*>(cg.product) + slot, product);
        sums[0] += residual * centre;
        sums[1] += product * centre;
    }

    TECIDO_INLINE static void finish(const Arguments& arguments, const double* totals) {
        const CgData& cg = arguments.cg;
        CgState& state = *cg.state;
        if (cg.is_first == 0 && state.status != cg_running) return;
        const double norm = totals[0];
        if (cg.is_first != 0) state = {norm, infinity, 1, 0, 0, cg_running};
        state.beta = norm / state.norm;
        state.norm = norm;
        state.alpha = norm / (totals[1] - state.beta * norm / state.alpha);
        if (norm <= cg.absolute_norm || (norm < infinity && norm <= cg.relative_norm * state.first_norm)) {
            state.status = cg_converged;
        } else if (state.alpha > 0 && state.alpha < infinity) {
            ++state.iterations;
        } else {
            state.status = cg_broke_down;
        }
    }
};

}  // namespace tecido::kernel
