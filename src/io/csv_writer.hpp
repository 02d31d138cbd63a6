#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace tecido {

/// A text as one field of a CSV file, quoted if need be.
std::string csv_field(std::string_view text);

/// A table of numbers that grows as a run goes. NaN leaves its field empty.
class CsvWriter {
public:
    /// The first column, which is usually time, has 12 significant digits and the rest `digits`.
    CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& header, int digits);

    /// The rows are in the file when this returns.
    void append(std::span<const std::vector<double>> rows);

private:
    OutputFile file_;
    int digits_;
};

}  // namespace tecido
