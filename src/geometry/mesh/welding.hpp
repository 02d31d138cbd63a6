#pragma once

#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// For each point, an earlier one that lies within `tolerance` of it and is its own twin, or else itself.
std::vector<int> find_twins(std::span<const Point> points, double tolerance);

/// The same for the nodes of a mesh that differ by no more than a file's rounding.
std::vector<int> find_twins(const Mesh& mesh);

/// The twins that only a file's layout keeps apart: all if most elements share no nodes, and otherwise those
/// on the seams between its pieces. Any others were doubled on purpose, as along a line of block.
std::vector<int> find_accidental_twins(const Mesh& mesh);

/// Replaces each node by its twin. The remaining nodes keep their order and their data.
void weld_nodes(Mesh& mesh, const std::vector<int>& twins);

/// An element's corners in ascending order, filled up with -1. It is the same however the element is turned.
using CornerKey = std::array<int, most_corners>;
CornerKey corner_key(std::span<const int> corners);

/// Leaves only some elements, in the order given, with their data.
void keep_elements(Mesh& mesh, std::span<const int> elements);

}  // namespace tecido
