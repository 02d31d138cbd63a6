#include "linalg/general/krylov.hpp"

namespace tecido::general {

/// Stabilised biconjugate gradients.
Outcome bicgstab(KrylovRun& run) {
    const VectorSpace& space = run.space;
    const Values& r = run.r;
    const auto [p, v, s, t] = space.vectors<4>();
    double rho = space.dot(run.shadow, r);
    double beta = 0;
    double omega = 0;
    while (run.begins_iteration()) {
        space.set(p, {{1, r}, {beta, p}, {-beta * omega, v}});
        run.apply(p, v);
        const double alpha = rho / space.dot(run.shadow, v);
        if (!is_usable(alpha)) return Outcome::broke_down;
        space.set(s, {{1, r}, {-alpha, v}});
        run.apply(s, t);
        const auto [t_s, t_t] = space.dots({{t, s}, {t, t}});
        omega = is_usable(t_s / t_t) ? t_s / t_t : 0;
        space.set(run.x, {{1, run.x}, {alpha, p}, {omega, s}});
        space.set(r, {{1, s}, {-omega, t}});

        const auto [next_rho, r_r] = space.dots({{run.shadow, r}, {r, r}});
        if (run.is_reached(r_r)) return Outcome::reached_goal;
        if (omega == 0 || run.is_lost(next_rho, r_r)) return Outcome::broke_down;
        beta = next_rho / rho * (alpha / omega);
        rho = next_rho;
    }
    return Outcome::out_of_iterations;
}

}  // namespace tecido::general
