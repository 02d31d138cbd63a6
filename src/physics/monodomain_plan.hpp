#pragma once

#include <optional>
#include <vector>

#include "physics/beat_maps.hpp"
#include "physics/cell_plan.hpp"
#include "physics/diffusion_plan.hpp"
#include "physics/prepacing.hpp"
#include "physics/stimulus.hpp"

namespace tecido {

/// dV/dt = (the model's own dV/dt) + stimulus + div(conductivity grad V) / capacity, with no flux
/// through the walls.
struct MonodomainProblem {
    std::vector<CellSpec> cells;
    std::vector<int> cells_of_zone;
    std::vector<Stimulus> stimuli;
    std::optional<double> step_ms;  ///< chosen from the cells if empty
    CompilerOptions compiler;
    DiffusionSettings diffusion;
    BeatSettings beats;
    std::optional<Prepacing> prepacing;
};

/// All that can be settled about a problem without a device. Making it refuses any bad input.
struct MonodomainPlan {
    double step_ms = 0;
    DiffusionPlan diffusion;
    std::vector<CellPlan> cells;
    std::vector<StimulusSites> stimuli;
    CompilerOptions compiler;
    std::optional<Prepacing> prepacing;
    BeatSettings beats;

    [[nodiscard]] Precision precision() const { return compiler.precision; }
    /// Those of the operator within the cells' kernel.
    [[nodiscard]] std::optional<int> fused_arms() const {
        return diffusion.is_implicit() ? std::nullopt : std::optional(diffusion.rates.arms);
    }
    [[nodiscard]] double device_bytes(const Numbering& numbering, const VectorShape& shape) const;
};

/// `map` is that of the nodes.
MonodomainPlan plan_monodomain(const MonodomainProblem& problem, const Geometry& geometry,
                               const MaterialMap& map, Discretisation& discretisation);

/// The segment width that kernels of this shape expect of a geometry.
inline int segment_width_for(const VectorShape& shape) { return std::max(8, shape.lanes); }

}  // namespace tecido
