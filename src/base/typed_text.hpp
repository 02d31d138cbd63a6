#pragma once

// Text as editors, spreadsheets and word processors leave it.

#include <filesystem>
#include <string>
#include <string_view>

namespace tecido {

/// How many bytes at the front of a text are UTF-8.
std::size_t utf8_length(std::string_view text);

inline bool is_utf8(std::string_view text) { return utf8_length(text) == text.size(); }

/// Rewrites typeset blanks, minus signs and signs of multiplication in ASCII.
std::string plain_signs(std::string_view text);

/// Refuses a file that starts as UTF-16 or a ZIP archive does, which no reader takes.
void refuse_foreign_file(std::string_view bytes, const std::string& file);

/// Whether the lines of a text end in CR alone, as spreadsheets on a Mac may save them.
bool has_bare_returns(std::string_view bytes);

/// What to do about a path that leads nowhere: `otherwise`, unless its spelling shows the cause.
std::string_view path_remedy(const std::filesystem::path& path, std::string_view otherwise);

}  // namespace tecido
