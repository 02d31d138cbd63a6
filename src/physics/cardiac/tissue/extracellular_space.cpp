#include "physics/cardiac/tissue/extracellular_space.hpp"

#include <cmath>
#include <utility>

namespace tecido {

ExtracellularSpace::ExtracellularSpace(const Share& share, const ExtracellularPlan& plan,
                                       const TissueKernels& tissue, const EllipticKernels& elliptic)
    : plan_(plan),
      launch_(share.launch(32)),
      find_sources_(tissue.find_sources),
      electrodes_(share, tissue.scatter, plan.electrodes),
      active_(&circuits_.try_emplace({}, share, plan, elliptic).first->second) {
    for (const auto& [closed, circuit] : plan.shocks) circuits_.try_emplace(closed, share, circuit, elliptic);
}

void ExtracellularSpace::save(StateSink& sink, double step_ms) const {
    active_->solver.save(sink);
    sink.put_numbers("phi_e/times_ms", std::array{static_cast<double>(pulse_step_) * step_ms,
                                                  static_cast<double>(next_step_) * step_ms});
}

void ExtracellularSpace::restore(const StateSource& source, double step_ms) {
    const std::vector<double> times_ms = source.numbers("phi_e/times_ms");
    if (times_ms.empty()) return;
    pulse_step_ = std::llround(times_ms.at(0) / step_ms);
    next_step_ = std::llround(times_ms.at(1) / step_ms);
    // If no step is left, the potential is only shown, and any circuit can hold it.
    if (const auto found = circuits_.find(plan_.closed_in(pulse_step_, step_ms)); found != circuits_.end())
        active_ = &found->second;
    active_->solver.restore(source);
    electrodes_.for_step(pulse_step_, step_ms);
}

void ExtracellularSpace::update(const Moment& now) {
    const auto& [step, step_ms, voltage_mV, rates] = now;
    // No step follows the last, so the final potential is that of the last step's electrodes.
    const bool is_last = static_cast<double>(step) >= in_steps(plan_.end_ms, step_ms);
    const std::int64_t pulse_step = is_last ? step - 1 : step;
    if (electrodes_.changes_at(pulse_step, step_ms)) {
        DeviceCircuit* const wanted = &circuits_.at(plan_.closed_in(pulse_step, step_ms));
        if (std::exchange(active_, wanted) != wanted) active_->solver.forget_solutions();
        active_->solver.forget_trend();
    } else if (step < next_step_ && !is_last) {
        return;
    }
    next_step_ = step + plan_.solve_every;
    pulse_step_ = pulse_step;
    solve(find_sources_, now, electrodes_.for_step(pulse_step, step_ms), 1);
}

void ExtracellularSpace::solve(const Kernel<kernel::SourceArguments>& find_sources, const Moment& now,
                               const void* electrodes, double interval) {
    find_sources({now.voltage_mV, active_->capacitances_uF.data(), electrodes,
                  active_->solver.right_side().data(), now.rates},
                 launch_);
    const SolveReport report = active_->solver.solve(interval);
    counts_.add(report.iterations);
    if (!report.converged && !failed_solve_) failed_solve_ = {report, now.step};
}

}  // namespace tecido
