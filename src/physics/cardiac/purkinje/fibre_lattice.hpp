#pragma once

#include "geometry/mesh/mesh.hpp"
#include "physics/cardiac/purkinje/placed_tree.hpp"

namespace tecido {

/// The cells of some trees: a network whose nodes lie at even distances from each root.
///
/// So a wave takes the same time from any cell to the next, however uneven the tree's own edges are, and one
/// trial on a cable gives that time. Rounding to the nearest cell does not add up along a path.
struct FibreLattice {
    Mesh lines;
    std::vector<Site> sites;                  ///< by cell, with the data of the muscle near it
    std::vector<int> tree_of_cell;
    std::vector<bool> is_node;                ///< by cell: whether it is that of a tree's node
    std::vector<bool> is_cut;                 ///< by line; cuts do not change the cells
    std::vector<std::vector<int>> cells_of;   ///< for each node of each tree

    void add(const Tree& tree, const PlacedTree& placed, double spacing_mm);
};

}  // namespace tecido
