#pragma once

#include <filesystem>

#include "app/results/run_history.hpp"
#include "app/results/trace_writer.hpp"
#include "io/tables/csv_writer.hpp"
#include "physics/ecg.hpp"
#include "physics/ecg_intervals.hpp"

namespace tecido {

/// Writes `ecg.csv` as rows arrive, with the leads ahead of the channels, and then draws `ecg.png`.
class EcgWriter {
public:
    /// The settings must outlive it.
    EcgWriter(const std::filesystem::path& folder, const std::string& title, const EcgSettings& settings,
              double expected_rows, bool single_precision);

    /// Each row has its time first and the channels last, which are taken off it.
    void take_from(std::vector<std::vector<double>>& rows);
    void draw() const;

    /// Of each lead, or without leads of each channel, in the beat from `onset_ms` to `until_ms`. The
    /// history's rows are like those that were taken.
    [[nodiscard]] std::vector<std::pair<std::string, EcgIntervals>> measure(const RunHistory& history,
                                                                            double onset_ms,
                                                                            double activated_ms,
                                                                            double until_ms) const;

private:
    std::filesystem::path folder_;
    const EcgSettings& settings_;
    CsvWriter table_;
    PlottedColumns plot_;
};

}  // namespace tecido
