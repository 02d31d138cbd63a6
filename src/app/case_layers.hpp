#pragma once

#include "app/case_tissue.hpp"

namespace tecido {

/// Reads `[model]`. `folder` is that of the case file.
ModelSettings read_whole_model(Section& root, FieldReader& fields, const std::filesystem::path& folder);

/// Reads what a `[region.NAME]` overrides: its model and its tissue.
Layer read_overrides(Setting& region, const CaseScope& scope);

}  // namespace tecido
