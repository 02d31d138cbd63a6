#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tecido {

/// Named values with their uncertainties, one below the other.
struct IntervalPlot {
    struct Row {
        std::string name;
        double middle, low, high;
        std::string remark;
        std::size_t colour = 0;  ///< as of a curve
    };

    std::string title, x_label;
    std::vector<Row> rows;      ///< the first 200 are drawn, in the order of their values
    std::vector<double> marks;  ///< upright lines
};

void write_interval_plot(const std::filesystem::path& png, IntervalPlot plot);

}  // namespace tecido
