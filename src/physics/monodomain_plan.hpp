#pragma once

#include <optional>
#include <vector>

#include "discretize/voxel_stencil.hpp"
#include "physics/beat_maps.hpp"
#include "physics/cell_plan.hpp"
#include "physics/prepacing.hpp"
#include "physics/stimulus.hpp"

namespace tecido {

/// dV/dt = (the model's own dV/dt) + stimulus + div(conductivity grad V) / capacity, with no flux
/// through the walls.
struct MonodomainProblem {
    std::vector<Material> materials;  ///< by zone
    std::vector<CellSpec> cells;
    std::vector<int> cells_of_zone;
    std::vector<Stimulus> stimuli;
    std::optional<double> step_ms;  ///< chosen from the cells if empty
    CompilerOptions compiler;
    BeatSettings beats;
    std::optional<Prepacing> prepacing;
};

/// All that can be settled about a problem without a device. Making it refuses any bad input.
struct MonodomainPlan {
    Precision precision = Precision::mixed;
    double step_ms = 0;
    int diffusion_substeps = 1;
    VoxelStencil stencil;
    std::vector<CellPlan> cells;
    std::vector<StimulusSites> stimuli;
    CompilerOptions compiler;
    std::optional<Prepacing> prepacing;
    BeatSettings beats;

    [[nodiscard]] double device_bytes(const Numbering& numbering, const VectorShape& shape) const;
};

MonodomainPlan plan_monodomain(const MonodomainProblem& problem, const VoxelGrid& grid, const Zones& zones);

/// The segment width that kernels of this shape expect of a geometry.
inline int segment_width_for(const VectorShape& shape) { return std::max(8, shape.lanes); }

}  // namespace tecido
