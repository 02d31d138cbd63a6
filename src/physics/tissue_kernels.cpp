#include "physics/tissue_kernels.hpp"

#include "codegen/printer.hpp"
#include "physics/portable_kernels.hpp"

namespace tecido {

std::string tissue_kernels_source(int stencil_arms) {
    return fmt::format(R"(#include "physics/kernels/arrays.hpp"
#include "physics/kernels/monodomain_step.hpp"
namespace tecido::kernel {{
TECIDO_KERNEL(run_diffuse, DiffuseArguments, diffuse<Stencil<{}>>)
TECIDO_KERNEL(run_sample_rest, RestArguments, sample_rest)
TECIDO_KERNEL(run_scatter, ScatterArguments, scatter)
TECIDO_KERNEL(run_gather, GatherArguments, gather)
TECIDO_KERNEL(run_repeat, RepeatArguments, repeat)
}}
)",
                       stencil_arms);
}

TissueKernels load_tissue_kernels(Device& device, Precision precision, int stencil_arms) {
    if (!device.can_compile()) return portable_tissue_kernels(stencil_arms);
    const Module module = device.compile(tissue_kernels_source(stencil_arms), precision);
    return {module("run_diffuse"), module("run_sample_rest"), module("run_scatter"), module("run_gather"),
            module("run_repeat")};
}

std::string step_kernel_source(const CellProgram& program, const VectorShape& shape, int stencil_arms) {
    return fmt::format(R"(#define TECIDO_CELL_WORDS {}
#include "physics/kernels/monodomain_step.hpp"
namespace tecido::kernel {{
{}TECIDO_KERNEL(run_step, StepArguments, monodomain_step<Cell, Stencil<{}>>)
}}
)",
                       program.words(), print_cell(program, shape), stencil_arms);
}

Kernel load_step_kernel(Device& device, const CellProgram& program, int stencil_arms) {
    if (!device.can_compile()) return portable_step_kernel(program, stencil_arms);
    return device.compile(step_kernel_source(program, device.shape(program.precision), stencil_arms),
                          program.precision)("run_step");
}

std::string batch_kernel_source(const CellProgram& program, const VectorShape& shape) {
    // These cells stay in registers for thousands of steps, so they may take all there are.
    return fmt::format(R"(#define TECIDO_CELL_WORDS 1000
#include "physics/kernels/free_cells.hpp"
namespace tecido::kernel {{
{}TECIDO_KERNEL(run_batch, BatchArguments, run_free_cells<Cell>)
}}
)",
                       print_cell(program, shape));
}

Kernel load_batch_kernel(Device& device, const CellProgram& program) {
    if (!device.can_compile()) return portable_batch_kernel(program);
    return device.compile(batch_kernel_source(program, device.shape(program.precision)),
                          program.precision)("run_batch");
}

}  // namespace tecido
