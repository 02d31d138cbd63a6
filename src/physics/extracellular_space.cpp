#include "physics/extracellular_space.hpp"

#include "physics/kernels/arguments.hpp"

namespace tecido {

ExtracellularSpace::ExtracellularSpace(Device& device, Precision precision, const ExtracellularPlan& plan,
                                       const TissueKernels& tissue, const EllipticKernels& elliptic)
    : solve_every_(plan.solve_every),
      items_(static_cast<int>(plan.capacitances_uF.size()) / device.shape(precision).lanes),
      find_sources_(tissue.find_sources),
      capacitances_uF_(device, precision, plan.capacitances_uF),
      electrodes_(device, precision, tissue.scatter, static_cast<Slot>(plan.capacitances_uF.size()),
                  plan.electrodes),
      solver_(device, precision, plan.elliptic, elliptic) {}

SolveReport ExtracellularSpace::update(std::int64_t step, double step_ms, const void* voltage_mV,
                                       const kernel::OperatorData& inside_rates) {
    if (electrodes_.changes_at(step, step_ms)) {
        solver_.forget_trend();
    } else if (step < next_step_) {
        return {.converged = true};
    }
    next_step_ = step + solve_every_;
    const kernel::SourceArguments arguments{voltage_mV, capacitances_uF_.data(),
                                            electrodes_.for_step(step, step_ms), solver_.right_side().data(),
                                            inside_rates};
    find_sources_(&arguments, {.items = items_, .cost = 32});
    return solver_.solve();
}

}  // namespace tecido
