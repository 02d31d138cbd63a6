#include "io/csv_writer.hpp"

#include <cmath>
#include <iterator>

#include "base/text.hpp"

namespace tecido {

std::string csv_field(std::string_view text) {
    if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string(text);
    std::string quoted = "\"";
    for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

CsvWriter::CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& header, int digits)
    : file_(path), digits_(digits) {
    std::vector<std::string> fields;
    fields.reserve(header.size());
    for (const std::string& name : header) fields.push_back(csv_field(name));
    file_.write(join(fields, ",") + "\n");
    file_.flush();
}

void CsvWriter::append(std::span<const std::vector<double>> rows) {
    std::string text;
    for (const std::vector<double>& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            if (!std::isnan(row[column]))
                fmt::format_to(std::back_inserter(text), "{:.{}g}", row[column], column == 0 ? 12 : digits_);
            text += column + 1 < row.size() ? ',' : '\n';
        }
    }
    file_.write(text);
    file_.flush();
}

}  // namespace tecido
