#pragma once

#include "physics/species/species_plan.hpp"

namespace tecido {

struct SpeciesKernels {
    Kernel stage;
    Kernel total;
    Kernel gather;
};

/// With `is_euler` the stage is a whole step of Euler's method; otherwise it is one of an adaptive step.
std::string species_kernels_source(const SpeciesPlan& plan, bool is_euler);

/// The plan must outlive them.
SpeciesKernels load_species_kernels(Device& device, const SpeciesPlan& plan, bool is_euler);

/// For machines without a compiler.
SpeciesKernels portable_species_kernels(const SpeciesPlan& plan, bool is_euler);

}  // namespace tecido
