#pragma once

#include <array>

#include "linalg/sparse/device_matrix.hpp"

namespace tecido {

enum class KrylovMethod { bicg, cgs, bicgstab, ibicgstab };
inline constexpr std::array krylov_names = {"bicg", "cgs", "bicgstab", "ibicgstab"};

struct GeneralSettings {
    KrylovMethod method = KrylovMethod::bicgstab;
    bool has_multigrid = true;  ///< otherwise the rows are only scaled
    double tolerance = 1e-10;   ///< of the true residual over the right side, both with scaled rows
    int most_iterations = 1000;
    int most_inverted_rows = 250;  ///< on the last level of the multigrid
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

    /// The diagonal must be positive, and each row a balance of flux, since the multigrid
    /// adds rows up.
    void set_matrix(const DeviceMatrix& matrix);
    /// Starts from zero. Both arrays have a place for each row. Only the own rows of the right side are
    /// read, and every part gets the whole solution.
    GeneralReport solve(const DeviceArray<double>& right_side, const DeviceArray<double>& solution);

    /// result = scales * cycle(vector / scales), element by element. The cycle of multigrid is nearly the
    /// inverse of the matrix whose rows are divided by their diagonals.
    void precondition(const DeviceArray<double>& vector, const DeviceArray<double>& scales,
                      const DeviceArray<double>& inverse_scales, const DeviceArray<double>& result) const;

    /// The rows on each level of the multigrid.
    [[nodiscard]] std::vector<int> level_sizes() const;
    /// An estimate of the solver's peak memory, not counting the matrix.
    static double device_bytes(double rows, double entries);

private:
    struct System;

    Part part_;
    GeneralSettings settings_;
    std::unique_ptr<System> system_;
};

}  // namespace tecido
