#pragma once

#include "physics/species/species_plan.hpp"
#include "physics/species/species_resolver.hpp"
#include "physics/species/wall_contacts.hpp"

namespace tecido {

/// Adds what crosses the named boundaries to the rates of the nodes beside them. For each species
/// with walls, it gives the faces through which its velocity passes.
std::map<int, std::vector<bool>> add_walls(const SpeciesCase& settings, const OuterFaces& faces,
                                           const Geometry& geometry, const SpeciesLinks& links,
                                           const Zones& zones, std::span<const LayerStack> stacks,
                                           const SpeciesResolver& resolver, SpeciesProblem& problem);

/// The steps of a slanting wall would dam a velocity that runs along it. This adds the potential flow that
/// takes the species round them. `is_open` is by face, and may be empty.
void add_sliding(int species, const OuterFaces& faces, const std::vector<bool>& is_open,
                 const Geometry& geometry, const Zones& zones, const SpeciesLinks& links, Device& device,
                 FormulaWriter writer, SpeciesProblem& problem);

}  // namespace tecido
