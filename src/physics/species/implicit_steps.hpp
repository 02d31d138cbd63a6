#pragma once

#include "linalg/krylov/krylov.hpp"
#include "physics/species/species_state.hpp"

namespace tecido {

/// Steps by the method ROS34PW2 of Rang and Angermann (2005). It is L-stable, and keeps its third order with
/// any approximate Jacobian. They work on a state of their own in double precision, since a float loses the
/// slow part of a stiff rate.
class ImplicitSteps {
public:
    /// Collective. Compiles the kernels.
    ImplicitSteps(const SpeciesState& other, const Geometry& geometry, double tolerance);

    static double device_bytes(const SpeciesState& other);

    [[nodiscard]] SpeciesState& state() { return state_; }

    /// Goes from one copy to another, and works in the third. Gives the iterations of its linear solves, and
    /// whether those converged. The state's record has the rest.
    std::pair<int, bool> try_step(int from, int to, double time_ms, double step_ms, double least_error);

private:
    using Values = general::Values;

    void launch(const Kernel<kernel::LinearisedArguments>& work, const SpeciesState::Stage& stage,
                const Values& given, const Values& result);
    /// Replaces a right side by its solution.
    bool solve(SpeciesState::Stage stage, const Values& vector, int& iterations);

    SpeciesPlan plan_;
    ImplicitSpeciesKernels kernels_;
    SpeciesState state_;
    general::VectorSpace::Kernels vector_kernels_;
    general::VectorSpace space_;
    std::array<Values, 7> vectors_ = space_.vectors<7>();
    double tolerance_;
    double residual_norm_;  ///< at which a linear solve ends
};

}  // namespace tecido
