#pragma once

#include <map>

#include "run/storage/run_history.hpp"

namespace tecido {

/// The rows of beats.csv. They are kept in the run's history, so a resumed run still has those of the probes
/// and measures that it no longer asks for.
class BeatRows {
public:
    explicit BeatRows(std::vector<std::string> columns) : columns_(std::move(columns)) {}

    /// Sets the columns that were given to the constructor.
    void set(const std::string& probe, int beat, std::span<const double> values);
    void write(const std::filesystem::path& path) const;

    /// Adds the rows that have changed.
    void save(RunHistory& history);
    void restore(const SavedRun& saved);

private:
    struct Row {
        std::vector<double> values;  ///< NaN where there is none
        bool is_saved = false;
    };

    Row& row_of(const std::string& probe, int beat);

    std::vector<std::string> columns_;
    std::map<std::string, std::map<int, Row>> probes_;
};

}  // namespace tecido
