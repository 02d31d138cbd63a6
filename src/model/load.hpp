#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/model.hpp"

namespace tecido {

/// The names of the built-in models. A file with several cell types gives a name for each.
const std::vector<std::string>& builtin_model_names();

bool is_builtin_model(const std::string& source);

/// Reads a built-in model by its name, or a CellML or `.mmt` file by its path.
Model load_model(const std::string& source, const Place& named_at = {});

/// Reads a model's text, in whichever format it is.
Model parse_model(std::string_view text, const std::string& file);

}  // namespace tecido
