#pragma once

#include "device/kernel_module.hpp"
#include "device/kernels/arrays.hpp"
#include "physics/species/kernels/species_step.hpp"
#include "physics/species/species_plan.hpp"

namespace tecido {

// The plan must outlive the kernels.

struct SpeciesKernels : KernelModule {
    /// With `is_euler` the stage is a whole step of Euler's method; otherwise it is one of an adaptive step.
    SpeciesKernels(const SpeciesPlan& plan, bool is_euler)
        : SpeciesKernels(plan, is_euler ? Stepping::euler : Stepping::explicit_steps) {}

    Kernel<kernel::SpeciesArguments> stage;
    Kernel<kernel::SpeciesArguments> limit_slopes;      ///< if the plan has any
    Kernel<kernel::SpeciesArguments> record_variables;  ///< likewise
    TECIDO_DECLARE_SUMMING_KERNEL(total, MeanArguments, WeightedTotal);
    TECIDO_DECLARE_KERNEL(gather, GatherArguments, gather);

protected:
    enum class Stepping { euler, explicit_steps, implicit_steps };
    SpeciesKernels(const SpeciesPlan& plan, Stepping stepping);
};

/// These take the place of `stage`.
struct ImplicitSpeciesKernels : SpeciesKernels {
    explicit ImplicitSpeciesKernels(const SpeciesPlan& plan);

    Kernel<kernel::LinearisedArguments> weigh_rates;
    Kernel<kernel::LinearisedArguments> solve_nodes;
    Kernel<kernel::LinearisedArguments> subtract_inflows;
    Kernel<kernel::LinearisedArguments> add_to_start;
    Kernel<kernel::LinkListArguments> list_links;
};

inline SpeciesKernels load_species_kernels(Device& device, const SpeciesPlan& plan, bool is_euler) {
    return load_kernels(device, plan.precision(), SpeciesKernels(plan, is_euler));
}

}  // namespace tecido
