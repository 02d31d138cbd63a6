#include "io/tables/table_reader.hpp"

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/typed_text.hpp"
#include "io/tables/field_splitter.hpp"

namespace tecido {

namespace {

std::optional<double> with_either_mark(std::string_view field) {
    if (const std::optional<double> plain = parse_number(field)) return plain;
    std::string with_point = plain_signs(field);
    std::ranges::replace(with_point, ',', '.');
    return parse_number(with_point);
}

bool is_number(std::string_view field) { return with_either_mark(field).has_value(); }

/// Whether a mark in a number may be grouping thousands, as in 1,234.
bool may_group_thousands(std::string_view field, char mark) {
    const std::size_t at = field.find(mark);
    if (at == std::string_view::npos || field.size() != at + 4 ||
        field.find_first_of("eE", at) != std::string_view::npos)
        return false;
    const double thousands = std::abs(with_either_mark(field.substr(0, at)).value_or(0));
    return thousands >= 1 && thousands < 1000;
}

bool is_sure_decimal(std::string_view field, char mark) {
    return field.find(mark) != std::string_view::npos && !may_group_thousands(field, mark) &&
           is_number(field);
}

/// The first of `candidates` that splits a line, and if need be leaves a number.
std::optional<char> separator_of(std::string_view line, std::string_view candidates, bool needs_number) {
    for (const char candidate : candidates) {
        FieldSplitter splitter(candidate);
        const auto fields = splitter.split(line, 2);
        if (fields.size() > 1 && (!needs_number || std::ranges::any_of(fields, is_number))) return candidate;
    }
    return std::nullopt;
}

/// Goes by the last two lines, which are no titles, unless a first line such as Excel's "sep=;" tells.
char find_separator(TableLines lines) {
    std::array<std::string_view, 2> last;
    while (lines.next()) {
        const std::string_view line = lines.text();
        if (lines.number() == 1 && line.starts_with("sep=") && line.size() > 4 &&
            trim(line.substr(5)).empty())
            return line[4];
        if (!lines.is_comment()) last = {line, last[0]};
    }
    for (const std::string_view line : last) {
        if (const std::optional<char> found = separator_of(line, "\t;,", true)) return *found;
        if (const std::optional<char> found = separator_of(line, "\t;,|", false)) return *found;
    }
    return separator_of(last[0], " ", false).value_or(',');
}

void require_utf8(std::string_view line, const std::string& file, int number) {
    if (is_utf8(line) && line.find('\0') == std::string_view::npos) return;
    throw InputError(
        {file, number},
        "the line is not UTF-8 text. Save the file as UTF-8, which a spreadsheet calls CSV UTF-8.");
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
    const std::string text = read_text_file(path, named_at);
    TableLines lines(text, file_);
    separator_ = find_separator(lines);
    fields_.reserve(text.size());
    FieldSplitter splitter(separator_);
    bool has_warned = false;
    for (bool has_line = find_header(lines, known_columns); has_line; has_line = lines.next()) {
        const auto fields = splitter.split(lines.text(), header_.size());
        if (fields.empty()) continue;
        if (!lines.is_comment()) {
            require_utf8(lines.text(), file_, lines.number());
            add_row(lines.number(), fields);
        } else if (!has_warned && fields.size() == header_.size() && std::ranges::any_of(fields, is_number)) {
            warn(fmt::format(
                "{}:{}: lines that start with # are skipped. If this is a row, put its first value "
                "in quotes.",
                file_, lines.number()));
            has_warned = true;
        }
    }
    warn_of_totals();
}

bool TextTable::find_header(TableLines& lines, const std::vector<std::string>& known_columns) {
    const auto is_known = [&](const std::string& heading) {
        return std::ranges::count(known_columns, lower_case_name(heading)) > 0;
    };
    FieldSplitter splitter(separator_);
    std::string_view header_text;
    bool is_from_comment = false;
    // A line of numbers that does not fit the text above it is a title if a header still follows.
    int misfit_line = 0;
    std::size_t misfit_width = 0;
    while (lines.next()) {
        // NumPy writes a header as a comment.
        if (lines.is_comment() && (misfit_line > 0 || (!header_.empty() && !is_from_comment))) continue;
        const std::string_view line =
            lines.text().substr(lines.is_comment() ? lines.text().find('#') + 1 : 0);
        const auto fields = splitter.split(line, 0);
        if (fields.empty()) continue;
        if (std::ranges::none_of(fields, is_number)) {
            header_.assign(fields.begin(), fields.end());
            header_text = line;
            header_line_ = lines.number();
            is_from_comment = lines.is_comment();
            misfit_line = 0;
            if (is_from_comment || std::ranges::none_of(header_, is_known)) continue;
            require_utf8(header_text, file_, header_line_);
            return lines.next();
        }
        if (lines.is_comment()) continue;
        const std::size_t width = splitter.split(line, header_.size()).size();
        if (width != header_.size()) {
            if (misfit_line > 0) continue;
            misfit_line = lines.number();
            misfit_width = width;
        } else if (known_columns.empty() || std::ranges::any_of(header_, is_known)) {
            if (misfit_line > 0) break;
            require_utf8(header_text, file_, header_line_);
            return true;
        }
    }
    if (misfit_line > 0 && header_.empty())
        throw InputError({file_, misfit_line},
                         "numbers come before any header. Name the columns on a line above.");
    if (misfit_line > 0) refuse_width(misfit_line, misfit_width);
    if (known_columns.empty())
        throw InputError({file_}, "the table has no rows of numbers. Give a header and a line for each row.");
    throw InputError({file_, header_line_},
                     "no line names any of the columns {}. Give a header and a line for each row.",
                     join(known_columns));
}

void TextTable::refuse_width(int line, std::size_t fields) const {
    throw InputError({file_, line},
                     "the row has {} values, and the header on line {} has {}. Give each column one value, "
                     "and with decimal commas separate them by semicolons.",
                     fields, header_line_, header_.size());
}

void TextTable::add_row(int line, std::span<const std::string_view> fields) {
    if (fields.size() != header_.size()) refuse_width(line, fields.size());
    for (const std::string_view field : fields) {
        has_commas_ = has_commas_ || (field.find(',') != std::string::npos && is_number(field));
        has_sure_commas_ = has_sure_commas_ || (has_commas_ && is_sure_decimal(field, ','));
        has_sure_points_ = has_sure_points_ || is_sure_decimal(field, '.');
        fields_ += field;
        starts_.push_back(static_cast<std::uint32_t>(fields_.size()));
    }
    lines_.push_back(line);
}

void TextTable::warn_of_totals() const {
    if (rows() < 2) return;
    const std::string_view label = field(rows() - 1, 0);
    for (const std::string_view word : split("total totals sum mean average", ' ')) {
        if (lower_case(label) != word) continue;
        warn(fmt::format("{}:{}: \"{}\" is read as a row like the others. If it sums them up, remove it.",
                         file_, lines_.back(), label));
    }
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
        if (has_commas_) check_marks(row, column);
        values[row] = *value;
    }
    // Where semicolons separate, the comma is mostly the decimal mark and the point groups thousands.
    for (std::size_t row = 0; separator_ == ';' && !has_sure_points_ && row < rows(); ++row) {
        if (!may_group_thousands(field(row, column), '.')) continue;
        warn(fmt::format("{}: the point in {} is read as a decimal mark. If it groups thousands, remove it.",
                         place_of(row, column).text(), field(row, column)));
        break;
    }
    return values;
}

void TextTable::check_marks(std::size_t row, std::size_t column) const {
    const std::string_view text = field(row, column);
    const bool is_comma_decimal = !has_sure_points_ && (has_sure_commas_ || separator_ == ';');
    if (may_group_thousands(text, '.') || (!is_comma_decimal && may_group_thousands(text, ','))) {
        throw InputError(place_of(row, column),
                         "\"{}\" may have a decimal mark or a thousands mark. Write decimals with points "
                         "throughout, and no thousands marks.",
                         text);
    }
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
