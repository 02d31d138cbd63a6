#include "formats/tables/table_reader.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/typed_text.hpp"
#include "formats/tables/table_lines.hpp"

namespace tecido {

std::optional<double> number_with_either_mark(std::string_view field) {
    if (const std::optional<double> plain = parse_number(field)) return plain;
    std::string with_point = plain_signs(field);
    std::ranges::replace(with_point, ',', '.');
    return parse_number(with_point);
}

namespace {

bool is_number(std::string_view field) { return number_with_either_mark(field).has_value(); }

/// Whether a mark in a number may be grouping thousands, as in 1,234.
bool may_group_thousands(std::string_view field, char mark) {
    const std::size_t at = field.find(mark);
    if (at == std::string_view::npos || field.size() != at + 4 ||
        field.find_first_of("eE", at) != std::string_view::npos)
        return false;
    const double thousands = std::abs(number_with_either_mark(field.substr(0, at)).value_or(0));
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

/// Takes the separator from a first line such as Excel's "sep=;", or else from the last two lines, which
/// cannot be titles.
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

/// As in #1, which names a row more often than it starts a remark.
bool is_numbered_label(std::string_view field) {
    return field.size() > 1 && field[0] == '#' && field[1] >= '0' && field[1] <= '9';
}

/// Whether a line of text lacks values, or repeats one, as no header does.
bool has_gaps(std::span<const std::string_view> fields) {
    constexpr std::string_view missing = "|-|--|–|—|?|.|n/a|na|n.a.|nan|none|null|#n/a";
    std::set<std::string_view> seen;
    for (std::size_t at = 0; at < fields.size(); ++at) {
        // R and pandas leave the first heading empty, and Na may be sodium.
        const bool is_heading = (at == 0 && fields[at].empty()) || fields[at] == "Na";
        if (!seen.insert(fields[at]).second ||
            (!is_heading && is_in_list(lower_case(fields[at]), missing, '|')))
            return true;
    }
    return false;
}

/// Whether a line such as "Lead,II" only describes the table: a sure heading follows before the first row.
bool has_header_below(TableLines lines, char separator, const TextTable::HeadingTest& is_sure) {
    FieldSplitter splitter(separator);
    while (lines.next()) {
        const auto fields = splitter.split(lines.text(), 0);
        if (lines.is_comment() || fields.empty()) continue;
        const auto numbers = std::ranges::count_if(fields, is_number);
        if (numbers > 1 || is_number(fields[0])) return false;
        if (numbers == 0 &&
            std::ranges::any_of(fields, [&](auto field) { return is_sure(std::string(field)); }))
            return true;
    }
    return false;
}

/// What a table's rows are like, going by the first that starts with no #.
struct RowPattern {
    bool has_numbers = false;
    bool starts_with_label = true;
};

RowPattern find_pattern(TableLines lines, char separator, const std::vector<std::string>& header) {
    constexpr std::string_view label_headings = "|name|id|from|to|source|target";
    FieldSplitter splitter(separator);
    while (lines.next()) {
        const auto fields = splitter.split(lines.text(), header.size());
        if (lines.is_comment() || fields.empty()) continue;
        return {std::ranges::any_of(fields, is_number),
                !is_number(fields[0]) || is_in_list(plain_name(header[0]), label_headings, '|')};
    }
    return {};
}

}  // namespace

TextTable::TextTable(const std::filesystem::path& path, const Place& named_at,
                     const std::vector<std::string>& known_columns, const HeadingTest& is_sure)
    : file_(path.string()) {
    const std::string text = read_text_file(path, named_at);
    TableLines lines(text, file_);
    separator_ = find_separator(lines);
    fields_.reserve(text.size());
    find_header(lines, known_columns, is_sure);
    require_utf8(lines.text(), file_, header_line_);
    read_rows(lines);
    lines_.resize(count_rows_before_summary(*this));
}

void TextTable::read_rows(TableLines lines) {
    const RowPattern pattern = find_pattern(lines, separator_, header_);
    FieldSplitter splitter(separator_);
    bool has_warned = false;
    while (lines.next()) {
        const auto fields = splitter.split(lines.text(), header_.size());
        if (fields.empty()) continue;
        if (!lines.is_comment() ||
            (pattern.starts_with_label && fields.size() == header_.size() && is_numbered_label(fields[0]))) {
            require_utf8(lines.text(), file_, lines.number());
            add_row(lines.number(), fields);
            continue;
        }
        const bool may_be_row = fields.size() == header_.size() &&
                                (is_numbered_label(fields[0]) || std::ranges::any_of(fields, is_number) ||
                                 (!pattern.has_numbers && fields.size() > 1 && !fields.back().empty()));
        if (may_be_row && pattern.starts_with_label && fields[0].size() > 1 && fields[0][1] != ' ') {
            throw InputError(
                {file_, lines.number()},
                "this may be a comment, or the row of \"{}\". Put a blank after the # to skip it, "
                "or the name in quotes to keep it.",
                fields[0]);
        }
        if (may_be_row && !std::exchange(has_warned, true)) {
            warn({file_, lines.number()},
                 "lines that start with # are skipped. If this is a row, put its first value in quotes.");
        }
    }
}

void TextTable::find_header(TableLines& lines, const std::vector<std::string>& known_columns,
                            const HeadingTest& is_sure) {
    const auto is_known = [&](const std::string& heading) {
        return std::ranges::any_of(known_columns,
                                   [&](const std::string& name) { return spells(heading, name); }) ||
               (is_sure && is_sure(heading));
    };
    FieldSplitter splitter(separator_);
    bool is_from_comment = false;
    // A line of numbers that does not fit the text above it is a title if a header still follows.
    int misfit_line = 0;
    std::size_t misfit_width = 0;
    for (TableLines ahead = lines; ahead.next();) {
        const auto as_row = splitter.split(ahead.text(), header_.size());
        const std::size_t width = as_row.size();
        const bool fits = width > 0 && width == header_.size();
        const bool is_numbered = fits && is_numbered_label(as_row[0]);
        const bool is_comment = ahead.is_comment() && !is_numbered;
        // NumPy writes a header as a comment.
        if (is_comment && (misfit_line > 0 || (!header_.empty() && !is_from_comment))) continue;
        const bool lacks_values =
            fits && !is_comment && width > 1 && (has_gaps(as_row) || (as_row[0].empty() && !is_from_comment));
        const auto fields =
            splitter.split(ahead.text().substr(is_comment ? ahead.text().find('#') + 1 : 0), 0);
        if (fields.empty()) continue;
        if (!is_numbered && std::ranges::none_of(fields, is_number)) {
            std::vector<std::string> headings(fields.begin(), fields.end());
            const bool is_header = !is_comment && std::ranges::any_of(headings, is_known);
            if (lacks_values && !is_header) continue;
            header_ = std::move(headings);
            header_line_ = ahead.number();
            lines = ahead;
            is_from_comment = is_comment;
            misfit_line = 0;
            if (is_header && !(is_sure && has_header_below(ahead, separator_, is_sure))) return;
        } else if (is_comment || (is_sure && has_header_below(lines, separator_, is_sure))) {
            continue;
        } else if (!fits) {
            if (misfit_line > 0) continue;
            misfit_line = ahead.number();
            misfit_width = width;
        } else if (known_columns.empty() || std::ranges::any_of(header_, is_known)) {
            if (misfit_line == 0) return;
            break;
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

void TextTable::require_rows(std::string_view item) const {
    if (rows() == 0)
        throw InputError(header_place(), "no rows follow the header. Give a line for each {}.", item);
}

std::optional<std::size_t> TextTable::find_column(std::string_view name) const {
    const bool has_plain = std::ranges::count(header_, name, plain_name) > 0;
    std::optional<std::size_t> found;
    for (std::size_t column = 0; column < header_.size(); ++column) {
        if (has_plain ? plain_name(header_[column]) != name : !spells(header_[column], name)) continue;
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

std::vector<double> TextTable::numbers(std::size_t column, bool has_gaps) const {
    std::vector<double> values(rows(), NAN);
    for (std::size_t row = 0; row < rows(); ++row) {
        const std::string_view text = field(row, column);
        if (has_gaps && (text.empty() || is_in_list(lower_case(text), "na n/a #n/a nan inf -"))) continue;
        const std::optional<double> value = number_with_either_mark(text);
        if (text.empty())
            throw InputError(place_of(row, column),
                             "the value is missing. Give a number, or remove the row.");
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
        warn(place_of(row, column),
             "the point in {} is read as a decimal mark. If it groups thousands, remove it.",
             field(row, column));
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
