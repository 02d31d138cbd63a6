#pragma once

#include <sbml/FunctionDefinition.h>
#include <sbml/math/ASTNode.h>

#include "base/error.hpp"
#include "expr/graph.hpp"

namespace tecido {

/// What the symbols of SBML's formulas stand for.
struct SbmlSymbols {
    std::function<Expr(const std::string& id)> value_of;
    std::function<Expr(const std::string& id)> rate_of;
    Expr time;
    const ListOfFunctionDefinitions* functions;
};

/// Writes a formula into the symbols' graph.
Expr translate_sbml(const ASTNode* node, const SbmlSymbols& symbols, const Place& place, int depth = 0);

}  // namespace tecido
