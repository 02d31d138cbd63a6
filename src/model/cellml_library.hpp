#pragma once

#include <map>
#include <memory>

#include "base/units.hpp"
#include "model/cellml_document.hpp"

namespace tecido {

/// The files that one CellML model is spread over, and the units that they define.
class CellmlLibrary {
public:
    static constexpr int deepest_reference = 64;

    /// The local file that an `<import>` of `from` names.
    const CellmlDocument& imported(const CellmlDocument& from, pugi::xml_node import);

    /// The unit that `name` means to the element `user`: that of its component, of its file or of
    /// the standard. A base unit of the file's own counts as dimensionless.
    Unit unit(const CellmlDocument& document, pugi::xml_node user, const std::string& name, int depth = 0);

private:
    Unit define_unit(const CellmlDocument& document, pugi::xml_node definition, int depth);

    std::map<std::string, std::unique_ptr<CellmlDocument>> documents_;
    std::map<pugi::xml_node, Unit> units_;
};

}  // namespace tecido
