#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace tecido {

/// A table of numbers under a header, as people and spreadsheets save it: with commas, semicolons or
/// tabs, decimal commas where commas separate nothing, and titles, blank lines and # comments.
class TextTable {
public:
    TextTable(const std::filesystem::path& path, const Place& named_at);

    [[nodiscard]] const std::vector<std::string>& header() const { return header_.fields; }
    [[nodiscard]] Place header_place() const { return {file_, header_.line}; }
    [[nodiscard]] std::size_t rows() const { return rows_.size(); }

    [[nodiscard]] std::vector<std::string> texts(std::size_t column) const;
    /// Refuses a field that is no number, or whose separators can be read two ways.
    [[nodiscard]] std::vector<double> numbers(std::size_t column) const;

private:
    struct Row {
        int line = 0;
        std::vector<std::string> fields;
    };

    std::string file_;
    char separator_ = ',';
    Row header_;
    std::vector<Row> rows_;
    bool has_decimal_commas_ = false;
};

}  // namespace tecido
