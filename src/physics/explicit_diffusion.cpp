#include "physics/explicit_diffusion.hpp"

namespace tecido {

ExplicitDiffusion::ExplicitDiffusion(Device& device, Precision precision, const DiffusionPlan& plan,
                                     const Numbering& numbering, double step_ms, Kernel diffuse)
    : diffuse_(std::move(diffuse)),
      stages_(plan.stages),
      step_ms_(step_ms),
      launch_{.items = numbering.owned / device.shape(precision).lanes,
              .cost = 4 + 3 * plan.rates.row_length()} {
    while (std::ssize(currents_) < vectors(stages_))
        currents_.emplace_back(device, precision, numbering.owned, numbering.ghosts_each_side);
}

void* ExplicitDiffusion::result_of(int stage) const {
    return stage < 1 ? nullptr : currents_[stage == 1 ? 0 : 1 + stage % 2].data();
}

kernel::StageData ExplicitDiffusion::queue_early_stages(const void* voltage_mV,
                                                        const kernel::OperatorData& rates) const {
    const double weight = 4 / (stages_ * (stages_ + 3.0));
    kernel::DiffuseArguments arguments{{.input = voltage_mV, .weight = weight, .rates = rates}};
    for (int stage = 1; stage < stages_; ++stage) {
        arguments.output = result_of(stage);
        diffuse_(&arguments, {launch_.items, stage % 2 == 0, launch_.cost});
        arguments.stage = {result_of(stage),      result_of(stage - 1), result_of(1),
                           stage / (stage + 3.0), weight * step_ms_,    rates};
    }
    return arguments.stage;
}

}  // namespace tecido
