#pragma once

#include <functional>

#include "expr/graph.hpp"
#include "model/cellml_document.hpp"

namespace tecido {

/// Builds the expressions of one component from content MathML.
struct MathmlReader {
    const CellmlDocument& document;
    Graph& graph;
    /// The value of the variable that a `<ci>` names.
    std::function<Expr(pugi::xml_node variable)> value_of;
    /// The derivative of one `<ci>` by another.
    std::function<Expr(pugi::xml_node variable, pugi::xml_node time)> rate_of;

    [[nodiscard]] Expr read(pugi::xml_node element) const;
};

/// The element itself, or what it wraps if it is `<semantics>`.
pugi::xml_node without_semantics(pugi::xml_node element);

}  // namespace tecido
