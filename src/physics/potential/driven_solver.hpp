#pragma once

#include "linalg/general_solver.hpp"
#include "physics/potential/potential_system.hpp"

namespace tecido {

/// Solves a system whose conductors take whichever potentials give them their totals. Each conductor costs
/// one more solve, so the matrix stays sparse.
class DrivenSolver {
public:
    /// Collective. The system and the boundaries must outlive it.
    DrivenSolver(GeneralSolver& solver, const Part& part, const PotentialSystem& system,
                 std::span<const Boundary> boundaries);

    /// Collective. Sets the conductors' potentials in `conditions`. Conductors are driven only if those have
    /// the sources. `accept` sees each solve's report, and a false ends the work.
    bool solve(FacetConditions& conditions, const std::function<bool(const GeneralReport&)>& accept);

    [[nodiscard]] const DeviceArray<double>& solution() const { return solution_; }
    /// What to add to the solution. Without a ground, that makes its mean over the boundary 0.
    [[nodiscard]] double level_V(const FacetConditions& conditions) const;

private:
    void set_potential(int boundary, double potential_V, FacetConditions& conditions) const;
    /// Lets the rest of the boundary take evenly what would otherwise be left over.
    void balance(FacetConditions& conditions) const;

    GeneralSolver& solver_;
    const PotentialSystem& system_;
    std::span<const Boundary> boundaries_;
    bool has_ground_;
    std::vector<int> conductors_;         ///< less one that serves as the ground
    std::vector<double> conductances_S_;  ///< among them, once known
    DeviceArray<double> solution_;
};

}  // namespace tecido
