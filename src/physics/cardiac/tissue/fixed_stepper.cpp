#include "physics/cardiac/tissue/fixed_stepper.hpp"

namespace tecido {

FixedStepper::FixedStepper(const SteppedTissue& tissue, int most_stages)
    : TissueStepper(tissue),
      diffuse_(tissue.kernels.diffuse),
      stages_(tissue.plan.diffusion.stages),
      cost_(4 + 3 * tissue.plan.diffusion.rates.row_length()) {
    while (std::ssize(currents_) < vectors(std::max(stages_, most_stages)))
        currents_.push_back(share_.ghosted_array());
}

SolveReport FixedStepper::step(std::int64_t step, kernel::StepArguments arguments,
                               const void* /*extracellular_mV*/) {
    arguments.stimulus = stimulus_.for_step(step, arguments.step_ms);
    arguments.diffusion = queue_early_stages(arguments);
    advance_cells(arguments);
    return {.converged = true};
}

void* FixedStepper::result_of(int stage) const {
    return stage < 1 ? nullptr : currents_[stage == 1 ? 0 : 1 + stage % 2].data();
}

kernel::StageData FixedStepper::queue_early_stages(const kernel::StepArguments& step, int stages) const {
    const double weight = 4 / (stages * (stages + 3.0));
    const kernel::OperatorData& rates = step.diffusion.rates;
    kernel::StageData next{
        .input = step.before, .weight = weight, .rates = rates, .front = step.diffusion.front};
    for (int stage = 1; stage < stages; ++stage) {
        share_.produce(result_of(stage), [&](IndexRange slots) {
            diffuse_({next, result_of(stage)}, share_.launch(slots, cost_, stage % 2 == 0));
        });
        next = {.input = result_of(stage),
                .older = result_of(stage - 1),
                .first = result_of(1),
                .carry = stage / (stage + 3.0),
                .weight = weight * step.step_ms,
                .rates = rates};
    }
    return next;
}

}  // namespace tecido
