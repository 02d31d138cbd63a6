#include "linalg/general/krylov.hpp"

namespace tecido::general {

/// Yang and Brent's improved BiCGStab, in which recurrences stand in for all reductions but one. It follows
/// Algorithm 6 of Amorim (2019), but for two misprints there: the first phi, and the factor of the last z.
Outcome ibicgstab(KrylovRun& run) {
    const VectorSpace& space = run.space;
    const Values& r = run.r;
    const Values& s = run.r;
    const auto [f, q, u, v, z] = space.vectors<5>();
    const Values& t = u;
    run.apply_transposed(run.shadow, f);
    auto [rho, sigma] = space.dots({{run.shadow, r}, {f, r}});
    double tau = sigma;
    double last_alpha = 1;
    double beta = 0;
    double delta = 0;
    while (run.begins_iteration()) {
        const double alpha = rho / tau;
        if (!is_usable(alpha)) return Outcome::broke_down;
        run.apply(r, u);
        space.set(z, {{alpha, r}, {beta * alpha / last_alpha, z}, {-alpha * delta, v}});
        space.set(v, {{1, u}, {beta, v}, {-delta, q}});
        run.apply(v, q);
        space.set(s, {{1, r}, {-alpha, v}});
        space.set(t, {{1, u}, {-alpha, q}});

        const auto [phi, pi, gamma, eta, theta, kappa, s_s] =
            space.dots({{run.shadow, s}, {run.shadow, q}, {f, s}, {f, t}, {s, t}, {t, t}, {s, s}});
        const double omega = is_usable(theta / kappa) ? theta / kappa : 0;
        space.set(run.x, {{1, run.x}, {1, z}, {omega, s}});
        space.set(r, {{1, s}, {-omega, t}});

        const double r_r = s_s - omega * theta;
        const double next_rho = phi - omega * (sigma - alpha * pi);
        if (run.is_reached(r_r)) return Outcome::reached_goal;
        if (omega == 0 || run.is_lost(next_rho, r_r)) return Outcome::broke_down;
        delta = next_rho / rho * alpha;
        beta = delta / omega;
        sigma = gamma - omega * eta;
        tau = sigma + beta * tau - delta * pi;
        rho = next_rho;
        last_alpha = alpha;
    }
    return Outcome::out_of_iterations;
}

}  // namespace tecido::general
