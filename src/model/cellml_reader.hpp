#pragma once

#include <string>
#include <string_view>

#include "model/model.hpp"

namespace tecido {

/// Reads a CellML 1.0, 1.1 or 2.0 text, with the local files that it imports. Values are converted
/// where connected variables differ in units.
Model read_cellml(std::string_view source, const std::string& file);

}  // namespace tecido
