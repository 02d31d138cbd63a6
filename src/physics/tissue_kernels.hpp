#pragma once

#include <string>

#include "codegen/compiler.hpp"
#include "device/device.hpp"

namespace tecido {

/// The kernels that are the same for every cell model. Their arguments are in kernels/arguments.hpp.
struct TissueKernels {
    Kernel diffuse;
    Kernel sample_rest;
    Kernel scatter;
    Kernel gather;
    Kernel repeat;
};

std::string tissue_kernels_source(int stencil_arms);
TissueKernels load_tissue_kernels(Device& device, Precision precision, int stencil_arms);

std::string step_kernel_source(const CellProgram& program, const VectorShape& shape, int stencil_arms);
Kernel load_step_kernel(Device& device, const CellProgram& program, int stencil_arms);

/// For cells outside tissue, whose program is adaptive.
std::string batch_kernel_source(const CellProgram& program, const VectorShape& shape);
Kernel load_batch_kernel(Device& device, const CellProgram& program);

}  // namespace tecido
