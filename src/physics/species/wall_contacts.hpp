#pragma once

#include <unordered_map>

#include "discretize/voxel_stencil.hpp"
#include "geometry/crossings.hpp"
#include "geometry/outer_facets.hpp"

namespace tecido {

struct SpeciesCase;

struct OuterFaces {
    MeshFacets outer;
    std::vector<WallPoint> points;  ///< empty on a mesh, whose nodes lie on its walls
    bool are_estimated = false;     ///< from the voxels alone
};

OuterFaces find_outer_faces(const SpeciesCase& settings, const Geometry& geometry);

/// The cut link of each outer face of some voxels.
std::vector<const CutLink*> cuts_by_face(const OuterFaces& faces, std::span<const CutLink> cuts);

/// How a node meets one wall, over the node's volume.
struct Contact {
    double area_per_mm = 0;
    double conductance_per_mm2 = 0;  ///< from the wall to the node, for a unit coefficient
    Vector opening_per_mm = {};      ///< times a velocity, the rate at which that leaves
    Vector slant = {};               ///< the wall's own normal, or 0 if it lies along the voxels
    std::vector<std::pair<Site, double>> samples;  ///< where it reads the wall's values, each with a weight

    [[nodiscard]] Site mean_site() const;
};

/// By the number of the node.
using Contacts = std::unordered_map<std::int64_t, Contact>;

/// `is_chosen` is by facet.
Contacts contacts_of_mesh(const OuterFaces& faces, const std::vector<bool>& is_chosen, const Geometry& nodes,
                          std::span<const double> volumes_mm3);

/// The wall gives a flux to the voxels behind each face. `tensors` have the diffusion over its coefficient.
Contacts contacts_by_area(const OuterFaces& faces, const std::vector<bool>& is_chosen, const VoxelGrid& grid,
                          std::span<const CutLink> cuts, const CoefficientField& tensors);

/// The wall has a value, which makes up for each link that it cuts. That is exact for a linear field.
Contacts contacts_by_links(const OuterFaces& faces, const std::vector<bool>& is_chosen, const VoxelGrid& grid,
                           std::span<const CutLink> cuts);

/// Lets a velocity, whose links have these cuts, pass through the faces.
void add_openings(const OuterFaces& faces, const std::vector<bool>& is_chosen, const VoxelGrid& grid,
                  std::span<const CutLink> cuts, Contacts& contacts);

}  // namespace tecido
