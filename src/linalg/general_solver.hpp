#pragma once

#include <array>

#include "linalg/device_matrix.hpp"

namespace tecido {

enum class KrylovMethod { bicg, cgs, bicgstab, ibicgstab };
inline constexpr std::array krylov_names = {"bicg", "cgs", "bicgstab", "ibicgstab"};

struct GeneralSettings {
    KrylovMethod method = KrylovMethod::bicgstab;
    bool has_multigrid = true;  ///< otherwise the rows are only scaled
    double tolerance = 1e-10;   ///< of the true residual over the right side, both with scaled rows
    int most_iterations = 1000;
};

struct GeneralReport {
    bool converged = false;
    bool broke_down = false;  ///< whether that stopped it, and not the limit on iterations
    int iterations = 0;
    int restarts = 0;
    double residual = 0;  ///< the true one, as the tolerance measures it
};

/// Solves systems that need not be symmetric. All of it runs on the device, the making of the multigrid too.
class GeneralSolver {
public:
    /// Compiles the kernels. All parts make the same calls.
    GeneralSolver(const Part& part, const GeneralSettings& settings);
    ~GeneralSolver();

    /// Diagonals are positive, and the rows are scaled like balances of flux, which the multigrid adds up.
    void set_matrix(const DeviceMatrix& matrix);
    /// Starts from zero. Both arrays have a place for each row. The right side counts in the own rows, and
    /// the
    /// solution is whole.
    GeneralReport solve(const DeviceArray<double>& right_side, const DeviceArray<double>& solution);

    /// The rows on each level of the multigrid.
    [[nodiscard]] std::vector<int> level_sizes() const;
    /// What the solver takes beyond a matrix of this size, at its peak, roughly.
    static double device_bytes(double rows, double entries);

private:
    struct Workings;
    std::unique_ptr<Workings> workings_;
};

}  // namespace tecido
