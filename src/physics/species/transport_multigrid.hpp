#pragma once

#include "linalg/general_solver.hpp"
#include "physics/species/species_state.hpp"

namespace tecido {

/// Nearly undoes the movement of each species within one part, so that a long implicit step needs few
/// iterations.
class TransportMultigrid {
public:
    /// Compiles the kernels. Both must outlive it.
    TransportMultigrid(SpeciesState& state, const ImplicitSpeciesKernels& kernels);

    /// For the matrix of a step. It overwrites the copy that the stage writes.
    void prepare(const SpeciesState::Stage& stage);
    void apply(const DeviceArray<double>& vector, const DeviceArray<double>& result) const {
        solver_.precondition(vector, scales_, inverse_scales_, result);
    }

private:
    SpeciesState& state_;
    const ImplicitSpeciesKernels& kernels_;
    GeneralSolver solver_;
    DeviceArray<double> scales_;
    DeviceArray<double> inverse_scales_;
};

}  // namespace tecido
