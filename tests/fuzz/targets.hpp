#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace tecido {

/// An input that is several files has this between them.
inline constexpr std::string_view next_file_mark = "\n----\n";

/// A parser, as both the fuzzer and the tests call it.
struct FuzzTarget {
    std::string_view name;   ///< also that of its folder of seeds
    std::string_view files;  ///< the names that the parts of an input get, separated by blanks
    void (*read)(const std::filesystem::path& first_file);

    /// Writes an input's files into an empty folder, and reads them. Only an InputError may come of it.
    void run(std::string_view input) const;
};

std::span<const FuzzTarget> fuzz_targets();

/// Null if there is none.
const FuzzTarget* find_fuzz_target(std::string_view name);

}  // namespace tecido
