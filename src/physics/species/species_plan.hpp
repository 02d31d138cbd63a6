#pragma once

#include "codegen/compiler.hpp"
#include "discretize/diffusion_operator.hpp"
#include "geometry/geometry.hpp"
#include "geometry/patchwork.hpp"
#include "physics/species/kernels/species_data.hpp"

namespace tecido {

/// A flux of -coefficient grad(species), or of coefficient species grad(attractant).
struct Movement {
    int species = 0;
    std::optional<int> attractant;
    Patchwork coefficient_mm2_per_ms;  ///< for chemotaxis, per unit of the attractant
};

/// Species that react, diffuse and climb gradients. Each is a state of the model.
struct SpeciesProblem {
    Ode ode;
    std::vector<Patchwork> parameters;       ///< one for each of the Ode's
    std::vector<Patchwork> initial;          ///< by species, with any value at which it is held
    std::vector<std::vector<bool>> is_held;  ///< by species and zone
    std::vector<Movement> movements;
};

/// All that is settled on the host.
struct SpeciesPlan {
    SpeciesProblem problem;
    Zones zones;
    DiffusionOperator weights;  ///< of a unit coefficient, so per mm^2
    Slab<double> volumes;       ///< by slot, over their mean; empty if all are equal
    bool has_negative_weights = false;

    CellProgram program;                 ///< from `compile_rates`
    std::vector<double> typical_inputs;  ///< for the program's functions
    std::vector<kernel::Flow> flows;
    std::vector<double> scales_mm2_per_ms;  ///< by flow
    /// The rows of SpeciesArguments::fields, each with its factor.
    std::vector<std::pair<Patchwork, double>> fields;
    std::vector<int> mask_rows;  ///< by species

    /// By species: the greatest share that diffusion takes from a node.
    std::vector<double> outflow_per_ms;
    std::vector<Patchwork::Range> initial_ranges;

    [[nodiscard]] int species() const { return problem.ode.inputs.states; }
    [[nodiscard]] Precision precision() const { return program.precision; }
    /// The longest step of Euler's method in which diffusion keeps all values non-negative.
    [[nodiscard]] double diffusion_limit_ms() const;
    [[nodiscard]] double device_bytes(const Numbering& numbering) const;
};

/// The copies of the state that a run keeps: the start of a step, and two for stages.
inline constexpr int species_copies = 3;

/// Species, and parameters that vary in space.
inline constexpr int most_species_words = 2 * kernel::most_species;

/// `unit` discretises a coefficient and a capacity of 1.
SpeciesPlan plan_species(SpeciesProblem problem, const Geometry& geometry, Zones zones, Discretisation& unit,
                         bool tempers_slivers, const CompilerOptions& options);

}  // namespace tecido
