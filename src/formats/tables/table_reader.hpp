#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"

namespace tecido {

class TableLines;

struct ColumnHeading {
    std::string name;
    std::optional<Unit> unit;
};

/// Reads "gKr", "Ko [mM]" or "x (um)".
ColumnHeading parse_heading(std::string_view heading, const Place& place);

/// A heading's name in lower case, and without a unit in brackets.
std::string plain_name(std::string_view heading);

/// The words of a heading's name, less those that add nothing to a coordinate, such as "pos".
std::vector<std::string> telling_words(std::string_view heading);

/// Whether a heading is a lower-case name and at most a unit, as `z_mm`, `z/mm` and `Z position (mm)` are.
bool spells(std::string_view heading, std::string_view name);

/// The unit of a heading that spells some name.
std::optional<Unit> spelt_unit(std::string_view heading, const Place& place);

/// Reads a decimal point or a decimal comma.
std::optional<double> number_with_either_mark(std::string_view field);

/// A table under a header, as people and spreadsheets save it: with commas, semicolons, tabs,
/// bars or blanks, decimal commas where commas separate nothing, and titles, blank lines and # comments.
/// Rows at the end that sum up the others are left out.
class TextTable {
public:
    using HeadingTest = std::function<bool(const std::string& heading)>;

    /// The header is the first line of text with one of `known_columns` or a heading that `is_sure`. Only a
    /// table found in that way may have no numbers, or no rows. Otherwise it is the last line of text ahead
    /// of the first row that has a number, rows whose values are missing aside.
    TextTable(const std::filesystem::path& path, const Place& named_at,
              const std::vector<std::string>& known_columns = {}, const HeadingTest& is_sure = {});

    [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
    [[nodiscard]] Place header_place() const { return {file_, header_line_}; }
    [[nodiscard]] Place heading_place(std::size_t column) const {
        return {file_, header_line_, header_[column]};
    }
    [[nodiscard]] std::size_t rows() const { return lines_.size(); }
    /// Refuses a table without rows. `item` is what a row stands for, as in "point".
    void require_rows(std::string_view item) const;

    /// By its lower-case name, or else by a heading that `spells` it. Refuses a name that two columns have.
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
    /// Refuses a field that is no number, or whose separators can be read two ways. With `has_gaps`, an empty
    /// field or NA gives NaN.
    [[nodiscard]] std::vector<double> numbers(std::size_t column, bool has_gaps = false) const;
    /// Whether a column is meant to hold numbers: at least half of its filled fields are one, or NaN.
    [[nodiscard]] bool is_numeric(std::size_t column) const;

private:
    /// Leaves `lines` at the header.
    void find_header(TableLines& lines, const std::vector<std::string>& known_columns,
                     const HeadingTest& is_sure);
    void read_rows(TableLines lines);
    void add_row(int line, std::span<const std::string_view> fields);
    [[noreturn]] void refuse_width(int line, std::size_t fields) const;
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

/// The rows of a table less those at its end that sum it up: a row such as Total or Mean that holds the sums
/// or the means of those above, and any statistics after it. A warning names the first that is left out, or
/// a Total that holds something else.
std::size_t count_rows_before_summary(const TextTable& table);

}  // namespace tecido
