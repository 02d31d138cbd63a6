#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "expr/graph.hpp"

namespace tecido {

/// The operators and functions of Myokit's syntax, and `min`, `max`, `atan2` and `tanh`.
const std::vector<std::string>& function_names();

/// Builds the operator or function `name`, refusing an unknown one or a wrong number of arguments.
Expr call_function(std::string_view name, std::span<const Expr> arguments, const Place& place);

}  // namespace tecido
