#pragma once

#include "linalg/krylov/krylov.hpp"
#include "physics/species/transport_multigrid.hpp"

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

    struct Outcome {
        int iterations = 0;
        double cost = 0;  ///< in explicit stages
        bool is_solved = false;
        bool is_hard = false;  ///< whether it has multigrid, which serves no other, so that resuming is exact
    };
    /// Goes from one copy to another, and works in the third. The state's record has the error. A step
    /// that is known to be hard uses multigrid from its start.
    Outcome try_step(int from, int to, double time_ms, double step_ms, double least_error, bool is_hard);

private:
    using Values = general::Values;

    void launch(const Kernel<kernel::LinearisedArguments>& work, const SpeciesState::Stage& stage,
                const Values& given, const Values& result);
    void add_multigrid(const SpeciesState::Stage& stage, Outcome& outcome);
    /// Replaces a right side by its solution.
    bool solve(SpeciesState::Stage stage, const Values& vector, Outcome& outcome);

    SpeciesPlan plan_;
    ImplicitSpeciesKernels kernels_;
    SpeciesState state_;
    general::VectorSpace::Kernels vector_kernels_;
    general::VectorSpace space_;
    std::array<Values, 8> vectors_ = space_.vectors<8>();
    std::optional<TransportMultigrid> multigrid_;
    double tolerance_;
    double residual_norm_;  ///< at which a linear solve ends
};

}  // namespace tecido
