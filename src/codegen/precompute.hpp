#pragma once

#include <vector>

#include "expr/graph.hpp"

namespace tecido {

/// A function with some subexpressions replaced by new inputs, and the function that gives those.
struct SplitFunction {
    Function rest;
    Function removed;
};

/// In order, the nodes for which `removable` holds and that an output needs by way of no other such.
std::vector<NodeId> largest_removable(const Function& function, const std::vector<bool>& removable);

/// Replaces those nodes by inputs from `first_input` on.
SplitFunction split_off(const Function& function, const std::vector<bool>& removable, int first_input);

}  // namespace tecido
