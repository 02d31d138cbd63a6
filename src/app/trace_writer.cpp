#include "app/trace_writer.hpp"

#include <cmath>

namespace tecido {

namespace {

/// More curves or panels than this cannot be told apart, and more rows cannot be seen.
constexpr std::size_t most_curves = 12;
constexpr std::size_t most_panels = 6;
constexpr double most_plotted_rows = 200000;

std::vector<std::string> header_of(const TraceLayout& layout) {
    std::vector<std::string> header = {"time_ms"};
    for (const std::string& source : layout.sources) {
        const std::string prefix = source.empty() ? "" : source + ".";
        header.push_back(prefix + "V");
        for (const std::string& variable : layout.recorded) header.push_back(prefix + variable);
    }
    return header;
}

}  // namespace

TraceWriter::TraceWriter(const std::filesystem::path& folder, const TraceLayout& layout)
    : folder_(folder),
      table_(folder / "probes.csv", header_of(layout), layout.precision == Precision::mixed),
      plot_{.title = layout.title, .x_label = "time (ms)", .panels = {{.y_label = "V (mV)"}}},
      columns_per_source_(1 + layout.recorded.size()),
      stride_(1 + static_cast<std::int64_t>(layout.expected_rows / most_plotted_rows)) {
    for (std::size_t index = 0; index < layout.recorded.size() && plot_.panels.size() < most_panels;
         ++index) {
        plot_.panels.push_back({.y_label = fmt::format("{} ({})", layout.recorded[index],
                                                       format_unit(layout.recorded_units[index]))});
    }
    for (PlotPanel& panel : plot_.panels) {
        for (const std::string& source : layout.sources) {
            if (panel.curves.size() < most_curves) panel.curves.push_back({.name = source});
        }
    }
}

void TraceWriter::add(std::span<const std::vector<double>> rows) {
    table_.append(rows);
    for (const std::vector<double>& row : rows) {
        if (rows_++ % stride_ != 0) continue;
        for (std::size_t variable = 0; variable < plot_.panels.size(); ++variable) {
            std::size_t column = 1 + variable;
            for (Curve& curve : plot_.panels[variable].curves) {
                curve.x.push_back(row[0]);
                curve.y.push_back(row[column]);
                column += columns_per_source_;
            }
        }
    }
}

void TraceWriter::draw() const {
    if (!plot_.panels[0].curves.empty()) write_line_plot(folder_ / "probes.png", plot_);
}

}  // namespace tecido
