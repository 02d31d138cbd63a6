#include "linalg/general/krylov.hpp"

namespace tecido::general {

/// Conjugate gradients squared.
Outcome cgs(KrylovRun& run) {
    const VectorSpace& space = run.space;
    const Values& r = run.r;
    const auto [p, q, u, v] = space.vectors<4>();
    double rho = space.dot(run.shadow, r);
    double beta = 0;
    while (run.begins_iteration()) {
        space.set(u, {{1, r}, {beta, q}});
        space.set(p, {{1, u}, {beta, q}, {beta * beta, p}});
        run.apply(p, v);
        const double alpha = rho / space.dot(run.shadow, v);
        if (!is_usable(alpha)) return Outcome::broke_down;
        space.set(q, {{1, u}, {-alpha, v}});
        space.set(u, {{1, u}, {1, q}});
        space.set(run.x, {{1, run.x}, {alpha, u}});
        run.apply(u, v);
        space.set(r, {{1, r}, {-alpha, v}});

        const auto [next_rho, r_r] = space.dots({{run.shadow, r}, {r, r}});
        if (run.is_reached(r_r)) return Outcome::reached_goal;
        if (run.is_lost(next_rho, r_r)) return Outcome::broke_down;
        beta = next_rho / rho;
        rho = next_rho;
    }
    return Outcome::out_of_iterations;
}

}  // namespace tecido::general
