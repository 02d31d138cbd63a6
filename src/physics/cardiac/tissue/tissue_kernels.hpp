#pragma once

#include <optional>

#include "codegen/compiler.hpp"
#include "device/kernels/arrays.hpp"
#include "linalg/sparse/portable_operator.hpp"
#include "physics/cardiac/kernels/cardiac_step.hpp"
#include "physics/cardiac/kernels/delayed_pulse.hpp"
#include "physics/cardiac/kernels/implicit_step.hpp"
#include "physics/cardiac/kernels/stiff_step.hpp"

namespace tecido {

/// The kernels that are the same for every cell model. `arms` are those of a DiffusionOperator.
struct TissueKernels : KernelModule {
    using Operator = AnyOperator;
    explicit TissueKernels(int arms);

    TECIDO_DECLARE_KERNEL(diffuse, DiffuseArguments, diffuse<Operator>);
    TECIDO_DECLARE_KERNEL(stiff_step, StiffStepArguments, stiff_step<Operator>);
    TECIDO_DECLARE_KERNEL(sample_rest, BeatStepArguments, sample_rest);
    TECIDO_DECLARE_KERNEL(observe_jump, BeatStepArguments, observe_jump);
    TECIDO_DECLARE_KERNEL(keep_beats, BeatData, keep_beats);
    TECIDO_DECLARE_KERNEL(sample_beats, BeatSampleArguments, sample_beats);
    TECIDO_DECLARE_KERNEL(scatter, ScatterArguments, scatter);
    TECIDO_DECLARE_KERNEL(add_delayed_pulse, DelayedPulseArguments, add_delayed_pulse);
    TECIDO_DECLARE_KERNEL(gather, GatherArguments, gather);
    TECIDO_DECLARE_KERNEL(repeat, RepeatArguments, repeat);
    TECIDO_DECLARE_KERNEL(find_sources, SourceArguments, find_sources<Operator>);
    TECIDO_DECLARE_SUMMING_KERNEL(weigh, WeighArguments, Weigh);
};

/// Those of ImplicitStepper.
struct ImplicitKernels : KernelModule {
    using Operator = AnyOperator;
    explicit ImplicitKernels(int arms);

    TECIDO_DECLARE_KERNEL(pose, ImplicitArguments, pose_correction<Operator>);
    TECIDO_DECLARE_KERNEL(cg_update, CgData, cg_update);
    TECIDO_DECLARE_SUMMING_KERNEL(cg_product, CgProductArguments<kernel::ImplicitSystemData>,
                                  CgProduct<kernel::ImplicitSystem<Operator>>);
    TECIDO_DECLARE_KERNEL(correct, ImplicitArguments, apply_correction);
};

/// Advances one kind of cell by a step. Without `arms`, it leaves diffusion to an implicit solve.
using StepKernel = Kernel<kernel::StepArguments>;
std::string step_kernel_source(const CellProgram& program, const VectorShape& shape, std::optional<int> arms);
StepKernel add_step_kernel(ModuleLoader& loader, Device& device, const CellProgram& program,
                           std::optional<int> arms);

/// Those of local steps, for one kind of cell.
struct LocalStepKernels {
    Kernel<kernel::ShortStepArguments> short_step;
    Kernel<kernel::SweepStepArguments> sweep;
};

std::string short_step_source(const CellProgram& program, const VectorShape& shape, int arms);
std::string sweep_source(const CellProgram& long_program, const VectorShape& shape, int arms);
LocalStepKernels add_local_step_kernels(ModuleLoader& loader, Device& device, const CellProgram& program,
                                        const CellProgram& long_program, int arms);

}  // namespace tecido
