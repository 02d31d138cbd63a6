#pragma once

// A mesh's data and tags as sources for fields. Each has a value at every node and every element.

#include <memory>
#include <set>

#include "geometry/mesh/tissue_mesh.hpp"

namespace tecido {

using SharedMesh = std::shared_ptr<const TissueMesh>;

/// An element has the mean of its corners; of whole numbers, which are labels, the commonest.
Source from_nodes(const SharedMesh& tissue, std::vector<double> values);
/// A node has the mean of the tissue around it, by size; of whole numbers, that with the greatest share.
Source from_elements(const SharedMesh& tissue, std::vector<double> values);
/// An element belongs to a set of nodes if any of its corners does.
Source from_node_set(const SharedMesh& tissue, std::vector<bool> members);

/// What a node on the border between tags counts as.
enum class Border { larger_share, both };

/// 1 where the tissue has one of some tags, and on and beside the labels that have one.
Source from_tags(const SharedMesh& tissue, const std::set<int>& tags, Border border);

/// Whether the directions at a mesh's nodes are oriented, or have signs by chance.
DataArray::Kind kind_of_directions(const Mesh& mesh, const DataArray& by_node);

/// For each element, the mean of the directions at its corners, whatever their lengths.
DataArray directions_by_element(const Mesh& mesh, const DataArray& by_node);

/// One component of each item.
std::vector<double> component_of(const DataArray& array, int component);

}  // namespace tecido
