#include "physics/cardiac/tissue/implicit_stepper.hpp"

#include <cmath>
#include <limits>

namespace tecido {

Slab<double> implicit_inverse_diagonal(const DiffusionOperator& rates, const Slab<double>& masses,
                                       IndexRange slots, double implicit_ms) {
    Slab<double> values(slots);
    for (Slot slot = slots.begin; slot < slots.end; ++slot) {
        if (masses[slot] > 0) values[slot] = 1 / (masses[slot] * (1 + implicit_ms * rates.row_sum(slot)));
    }
    return values;
}

ImplicitStepper::ImplicitStepper(const SteppedTissue& tissue, ImplicitKernels kernels)
    : TissueStepper(tissue),
      kernels_(std::move(kernels)),
      settings_(tissue.plan.diffusion.solver),
      theta_(tissue.plan.diffusion.scheme == DiffusionScheme::crank_nicolson ? 0.5 : 1),
      masses_(share_.array_of(tissue.plan.diffusion.masses)),
      current_(share_.array()),
      solver_(share_, kernels_.cg_update,
              implicit_inverse_diagonal(tissue.plan.diffusion.rates, tissue.plan.diffusion.masses,
                                        share_.own(), theta_ * tissue.plan.step_ms)) {
    const DiffusionPlan& plan = tissue.plan.diffusion;
    // A residual that would move V by a tenth of its last digit is noise. The harmonic mean of the
    // diagonal leaves slivers out of this.
    const double rounding = share_.precision() == Precision::mixed ? std::numeric_limits<float>::epsilon()
                                                                   : std::numeric_limits<double>::epsilon();
    const double noise_mV_per_ms = 5 * rounding / tissue.plan.step_ms;
    double compliance = 0;
    for (Slot slot = share_.own().begin; const double inverse : solver_.inverse_diagonal().read_all())
        compliance += std::pow(plan.masses[slot++], 2) * inverse;
    negligible_ =
        std::pow(noise_mV_per_ms * plan.rates.slots(), 2) / share_.team().reduce(compliance, std::plus());
}

SolveReport ImplicitStepper::step(std::int64_t step, kernel::StepArguments arguments,
                                  const void* extracellular_mV) {
    arguments.stimulus = stimulus_.for_step(step, arguments.step_ms);
    arguments.diffusion.input = current_.data();
    advance_cells(arguments);
    return correct_diffusion(arguments, extracellular_mV);
}

SolveReport ImplicitStepper::correct_diffusion(const kernel::StepArguments& step, const void* potential_mV) {
    const kernel::ImplicitSystemData system{step.diffusion.rates, masses_.data(), theta_ * step.step_ms};
    const kernel::ImplicitArguments arguments{.before = step.before,
                                              .after = step.after,
                                              .potential = potential_mV,
                                              .stimulus = step.stimulus,
                                              .current = current_.data(),
                                              .right_side = solver_.right_side().data(),
                                              .correction = solver_.solution().data(),
                                              .theta = theta_,
                                              .start_ms = step.start_ms,
                                              .step_ms = step.step_ms,
                                              .system = system,
                                              .front = step.diffusion.front,
                                              .beats = step.beats};
    kernels_.pose(arguments, share_.launch(48));
    const SolveReport report =
        solver_.solve([&](const kernel::CgData& data,
                          const Launch& launch) { kernels_.cg_product({data, system}, launch); },
                      settings_, {negligible_});
    counts_.add(report.iterations);
    if (report.converged)
        share_.produce(step.after,
                       [&](IndexRange slots) { kernels_.correct(arguments, share_.launch(slots, 16)); });
    return report;
}

}  // namespace tecido
