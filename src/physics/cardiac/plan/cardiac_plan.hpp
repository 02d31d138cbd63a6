#pragma once

#include <optional>
#include <vector>

#include "physics/cardiac/front/front_correction.hpp"
#include "physics/cardiac/plan/cell_plan.hpp"
#include "physics/cardiac/plan/diffusion_plan.hpp"
#include "physics/cardiac/plan/extracellular_plan.hpp"
#include "physics/cardiac/plan/local_step_plan.hpp"
#include "physics/cardiac/plan/prepacing.hpp"
#include "physics/cardiac/tissue/beat_maps.hpp"
#include "physics/cardiac/tissue/ecg.hpp"
#include "physics/cardiac/tissue/stimulus.hpp"

namespace tecido {

struct PurkinjePlan;

/// dV/dt = (the model's own dV/dt) + stimulus + div(conductivity grad (V + phi)) / capacity, with no flux
/// through the walls. The extracellular potential phi is 0 in a monodomain.
struct CardiacProblem {
    std::vector<CellSpec> cells;
    std::vector<ZoneCells> cells_of_zone;
    std::span<const Stimulus> stimuli;
    std::optional<double> step_ms;  ///< chosen from the cells if empty
    CompilerOptions compiler;
    DiffusionSettings diffusion;
    BeatSettings beats;
    std::optional<Prepacing> prepacing;
    std::optional<ExtracellularProblem> extracellular;  ///< of a bidomain
    EcgSettings ecg;
    std::optional<LocalStepSettings> local_steps;  ///< taken where they can be
    FrontCorrection front;
    /// Its waves have their velocity whatever the step, since they are timed or tuned to it.
    bool is_timed = false;
};

/// All that can be settled about a problem without a device. Making it refuses any bad input.
struct CardiacPlan {
    double step_ms = 0;
    std::optional<LocalStepPlan> local_steps;
    DiffusionPlan diffusion;
    FrontCorrection front;
    std::optional<DiffusionOperator> front_rates;  ///< that it raises, if they are not those of diffusion
    std::optional<ExtracellularPlan> extracellular;
    EcgPlan ecg;
    std::int64_t bath_nodes = 0;
    std::vector<CellPlan> cells;
    std::vector<StimulusSites> stimuli;  ///< by group
    CompilerOptions compiler;
    std::optional<Prepacing> prepacing;
    BeatSettings beats;
    std::shared_ptr<const PurkinjePlan> purkinje;
    std::vector<RestingPotential> rests;  ///< by kind; if there are none, cells start at rest

    /// Null unless the extracellular space is a SparingSpace.
    [[nodiscard]] const SparingPlan* sparing() const {
        return extracellular && extracellular->sparing ? &*extracellular->sparing : nullptr;
    }
    /// For a slot of the scope.
    [[nodiscard]] bool is_bath(Slot slot) const { return bath_nodes > 0 && diffusion.masses[slot] == 0; }
    [[nodiscard]] Precision precision() const { return compiler.precision; }
    /// Those of the operator within the cells' kernel.
    [[nodiscard]] std::optional<int> fused_arms() const {
        return diffusion.is_implicit() ? std::nullopt : std::optional(diffusion.rates.arms);
    }
    [[nodiscard]] double device_bytes(const Numbering& numbering, const VectorShape& shape,
                                      const Scope& scope) const;
};

/// The automatic step that resolves an upstroke.
double short_step_for(double upstroke_ms);
/// That for a problem that `is_timed`.
double timed_step_for(double upstroke_ms);

/// What a bidomain has besides the space inside the cells.
struct OtherSpaces {
    Discretisation& outside;
    std::function<std::unique_ptr<Discretisation>()> in_series;
};

/// `map` is that of the nodes. A monodomain has no other spaces.
CardiacPlan plan_cardiac(const CardiacProblem& problem, const Geometry& geometry, const MaterialMap& map,
                         Discretisation& inside, const OtherSpaces* others, const Scope& scope);

}  // namespace tecido
