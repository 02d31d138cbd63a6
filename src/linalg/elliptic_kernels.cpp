#include "linalg/elliptic_kernels.hpp"

#include <fmt/core.h>

#include "linalg/kernels/elliptic.hpp"
#include "linalg/neighbour_weights.hpp"
#include "linalg/portable_operator.hpp"

namespace tecido {

std::string elliptic_kernels_source(int arms) {
    return fmt::format(R"(#include "linalg/kernels/elliptic.hpp"
namespace tecido::kernel {{
TECIDO_KERNEL(run_cg_update, CgData, cg_update)
TECIDO_SUMMING_KERNEL(run_cg_product, CgProductArguments<ConductorData>, CgProduct<Conductor<{0}>>)
TECIDO_KERNEL(run_fine_sweep, SweepArguments, sweep<{0}>)
TECIDO_KERNEL(run_coarse_sweep, SweepArguments, sweep<SparseRows>)
TECIDO_KERNEL(run_transfer, TransferArguments, transfer)
TECIDO_KERNEL(run_dense, DenseArguments, multiply_dense)
TECIDO_KERNEL(run_predict, RefinementArguments, predict_solution)
TECIDO_SUMMING_KERNEL(run_residual, RefinementArguments, TrueResidual<{0}>)
TECIDO_SUMMING_KERNEL(run_correct, RefinementArguments, Correction)
TECIDO_KERNEL(run_subtract_mean, RefinementArguments, subtract_mean)
}}
)",
                       operator_type(arms));
}

EllipticKernels load_elliptic_kernels(Device& device, Precision precision, int arms) {
    using namespace kernel;
    if (!device.can_compile()) {
        return {
            host_kernel(cg_update),
            host_summing_kernel<CgProduct<Conductor<AnyOperator>>, CgProductArguments<ConductorData>>(arms),
            host_kernel(sweep<AnyOperator>, arms),
            host_kernel(sweep<AnyOperator>, NeighbourWeights::sparse),
            host_kernel(transfer),
            host_kernel(multiply_dense),
            host_kernel(predict_solution),
            host_summing_kernel<TrueResidual<AnyOperator>, RefinementArguments>(arms),
            host_summing_kernel<Correction, RefinementArguments>(),
            host_kernel(subtract_mean)};
    }
    const Module module = device.compile(elliptic_kernels_source(arms), precision);
    return {module("run_cg_update"),    module("run_cg_product"), module("run_fine_sweep"),
            module("run_coarse_sweep"), module("run_transfer"),   module("run_dense"),
            module("run_predict"),      module("run_residual"),   module("run_correct"),
            module("run_subtract_mean")};
}

}  // namespace tecido
