#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "device/device.hpp"
#include "io/pictures/line_plot.hpp"
#include "io/tables/csv_writer.hpp"

namespace tecido {

/// The columns of `probes.csv`: the time, then for each source V and the recorded variables.
struct TraceLayout {
    std::string title;
    std::vector<std::string> sources;  ///< probes; a single cell has one with no name
    std::vector<std::string> recorded;
    std::vector<Unit> recorded_units;
    double expected_rows = 0;
    Precision precision = Precision::mixed;
};

/// Writes `probes.csv` as rows arrive, and keeps enough of them to draw `probes.png`.
class TraceWriter {
public:
    TraceWriter(const std::filesystem::path& folder, const TraceLayout& layout);

    void add(std::span<const std::vector<double>> rows);
    void draw() const;

private:
    std::filesystem::path folder_;
    CsvWriter table_;
    LinePlot plot_;
    std::size_t columns_per_source_;
    std::int64_t stride_;
    std::int64_t rows_ = 0;
};

}  // namespace tecido
