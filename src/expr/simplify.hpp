#pragma once

#include "expr/graph.hpp"

namespace tecido {

/// Computes what is constant, gathers the constants of sums and products, drops branches that are
/// never taken, and turns whole and half powers into products and roots.
Function fold_constants(const Function& function);

/// Leaves one node for each distinct subexpression.
Function share_subexpressions(const Function& function);

}  // namespace tecido
