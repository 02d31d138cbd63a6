#include "linalg/general/krylov.hpp"

namespace tecido::general {

/// Biconjugate gradients.
Outcome bicg(KrylovRun& run) {
    const VectorSpace& space = run.space;
    const Values& r = run.r;
    const Values& shadow_r = run.shadow;
    const auto [p, q, shadow_p, shadow_q] = space.vectors<4>();
    double rho = space.dot(shadow_r, r);
    double beta = 0;
    while (run.begins_iteration()) {
        space.set(p, {{1, r}, {beta, p}});
        space.set(shadow_p, {{1, shadow_r}, {beta, shadow_p}});
        run.apply(p, q);
        run.apply_transposed(shadow_p, shadow_q);
        const double alpha = rho / space.dot(shadow_p, q);
        if (!is_usable(alpha)) return Outcome::broke_down;
        space.set(run.x, {{1, run.x}, {alpha, p}});
        space.set(r, {{1, r}, {-alpha, q}});
        space.set(shadow_r, {{1, shadow_r}, {-alpha, shadow_q}});

        const auto [next_rho, r_r] = space.dots({{shadow_r, r}, {r, r}});
        if (run.is_reached(r_r)) return Outcome::reached_goal;
        if (run.is_lost(next_rho, r_r)) return Outcome::broke_down;
        beta = next_rho / rho;
        rho = next_rho;
    }
    return Outcome::out_of_iterations;
}

}  // namespace tecido::general
