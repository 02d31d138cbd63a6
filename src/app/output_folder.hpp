#pragma once

#include <filesystem>

namespace tecido {

/// Refuses a folder that holds results, unless `overwrite`, or that holds the user's own `input`
/// under a name that results take. Changes nothing.
void check_output_folder(const std::filesystem::path& folder, bool overwrite,
                         const std::filesystem::path& input = {});

/// Creates the folder, and removes any earlier results from it. Other files stay.
void clear_output_folder(const std::filesystem::path& folder);

}  // namespace tecido
