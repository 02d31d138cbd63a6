#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "model/model.hpp"

namespace tecido {

/// The names of the built-in models. A file with several cell types gives a name for each.
const std::vector<std::string>& builtin_model_names();

bool is_builtin_model(const std::string& source);

/// Reads a built-in model by its name, or a CellML or `.mmt` file by its path.
Model load_model(const std::string& source, const Place& named_at = {});

/// Gives a unit to a time that has none, or adds such a time. Any other must agree. `place` is who asks.
void set_time_unit(Model& model, const Unit& unit, const Place& place);

/// Reads a model's text, in whichever format it is.
Model parse_model(std::string_view text, const std::string& file);

/// Reads a CellML 1.0, 1.1 or 2.0 text, with the local files that it imports. Values are converted
/// where connected variables differ in units.
Model read_cellml(std::string_view source, const std::string& file);

/// Reads a text in core SBML, of any level. What needs more than ordinary differential equations is refused.
Model read_sbml(std::string_view source, const std::string& file);

/// Reads the model in a Myokit `.mmt` text. As in Myokit, units convert nothing.
Model read_mmt(std::string_view source, const std::string& file);

}  // namespace tecido
