#include "io/table_reader.hpp"

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

std::vector<std::string> split_fields(std::string_view line, char separator) {
    std::vector<std::string> fields(1);
    bool quoted = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (line[at] == '"' && quoted && line.substr(at).starts_with("\"\"")) {
            fields.back() += line[at++];
        } else if (line[at] == '"') {
            quoted = !quoted;
        } else if (line[at] == separator && !quoted) {
            fields.emplace_back();
        } else {
            fields.back() += line[at];
        }
    }
    for (std::string& field : fields) field = std::string(trim(field));
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    return fields;
}

std::optional<double> with_either_mark(std::string field) {
    std::ranges::replace(field, ',', '.');
    return parse_number(field);
}

/// Whether a mark may be grouping thousands, as in 1,234.
bool may_group_thousands(std::string_view field, char mark) {
    const std::size_t at = field.find(mark);
    return at != std::string_view::npos && field.size() == at + 4 &&
           std::abs(parse_number(field.substr(0, at)).value_or(0)) >= 1;
}

}  // namespace

TextTable::TextTable(const std::filesystem::path& path, const Place& named_at) : file_(path.string()) {
    std::string text = read_text_file(path, named_at);
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    std::vector<std::string_view> lines = split(text, '\n');
    for (std::string_view& line : lines) {
        if (trim(line).starts_with('#') || line.find_first_not_of(",; \t\r") == std::string_view::npos)
            line = {};
    }
    const auto last = std::ranges::find_if_not(lines.rbegin(), lines.rend(), &std::string_view::empty);
    for (const char candidate : {';', '\t'}) {
        if (last != lines.rend() && split_fields(*last, candidate).size() > 1) separator_ = candidate;
    }
    // The header is the last line ahead of the first that has a number.
    for (int number = 1; number <= std::ssize(lines); ++number) {
        Row row{number, split_fields(lines[number - 1], separator_)};
        if (row.fields.empty()) continue;
        if (rows_.empty() && std::ranges::none_of(row.fields, [](const std::string& field) {
                return with_either_mark(field).has_value();
            })) {
            header_ = std::move(row);
            continue;
        }
        if (header_.fields.empty())
            throw InputError({file_, number},
                             "numbers come before any header. Name the columns on a line above.");
        if (row.fields.size() != header_.fields.size()) {
            throw InputError(
                {file_, number},
                "the row has {} values, and the header on line {} has {}. Give each column one value, and "
                "with decimal commas separate them by semicolons.",
                row.fields.size(), header_.line, header_.fields.size());
        }
        for (const std::string& field : row.fields)
            has_decimal_commas_ |= !parse_number(field) && with_either_mark(field);
        rows_.push_back(std::move(row));
    }
    if (rows_.empty())
        throw InputError({file_}, "the table has no rows of numbers. Give a header and a line for each row.");
}

std::vector<std::string> TextTable::texts(std::size_t column) const {
    std::vector<std::string> values;
    values.reserve(rows_.size());
    for (const Row& row : rows_) values.push_back(row.fields[column]);
    return values;
}

std::vector<double> TextTable::numbers(std::size_t column) const {
    std::vector<double> values;
    for (const Row& row : rows_) {
        const std::string& field = row.fields[column];
        const Place place{file_, row.line, header()[column]};
        const std::optional<double> value = with_either_mark(field);
        if (!value)
            throw InputError(place, "\"{}\" is no number. Give a plain number, and any unit in the header.",
                             field);
        if ((separator_ != ';' && may_group_thousands(field, ',')) ||
            (has_decimal_commas_ && may_group_thousands(field, '.'))) {
            throw InputError(place,
                             "\"{}\" may have a decimal mark or a thousands mark. Write decimals with points "
                             "throughout, and no "
                             "thousands marks.",
                             field);
        }
        values.push_back(*value);
    }
    return values;
}

}  // namespace tecido
