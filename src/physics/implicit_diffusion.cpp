#include "physics/implicit_diffusion.hpp"

#include <cmath>
#include <limits>

namespace tecido {

namespace {

std::vector<double> inverse_diagonal(const DiffusionPlan& plan, double implicit_ms) {
    std::vector<double> values(plan.masses.size());
    for (Slot slot = 0; slot < std::ssize(values); ++slot) {
        if (plan.masses[slot] > 0)
            values[slot] = 1 / (plan.masses[slot] * (1 + implicit_ms * plan.rates.row_sum(slot)));
    }
    return values;
}

}  // namespace

ImplicitDiffusion::ImplicitDiffusion(const Share& share, const DiffusionPlan& plan, double step_ms,
                                     const ImplicitKernels& kernels)
    : kernels_(kernels),
      settings_(plan.solver),
      theta_(plan.scheme == DiffusionScheme::crank_nicolson ? 0.5 : 1),
      share_(share),
      masses_(share.array_of(plan.masses)),
      current_(share.array()),
      solver_(kernels.cg_update,
              std::make_unique<Preconditioner>(share, inverse_diagonal(plan, theta_ * step_ms))) {
    // A residual that would move V by a tenth of its last digit is noise. The harmonic mean of the
    // diagonal leaves slivers out of this.
    const double rounding = share.precision() == Precision::mixed ? std::numeric_limits<float>::epsilon()
                                                                  : std::numeric_limits<double>::epsilon();
    const double noise_mV_per_ms = 5 * rounding / step_ms;
    double compliance = 0;
    const std::vector<double> inverses = inverse_diagonal(plan, theta_ * step_ms);
    for (std::size_t slot = 0; slot < inverses.size(); ++slot)
        compliance += plan.masses[slot] * plan.masses[slot] * inverses[slot];
    negligible_ = std::pow(noise_mV_per_ms * static_cast<double>(inverses.size()), 2) / compliance;
}

SolveReport ImplicitDiffusion::finish_step(const kernel::StepArguments& step, const void* potential_mV) {
    const kernel::ImplicitSystemData system{step.diffusion.rates, masses_.data(), theta_ * step.step_ms};
    const kernel::ImplicitArguments arguments{.before = step.before,
                                              .after = step.after,
                                              .potential = potential_mV,
                                              .current = current_.data(),
                                              .right_side = solver_.right_side().data(),
                                              .correction = solver_.solution().data(),
                                              .theta = theta_,
                                              .start_ms = step.start_ms,
                                              .step_ms = step.step_ms,
                                              .system = system,
                                              .beats = step.beats};
    kernels_.pose(&arguments, share_.launch(48));
    const SolveReport report = solver_.solve(
        [&](const kernel::CgData& data, const Launch& launch) {
            const kernel::CgProductArguments<kernel::ImplicitSystemData> product{data, system};
            kernels_.cg_product(&product, launch);
        },
        settings_, {negligible_});
    counts_.add(report.iterations);
    if (report.converged)
        share_.produce(step.after,
                       [&](IndexRange slots) { kernels_.correct(&arguments, share_.launch(slots, 16)); });
    return report;
}

}  // namespace tecido
