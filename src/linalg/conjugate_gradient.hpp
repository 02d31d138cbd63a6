#pragma once

#include <cstdint>

#include "device/device.hpp"
#include "linalg/kernels/cg_data.hpp"

namespace tecido {

struct SolverSettings {
    /// By how much the residual must fall, in the preconditioner's norm.
    double tolerance = 1e-4;
    int most_iterations = 2000;
};

struct SolveReport {
    bool converged = false;
    int iterations = 0;
    double reduction = 0;  ///< of the residual; NaN if the system was not finite
};

/// The iterations of many solves.
struct IterationCounts {
    std::int64_t solves = 0;
    std::int64_t total = 0;
    int most = 0;
};

/// Solves symmetric positive definite systems with Jacobi's preconditioner.
///
/// Vectors, inner products and the test for the end all stay on the device. The host queues as many
/// iterations as the last solve took, and only then asks whether they were enough.
class ConjugateGradient {
public:
    /// Queues a kernel::CgProduct for the matrix.
    using Multiply = std::function<void(const kernel::CgData&, const Launch&)>;

    /// Arrays for each node, the diagonal included.
    static constexpr int vectors = 7;

    /// `update` is kernel::cg_update. The matrix may read `margin` values beyond each end of a vector.
    /// A row whose inverse diagonal is 0 is left out.
    ConjugateGradient(Device& device, Precision precision, Kernel update,
                      std::span<const double> inverse_diagonal, std::size_t margin);

    /// To be filled ahead of each solve, which overwrites it.
    [[nodiscard]] const ScalarArray& right_side() const { return residual_; }
    [[nodiscard]] const ScalarArray& solution() const { return solution_; }

    /// Starts from zero. A residual whose squared norm is below `negligible` is small enough too.
    SolveReport solve(const Multiply& multiply, const SolverSettings& settings, double negligible);

    [[nodiscard]] const IterationCounts& counts() const { return counts_; }

private:
    Device& device_;
    Kernel update_;
    int items_;
    ScalarArray inverse_diagonal_;
    ScalarArray solution_;
    ScalarArray residual_;
    ScalarArray preconditioned_;
    ScalarArray product_;
    ScalarArray direction_;
    ScalarArray direction_product_;
    Buffer state_;
    int last_iterations_ = 0;
    IterationCounts counts_;
};

}  // namespace tecido
