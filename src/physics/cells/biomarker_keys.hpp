#pragma once

#include "case/section.hpp"
#include "model/model.hpp"

namespace tecido {

/// Adds an integral to the model for each `[biomarker.NAME]`. Gives their names and units.
std::vector<std::pair<std::string, std::string>> read_biomarkers(const Key& biomarkers,
                                                                 const FieldReader& fields, Model& model);

}  // namespace tecido
