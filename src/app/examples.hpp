#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tecido {

/// The text of a built-in example, such as "spiral".
std::string_view example_text(const std::string& name);

/// The command that an example is meant for, such as "sweep".
std::string_view example_command(const std::string& name);

/// A line for each example: its name and what it shows.
std::string describe_examples();

/// Saves an example. An existing file is never replaced.
/// Also writes beside it the other shipped files that it names, unless they exist, and gives their paths.
std::vector<std::filesystem::path> write_example(const std::string& name, const std::filesystem::path& file);

}  // namespace tecido
