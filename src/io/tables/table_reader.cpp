#include "io/tables/table_reader.hpp"

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/tables/field_splitter.hpp"

namespace tecido {

namespace {

/// Calls `visit` with the number and the text of each line that is neither blank nor a comment.
template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        if (!trim(line).starts_with('#') && line.find_first_not_of(",; \t\r") != std::string_view::npos)
            visit(number, line);
    }
}

/// Goes by the last line, which is no title.
char find_separator(std::string_view text) {
    std::string_view last;
    for_each_line(text, [&](int, std::string_view line) { last = line; });
    for (const char candidate : {'\t', ';'}) {
        if (FieldSplitter(candidate).split(last, 0).size() > 1) return candidate;
    }
    return ',';
}

std::optional<double> with_either_mark(std::string_view field) {
    if (field.find(',') == std::string_view::npos) return parse_number(field);
    std::string with_point(field);
    std::ranges::replace(with_point, ',', '.');
    return parse_number(with_point);
}

bool is_number(std::string_view field) { return with_either_mark(field).has_value(); }

/// Whether a mark may be grouping thousands, as in 1,234.
bool may_group_thousands(std::string_view field, char mark) {
    const std::size_t at = field.find(mark);
    return at != std::string_view::npos && field.size() == at + 4 &&
           std::abs(parse_number(field.substr(0, at)).value_or(0)) >= 1;
}

/// Where the bracket before a heading's unit stands, if it has one.
std::size_t find_unit_bracket(std::string_view heading) {
    return heading.ends_with(']') || heading.ends_with(')') ? heading.find_first_of("[(")
                                                            : std::string_view::npos;
}

std::string lower_case_name(std::string_view heading) {
    return lower_case(trim(heading.substr(0, find_unit_bracket(heading))));
}

}  // namespace

ColumnHeading parse_heading(std::string_view heading, const Place& place) {
    const std::size_t opening = find_unit_bracket(heading);
    if (opening == std::string_view::npos) return {std::string(heading)};
    return {std::string(trim(heading.substr(0, opening))),
            parse_unit(heading.substr(opening + 1, heading.size() - opening - 2), place)};
}

TextTable::TextTable(const std::filesystem::path& path, const Place& named_at,
                     const std::vector<std::string>& known_columns)
    : file_(path.string()) {
    std::string text = read_text_file(path, named_at);
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    separator_ = find_separator(text);
    fields_.reserve(text.size());

    const auto is_known = [&](const std::string& heading) {
        return std::ranges::count(known_columns, lower_case_name(heading)) > 0;
    };
    bool is_past_header = false;
    FieldSplitter splitter(separator_);
    for_each_line(text, [&](int number, std::string_view line) {
        const auto fields = splitter.split(line, is_past_header ? header_.size() : 0);
        if (fields.empty()) return;
        if (is_past_header || std::ranges::any_of(fields, is_number)) {
            add_row(number, is_past_header ? fields : splitter.split(line, header_.size()));
            is_past_header = true;
            return;
        }
        header_.assign(fields.begin(), fields.end());
        header_line_ = number;
        is_past_header = std::ranges::any_of(header_, is_known);
    });
    if (is_past_header) return;
    if (known_columns.empty())
        throw InputError({file_}, "the table has no rows of numbers. Give a header and a line for each row.");
    throw InputError({file_}, "no line names any of the columns {}. Give a header and a line for each row.",
                     join(known_columns));
}

void TextTable::add_row(int line, std::span<const std::string_view> fields) {
    if (header_.empty())
        throw InputError({file_, line}, "numbers come before any header. Name the columns on a line above.");
    if (fields.size() != header_.size()) {
        throw InputError(
            {file_, line},
            "the row has {} values, and the header on line {} has {}. Give each column one value, "
            "and with decimal commas separate them by semicolons.",
            fields.size(), header_line_, header_.size());
    }
    for (const std::string_view field : fields) {
        has_decimal_commas_ =
            has_decimal_commas_ || (field.find(',') != std::string::npos && is_number(field));
        fields_ += field;
        starts_.push_back(static_cast<std::uint32_t>(fields_.size()));
    }
    lines_.push_back(line);
}

std::optional<std::size_t> TextTable::find_column(std::string_view name) const {
    std::optional<std::size_t> found;
    for (std::size_t column = 0; column < header_.size(); ++column) {
        if (lower_case_name(header_[column]) != name) continue;
        if (found) throw InputError(header_place(), "two columns are named {}. Rename or remove one.", name);
        found = column;
    }
    return found;
}

std::size_t TextTable::required_column(std::string_view name, std::string_view example) const {
    if (const std::optional<std::size_t> column = find_column(name)) return *column;
    throw InputError(header_place(), "there is no column {}. Give a header such as \"{}\".", name, example);
}

std::vector<std::string> TextTable::texts(std::size_t column) const {
    std::vector<std::string> values;
    values.reserve(rows());
    for (std::size_t row = 0; row < rows(); ++row) values.emplace_back(field(row, column));
    return values;
}

std::vector<double> TextTable::numbers(std::size_t column) const {
    std::vector<double> values(rows());
    for (std::size_t row = 0; row < rows(); ++row) {
        const std::string_view text = field(row, column);
        const std::optional<double> value = with_either_mark(text);
        if (!value) {
            throw InputError(place_of(row, column),
                             "\"{}\" is no number. Give a plain number, and any unit in the header.", text);
        }
        if ((separator_ != ';' && may_group_thousands(text, ',')) ||
            (has_decimal_commas_ && may_group_thousands(text, '.'))) {
            throw InputError(place_of(row, column),
                             "\"{}\" may have a decimal mark or a thousands mark. Write decimals with points "
                             "throughout, and no thousands marks.",
                             text);
        }
        values[row] = *value;
    }
    return values;
}

bool TextTable::is_numeric(std::size_t column) const {
    std::size_t numeric = 0;
    std::size_t other = 0;
    for (std::size_t row = 0; row < rows() && 2 * numeric <= rows(); ++row) {
        const std::string_view text = field(row, column);
        if (!text.empty()) ++(is_number(text) || lower_case(text) == "nan" ? numeric : other);
    }
    return numeric > 0 && numeric >= other;
}

}  // namespace tecido
