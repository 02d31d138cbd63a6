#include "physics/extracellular_space.hpp"

#include "physics/kernels/arguments.hpp"

namespace tecido {

ExtracellularSpace::ExtracellularSpace(Device& device, Precision precision, const ExtracellularPlan& plan,
                                       const TissueKernels& tissue, const EllipticKernels& elliptic)
    : plan_(plan),
      items_(static_cast<int>(plan.capacitances_uF.size()) / device.shape(precision).lanes),
      find_sources_(tissue.find_sources),
      capacitances_uF_(device, precision, plan.capacitances_uF),
      electrodes_(device, precision, tissue.scatter, static_cast<Slot>(plan.capacitances_uF.size()),
                  plan.electrodes),
      solver_(device, precision, plan.elliptic, elliptic) {}

SolveReport ExtracellularSpace::update(std::int64_t step, double step_ms, const void* voltage_mV,
                                       const kernel::OperatorData& inside_rates) {
    // No step follows the last, so the final potential is that of the last step's electrodes.
    const bool is_last = static_cast<double>(step) >= in_steps(plan_.end_ms, step_ms);
    const std::int64_t pulse_step = is_last ? step - 1 : step;
    if (electrodes_.changes_at(pulse_step, step_ms)) {
        solver_.forget_trend();
    } else if (step < next_step_ && !is_last) {
        return {.converged = true};
    }
    next_step_ = step + plan_.solve_every;
    const kernel::SourceArguments arguments{voltage_mV, capacitances_uF_.data(),
                                            electrodes_.for_step(pulse_step, step_ms),
                                            solver_.right_side().data(), inside_rates};
    find_sources_(&arguments, {.items = items_, .cost = 32});
    return solver_.solve();
}

}  // namespace tecido
