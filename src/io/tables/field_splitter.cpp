#include "io/tables/field_splitter.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tecido {

namespace {

/// Removes the first field of a line that has quotes, but not the separator after it.
void take_quoted_field(std::string_view& line, char separator, std::string& field) {
    bool quoted = false;
    for (field.clear(); !line.empty() && (quoted || line[0] != separator); line.remove_prefix(1)) {
        if (line[0] != '"') {
            field += line[0];
        } else if (quoted && line.starts_with("\"\"")) {
            field += '"';
            line.remove_prefix(1);
        } else {
            quoted = !quoted;
        }
    }
}

}  // namespace

std::span<const std::string_view> FieldSplitter::split(std::string_view line, std::size_t columns) {
    fields_.clear();
    unquoted_.clear();
    const bool has_quotes = line.find('"') != std::string_view::npos;
    for (;; line.remove_prefix(1)) {
        std::string_view field = line.substr(0, line.find(separator_));
        if (has_quotes) {
            take_quoted_field(line, separator_, unquoted_.emplace_back());
            field = unquoted_.back();
        } else {
            line.remove_prefix(field.size());
        }
        fields_.push_back(field.empty() || (field.front() > ' ' && field.back() > ' ') ? field : trim(field));
        if (line.empty()) break;
    }
    if (std::ranges::all_of(fields_, &std::string_view::empty)) fields_.clear();
    while (fields_.size() > columns && fields_.back().empty()) fields_.pop_back();
    return fields_;
}

}  // namespace tecido
