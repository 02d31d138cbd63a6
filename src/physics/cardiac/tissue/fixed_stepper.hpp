#pragma once

#include "physics/cardiac/tissue/stepper.hpp"

namespace tecido {

/// Takes every node through the same step, with explicit diffusion.
///
/// Diffusion is by the first-order Runge-Kutta-Gegenbauer method (Skaras et al. 2021). One stage is forward
/// Euler, and the step that s stages can take grows as s^2 / 2.
///
/// With L the operator, w = 4 / (s (s + 3)) and c = (j - 1) / (j + 2), the current after stage j is
///   G_1 = w L V,    G_j = (1 + c) (G_{j-1} + G_1 + w dt L G_{j-1}) - c G_{j-2}.
/// Stages hold currents because a float voltage would round their small changes away.
class FixedStepper : public TissueStepper {
public:
    static int vectors(int stages) { return std::min(stages - 1, 3); }

    /// It has room for `most_stages`, if those are more than the plan's.
    explicit FixedStepper(const SteppedTissue& tissue, int most_stages = 1);

    SolveReport step(std::int64_t step, kernel::StepArguments arguments,
                     const void* extracellular_mV) override;

protected:
    /// Queues all stages but the last, and describes that one, which the cells' kernel takes.
    [[nodiscard]] kernel::StageData queue_early_stages(const kernel::StepArguments& step) const {
        return queue_early_stages(step, stages_);
    }
    [[nodiscard]] kernel::StageData queue_early_stages(const kernel::StepArguments& step, int stages) const;

private:
    [[nodiscard]] void* result_of(int stage) const;

    Kernel<kernel::DiffuseArguments> diffuse_;
    int stages_;
    int cost_;
    std::vector<ScalarArray> currents_;
};

}  // namespace tecido
