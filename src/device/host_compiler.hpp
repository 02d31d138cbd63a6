#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tecido {

/// $TECIDO_CXX if it is set, or else the first of g++, clang++ and c++ on the PATH.
std::optional<std::filesystem::path> find_host_compiler();

/// Builds a shared library tuned for this processor, or finds it in the cache.
std::filesystem::path compile_for_host(const std::filesystem::path& compiler, const std::string& source);

}  // namespace tecido
