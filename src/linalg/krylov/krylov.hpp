#pragma once

// Krylov methods for unsymmetric matrices. They keep the letters of Barrett et al., "Templates for the
// solution of linear systems" (1994).

#include <array>
#include <cmath>

#include "base/job.hpp"
#include "linalg/krylov/kernels/vectors.hpp"
#include "linalg/sparse/row_tools.hpp"

namespace tecido::general {

/// Arithmetic on the device's vectors of one length, in a part's own rows.
class VectorSpace {
public:
    struct Kernels : KernelModule {
        Kernels() : KernelModule({"linalg/krylov/kernels/vectors.hpp"}) {}
        TECIDO_DECLARE_KERNEL(combine, CombinationArguments, combine_vectors);
        TECIDO_DECLARE_KERNEL(randomise, RandomVectorArguments, randomise_vector);
        TECIDO_DECLARE_SUMMING_KERNEL(two_dots, InnerProductArguments, InnerProducts<2>);
        TECIDO_DECLARE_SUMMING_KERNEL(many_dots, InnerProductArguments, InnerProducts<kernel::most_sums>);
    };
    struct Term {
        double factor;
        const Values& vector;
    };
    struct Pair {
        const Values& left;
        const Values& right;
    };

    VectorSpace(const Kernels& kernels, const Part& part, IndexRange own, int size)
        : kernels_(kernels), part_(part), own_(own), size_(size) {}

    /// New vectors of zeros.
    template <std::size_t Count>
    [[nodiscard]] std::array<Values, Count> vectors() const {
        std::array<Values, Count> made;
        for (Values& vector : made) vector = Values(part_.device, size_);
        return made;
    }

    /// Sets `result` to the sum of up to four terms, which may include `result` itself.
    void set(const Values& result, std::initializer_list<Term> terms) const;
    /// Sets `result` to values from -1 to 1 that follow from the seed.
    void randomise(const Values& result, unsigned seed) const;

    /// Several inner products in one reduction, for which the host waits.
    template <std::size_t Count>
    [[nodiscard]] std::array<double, Count> dots(const Pair (&pairs)[Count]) const {
        static_assert(Count <= kernel::most_sums);
        std::array<double, Count> totals{};
        reduce(pairs, totals.data());
        return totals;
    }
    [[nodiscard]] double dot(const Values& left, const Values& right) const {
        return dots({{left, right}})[0];
    }

private:
    void reduce(std::span<const Pair> pairs, double* totals) const;

    const Kernels& kernels_;
    Part part_;
    IndexRange own_;
    int size_;
    Values totals_{part_.device, kernel::most_sums};
};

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

Outcome bicg(KrylovRun& run);
Outcome cgs(KrylovRun& run);
Outcome bicgstab(KrylovRun& run);
Outcome ibicgstab(KrylovRun& run);

}  // namespace tecido::general
