#pragma once

#include <map>

#include "expr/graph.hpp"

namespace tecido {

/// The entries of a matrix's row, by their columns.
using FormulaRow = std::map<int, Expr>;

/// Writes out Gaussian elimination. Pivots stay on the diagonal, which dominates in I - step J.
std::vector<Expr> eliminate(std::vector<FormulaRow> rows, std::vector<Expr> right);

}  // namespace tecido
