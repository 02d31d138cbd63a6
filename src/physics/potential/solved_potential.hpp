#pragma once

#include "physics/potential/driven_solver.hpp"
#include "physics/potential/potential_case.hpp"
#include "run/simulation.hpp"

namespace tecido {

/// A system's solution for its own conditions, with the solver, which may go on to others.
struct SolvedPotential {
    /// Collective. The system and the settings must outlive it.
    SolvedPotential(std::unique_ptr<GeneralSolver> compiled, const PotentialSystem& system,
                    const PotentialCase& source, const Part& part);

    /// Collective. Replaces the solution, unless it fails.
    bool solve(FacetConditions& given);

    const PotentialCase& settings;
    FacetConditions conditions;
    std::unique_ptr<GeneralSolver> solver;
    std::optional<DrivenSolver> driven;
    GeneralReport report;  ///< of all solves together
    std::optional<RunFailure> failure;
    double preconditioner_s = 0;
    double iterations_s = 0;
};

}  // namespace tecido
