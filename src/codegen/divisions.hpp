#pragma once

#include "expr/graph.hpp"

namespace tecido {

/// Trades divisions for products where that cannot overflow: a / (b / c), a / (k + b / c),
/// log(k / x), and quotients that share a denominator.
Function reduce_divisions(const Function& function);

/// Reorders each chain of products and quotients so that the factors for which `gathered` holds form
/// one subexpression, which can then be computed ahead or looked up.
Function gather_factors(const Function& function, const std::vector<bool>& gathered);

}  // namespace tecido
