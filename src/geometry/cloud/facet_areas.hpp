#pragma once

#include <span>

#include "geometry/facet.hpp"

namespace tecido {

/// Sets the areas of a point cloud's facets, in 2D or 3D, from their sites and normals alone. Each has a
/// local spacing.
///
/// A facet takes its Voronoi cell among the facets of its own side, as far as the planes of the sides that
/// meet it at an edge. Facets at exactly one position mark a convex edge or, if their normals are equal too,
/// share one cell equally. An edge may also have no nodes, or nodes with a single mean normal.
void measure_facets(std::span<Facet> facets, int dimension, std::span<const double> spacings_mm);

}  // namespace tecido
