#pragma once

#include "physics/species/species_resolver.hpp"

namespace tecido {

/// Adds what crosses the named boundaries to the rates of the nodes beside them. `volumes_mm3` is by slot, or
/// empty for voxels.
void add_walls(const SpeciesCase& settings, const Geometry& geometry, std::span<const double> volumes_mm3,
               const Zones& zones, std::span<const LayerStack> stacks, const SpeciesResolver& resolver,
               SpeciesProblem& problem);

}  // namespace tecido
