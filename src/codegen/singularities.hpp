#pragma once

#include <optional>
#include <span>

#include "expr/graph.hpp"

namespace tecido {

/// Makes removable 0/0 terms, such as (V - 15) / (exp((V - 15) / 13) - 1), finite and accurate on
/// and beside their root, in either precision.
///
/// `exp(u) - 1` becomes `expm1(u)`. Every term that vanishes at its root becomes a multiple of one
/// shared distance from that root, which is never exactly 0. Above and below the line the same
/// distance then cancels, wherever in the expression the two stand.
///
/// `fixed` has the value of each input that is the same throughout a run.
Function repair_singularities(const Function& function, std::span<const std::optional<double>> fixed);

/// Lets roots and fractional powers take a base that rounding has left just below 0, as 0.
Function forgive_rounding(const Function& function);

}  // namespace tecido
