#include "physics/cardiac/tissue/tissue_kernels.hpp"

#include "physics/cardiac/kernels/local_steps.hpp"
#include "physics/cells/cell_kernel.hpp"

namespace tecido {

namespace {

struct StepModule : KernelModule {
    using Cell = InterpretedCell;
    using Operator = AnyOperator;
    StepModule(const CellProgram& program, const VectorShape& shape, std::optional<int> arms)
        : KernelModule({"physics/cardiac/kernels/cardiac_step.hpp"},
                       {cell_with(program, shape), arms ? operator_with(*arms) : RunTimeType()},
                       {{"TECIDO_CELL_WORDS", program.words()}}),
          step(arms ? TECIDO_ADD_KERNEL(step, StepArguments,
                                        cardiac_step<Cell, kernel::ExplicitStage<Operator>>)
                    : TECIDO_ADD_KERNEL(step, StepArguments, cardiac_step<Cell, kernel::LaggedCurrent>)) {}
    StepKernel step;
};

struct LocalStepModule : KernelModule {
    using Cell = InterpretedCell;
    using Operator = AnyOperator;
    /// The kernel's own values take as many registers as this many words of a cell.
    static constexpr int own_words = 14;
    LocalStepModule(const CellProgram& program, const VectorShape& shape, int arms)
        : KernelModule({"physics/cardiac/kernels/local_steps.hpp"},
                       {cell_with(program, shape), operator_with(arms)},
                       {{"TECIDO_CELL_WORDS", program.words() + own_words}}) {}
};

struct ShortStepModule : LocalStepModule {
    using LocalStepModule::LocalStepModule;
    TECIDO_DECLARE_KERNEL(short_step, ShortStepArguments, short_step<Cell, Operator>);
};

struct SweepModule : LocalStepModule {
    using LocalStepModule::LocalStepModule;
    TECIDO_DECLARE_KERNEL(sweep, SweepStepArguments, sweep_step<Cell, Operator>);
};

}  // namespace

TissueKernels::TissueKernels(int arms)
    : KernelModule({"device/kernels/arrays.hpp", "physics/cardiac/kernels/stiff_step.hpp",
                    "physics/cardiac/kernels/delayed_pulse.hpp"},
                   {operator_with(arms)}) {}

ImplicitKernels::ImplicitKernels(int arms)
    : KernelModule({"physics/cardiac/kernels/implicit_step.hpp"}, {operator_with(arms)}) {}

std::string step_kernel_source(const CellProgram& program, const VectorShape& shape,
                               std::optional<int> arms) {
    return StepModule(program, shape, arms).source();
}

StepKernel add_step_kernel(ModuleLoader& loader, Device& device, const CellProgram& program,
                           std::optional<int> arms) {
    return loader.add(device, program.precision, StepModule(program, device.shape(program.precision), arms))
        .step;
}

std::string short_step_source(const CellProgram& program, const VectorShape& shape, int arms) {
    return ShortStepModule(program, shape, arms).source();
}

std::string sweep_source(const CellProgram& long_program, const VectorShape& shape, int arms) {
    return SweepModule(long_program, shape, arms).source();
}

LocalStepKernels add_local_step_kernels(ModuleLoader& loader, Device& device, const CellProgram& program,
                                        const CellProgram& long_program, int arms) {
    const VectorShape shape = device.shape(program.precision);
    return {loader.add(device, program.precision, ShortStepModule(program, shape, arms)).short_step,
            loader.add(device, program.precision, SweepModule(long_program, shape, arms)).sweep};
}

}  // namespace tecido
