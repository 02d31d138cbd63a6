#pragma once

#include "case/zoning.hpp"
#include "physics/species/species_plan.hpp"
#include "physics/species/species_resolver.hpp"

namespace tecido {

/// Assembles the links that a problem's movements need, and tells each movement which are its own. The stacks
/// are those of the nodes' zones.
SpeciesLinks link_species(const SpeciesCase& settings, const Domain& domain, Zoning& zoning,
                          const Zones& zones, std::span<const LayerStack> stacks,
                          const SpeciesResolver& resolver, SpeciesProblem& problem);

}  // namespace tecido
