#pragma once

#include <span>

#include "base/inputs.hpp"
#include "case/setting.hpp"

namespace tecido {

/// Lets a case that lies in `folder` be saved elsewhere. `files` are those that it has read.
void make_paths_absolute(Setting& root, const std::filesystem::path& folder,
                         std::span<const InputRecord> files);

}  // namespace tecido
