#pragma once

#include "codegen/compiler.hpp"
#include "discretize/voxel_stencil.hpp"
#include "geometry/geometry.hpp"
#include "physics/species/species_problem.hpp"

namespace tecido {

struct SpeciesCase;

/// The couplings of nodes. All are of one kind, and of a unit coefficient, so they are per mm^2.
struct SpeciesLinks {
    std::vector<DiffusionOperator> links;
    /// Likewise, on voxels, and only while walls and velocities need them.
    std::vector<std::vector<CutLink>> cuts;
    Slab<double> volumes;  ///< by slot, in mm^3; empty if all are equal
};

/// All that is settled on the host.
struct SpeciesPlan : SpeciesLinks {
    SpeciesProblem problem;
    Zones zones;
    bool has_negative_weights = false;

    CellKind kind;
    CellProgram program;                 ///< from `compile_rates`
    std::vector<double> typical_inputs;  ///< for the program's functions
    std::vector<kernel::Flow> flows;
    std::vector<double> flow_scales;  ///< see kernel::number_scales
    int slope_rows = 0;
    /// The rows of SpeciesArguments::fields, each with its factor.
    std::vector<std::pair<Patchwork, double>> fields;

    // By species.
    std::vector<int> mask_rows;
    /// The greatest share that diffusion takes from a node, unless a formula decides that.
    std::vector<double> outflow_per_ms;
    std::vector<double> growth_per_ms;  ///< see `find_growth_per_ms`
    std::vector<Patchwork::Range> initial_ranges;

    [[nodiscard]] int species() const { return problem.ode.inputs.states; }
    /// The species, and then the recorded variables.
    [[nodiscard]] int rows() const { return species() + problem.recorded; }
    [[nodiscard]] Precision precision() const { return program.precision; }
    [[nodiscard]] bool is_held(int species, Slot slot) const {
        return problem.is_held[species][zones.zone_of(slot)] || problem.held_by_walls[species].contains(slot);
    }
    /// Whether a node's neighbours may need any of its species.
    [[nodiscard]] bool has_formula_flows() const;
    /// The slots that the links of some whole segments reach.
    [[nodiscard]] IndexRange reach_of(IndexRange slots) const;
    /// The longest step of Euler's method in which diffusion keeps all values non-negative.
    [[nodiscard]] double diffusion_limit_ms() const;
    [[nodiscard]] double device_bytes(const Numbering& numbering) const;

    void compile(const CompilerOptions& options);
};

/// The copies of the state that a run keeps: the start of a step, and two for stages.
inline constexpr int species_copies = 3;

/// Species, and parameters that vary in space.
inline constexpr int most_species_words = 2 * kernel::most_species;

SpeciesPlan plan_species(SpeciesProblem problem, SpeciesLinks links, const Geometry& geometry, Zones zones,
                         const SpeciesCase& settings);

}  // namespace tecido
