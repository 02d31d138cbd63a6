#pragma once

#include "app/case.hpp"
#include "app/section.hpp"

namespace tecido {

/// Reads `[model]`. `folder` is that of the case file.
ModelSettings read_whole_model(Section& root, FieldReader& fields, const std::filesystem::path& folder);

/// Reads that and `[tissue]`.
Layer read_whole_tissue(Section& root, FieldReader& fields, const std::filesystem::path& folder);

/// Reads `[region.NAME]`.
Layer read_region(const std::string& name, Setting& table, FieldReader& fields,
                  const std::filesystem::path& folder);

}  // namespace tecido
