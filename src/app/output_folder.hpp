#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/case_file.hpp"

namespace tecido {

/// Refuses a folder that holds results, unless `overwrite`, or that holds the user's own `input`
/// under a name that results take. Changes nothing.
void check_output_folder(const std::filesystem::path& folder, bool overwrite,
                         const std::filesystem::path& input = {});

/// Checks and creates the folder, removes any earlier results from it, and saves the case there.
/// Other files stay.
void start_output_folder(const std::filesystem::path& folder, bool overwrite, const CaseFile& source);

std::vector<std::string> find_pictures(const std::filesystem::path& folder);

}  // namespace tecido
