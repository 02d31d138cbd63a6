#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "io/tables/table_lines.hpp"

namespace tecido {

struct ColumnHeading {
    std::string name;
    std::optional<Unit> unit;
};

/// Reads "gKr", "Ko [mM]" or "x (um)".
ColumnHeading parse_heading(std::string_view heading, const Place& place);

/// A table under a header, as people and spreadsheets save it: with commas, semicolons, tabs,
/// bars or blanks, decimal commas where commas separate nothing, and titles, blank lines and # comments.
class TextTable {
public:
    /// The header is the last line of text ahead of the first row that has a number, or any earlier one that
    /// names one of `known_columns`. Only a table found in that way may have no numbers, or no rows.
    TextTable(const std::filesystem::path& path, const Place& named_at,
              const std::vector<std::string>& known_columns = {});

    [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
    [[nodiscard]] Place header_place() const { return {file_, header_line_}; }
    [[nodiscard]] std::size_t rows() const { return lines_.size(); }

    /// By its lower-case name, without any unit. Refuses a name that two columns have.
    [[nodiscard]] std::optional<std::size_t> find_column(std::string_view name) const;
    /// Likewise, and refuses its absence with `example`, which is a whole header.
    [[nodiscard]] std::size_t required_column(std::string_view name, std::string_view example) const;

    [[nodiscard]] std::string_view field(std::size_t row, std::size_t column) const {
        const std::size_t index = row * header_.size() + column;
        return {fields_.data() + starts_[index], starts_[index + 1] - starts_[index]};
    }
    [[nodiscard]] int line_of(std::size_t row) const { return lines_[row]; }
    [[nodiscard]] Place place_of(std::size_t row, std::size_t column) const {
        return {file_, lines_[row], header_[column]};
    }

    [[nodiscard]] std::vector<std::string> texts(std::size_t column) const;
    /// Refuses a field that is no number, or whose separators can be read two ways.
    [[nodiscard]] std::vector<double> numbers(std::size_t column) const;
    /// Whether a column is meant to hold numbers: at least half of its filled fields are one, or NaN.
    [[nodiscard]] bool is_numeric(std::size_t column) const;

private:
    /// Leaves `lines` at the first row, and says whether there is one.
    bool find_header(TableLines& lines, const std::vector<std::string>& known_columns);
    void add_row(int line, std::span<const std::string_view> fields);
    [[noreturn]] void refuse_width(int line, std::size_t fields) const;
    void warn_of_totals() const;
    void check_marks(std::size_t row, std::size_t column) const;

    std::string file_;
    char separator_ = ',';
    int header_line_ = 0;
    std::vector<std::string> header_;
    std::vector<int> lines_;  ///< by row
    std::string fields_;      ///< end to end, since a string for each would take several times the memory
    std::vector<std::uint32_t> starts_ = {0};  ///< wide enough for any text that `read_text_file` accepts
    bool has_commas_ = false;                  ///< in any number
    bool has_sure_commas_ = false;             ///< in one where it cannot be grouping thousands
    bool has_sure_points_ = false;
};

}  // namespace tecido
