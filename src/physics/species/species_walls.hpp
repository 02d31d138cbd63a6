#pragma once

#include "geometry/crossings.hpp"
#include "physics/species/species_plan.hpp"
#include "physics/species/species_resolver.hpp"

namespace tecido {

struct OuterFaces {
    MeshFacets outer;
    std::vector<WallPoint> points;  ///< empty on a mesh, whose nodes lie on its walls
};

OuterFaces find_outer_faces(const SpeciesCase& settings, const Geometry& geometry);

/// Adds what crosses the named boundaries to the rates of the nodes beside them. `volumes_mm3` is by slot, or
/// empty for voxels. For each species with walls, it gives the faces through which its velocity passes.
std::map<int, std::vector<bool>> add_walls(const SpeciesCase& settings, const OuterFaces& faces,
                                           const Geometry& geometry, std::span<const double> volumes_mm3,
                                           const Zones& zones, std::span<const LayerStack> stacks,
                                           const SpeciesResolver& resolver, SpeciesProblem& problem);

/// The steps of a slanting wall would dam a velocity that runs along it. This adds the potential flow that
/// takes the species round them. `is_open` is by face, and may be empty.
void add_sliding(int species, const OuterFaces& faces, const std::vector<bool>& is_open,
                 const Geometry& geometry, const Zones& zones, const SpeciesLinks& links, Device& device,
                 FormulaWriter writer, SpeciesProblem& problem);

}  // namespace tecido
