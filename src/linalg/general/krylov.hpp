#pragma once

// The methods keep the letters of Barrett et al., "Templates for the solution of linear systems" (1994).

#include <cmath>

#include "base/job.hpp"
#include "linalg/general/vector_space.hpp"

namespace tecido::general {

using LinearMap = std::function<void(const Values& vector, const Values& image)>;

enum class Outcome { reached_goal, broke_down, out_of_iterations };

/// One run of a method on A x = r, where A includes any preconditioner.
struct KrylovRun {
    const VectorSpace& space;
    LinearMap apply;
    LinearMap apply_transposed;
    Values x;       ///< zero at first
    Values r;       ///< the method overwrites it
    Values shadow;  ///< the shadow residual, which it may overwrite too
    double start;   ///< the norm of r at first
    double goal;    ///< for that norm
    int most_iterations;
    int iterations = 0;

    /// Counts an iteration, if one is left.
    bool begins_iteration() {
        stop_if_asked();
        if (iterations >= most_iterations) return false;
        ++iterations;
        return true;
    }

    [[nodiscard]] bool is_reached(double squared_norm) const { return squared_norm <= goal * goal; }

    /// Whether rho has vanished beside the residual, or the residual has grown until rounding hides the
    /// answer.
    [[nodiscard]] bool is_lost(double rho, double squared_norm) const {
        const double norm = std::sqrt(squared_norm);
        return !(std::abs(rho) > 1e-30 * norm && norm < 1e15 * start);
    }
};

/// Whether a method can step by a coefficient, and divide by it.
inline bool is_usable(double coefficient) { return std::isnormal(coefficient); }

Outcome bicg(KrylovRun& run);
Outcome cgs(KrylovRun& run);
Outcome bicgstab(KrylovRun& run);
Outcome ibicgstab(KrylovRun& run);

}  // namespace tecido::general
