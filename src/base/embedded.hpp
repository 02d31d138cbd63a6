#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace tecido {

/// A file built into the binary: a kernel header, a model, an example or the font ("font.ttf").
struct EmbeddedFile {
    std::string_view path;  ///< from the project's root
    std::string_view content;
};

std::span<const EmbeddedFile> embedded_files();

inline std::optional<std::string_view> find_embedded(std::string_view path) {
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.path == path) return file.content;
    }
    return std::nullopt;
}

}  // namespace tecido
