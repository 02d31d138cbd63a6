#pragma once

#include <filesystem>

#include "app/anatomy.hpp"
#include "app/section.hpp"

namespace tecido {

/// Reads `[geometry]` and `[data]`, but for the level set, which may need `[define]`.
Anatomy read_anatomy(Section& root, const std::filesystem::path& folder);

void read_level_set(Section& root, FieldReader& fields, Anatomy& anatomy);

/// A position in the anatomy. Coordinates along axes in which it has no extent may be left out.
Point read_position(const Setting& setting, const Anatomy& anatomy);

}  // namespace tecido
