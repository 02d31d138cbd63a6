#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/case/case_file.hpp"
#include "app/results/run_history.hpp"
#include "app/results/run_options.hpp"

namespace tecido {

/// The files there that bear the names of results.
std::vector<std::filesystem::path> find_results(const std::filesystem::path& folder);

/// Refuses a folder that holds results, unless `overwrite`, or that holds the user's own `input`
/// under a name that results take. Changes nothing.
void check_output_folder(const std::filesystem::path& folder, bool overwrite,
                         const std::filesystem::path& input = {});

/// Other files stay.
void remove_results(const std::filesystem::path& folder);

/// Checks and creates the folder, removes any earlier results from it, and saves the case there.
/// Other files stay.
void start_output_folder(const std::filesystem::path& folder, bool overwrite, const CaseFile& source);

/// The same, unless the run goes on in the folder: then its checkpoint, its history's frames and the .igb
/// files stay.
void open_output_folder(const RunOptions& options, const RunHistory& history, const CaseFile& source);

/// From the output folder.
std::string frame_name(std::size_t number, std::string_view extension);

/// Gives a run a file of the one that it goes on from. One that never changes may be a link.
void take_over_file(const std::filesystem::path& from, const std::filesystem::path& to, bool never_changes);

/// Lines for the terminal that name its pictures and its report.
std::string describe_results(const std::filesystem::path& folder);

}  // namespace tecido
