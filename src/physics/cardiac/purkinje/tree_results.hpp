#pragma once

#include "physics/cardiac/cardiac_case.hpp"
#include "physics/cardiac/purkinje/placed_tree.hpp"
#include "run/observer.hpp"

namespace tecido {

/// The way in which a junction conducted. The numbers are those of the files.
enum class Crossing : std::int8_t { retrograde = -1, none = 0, anterograde = 1 };

/// What a tree did in the mapped beat.
struct TreeBeat {
    std::vector<double> activation_ms;  ///< by node, and NaN where it did not activate
    std::vector<double> apd90_ms;       ///< likewise; empty if the tree has no cells
    std::vector<Crossing> crossings;    ///< by junction
};

/// `beats_of` is collective, and gives the leader one for each tree. The case and the trees must outlive the
/// observer, which comes before `write_maps`.
std::shared_ptr<Observer> write_trees(const CardiacCase& settings, std::span<const PlacedTree> trees,
                                      std::function<std::vector<TreeBeat>(Run&)> beats_of);

}  // namespace tecido
