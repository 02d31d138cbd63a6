#pragma once

#include <filesystem>

#include "parallel/saved_state.hpp"

namespace tecido {

/// What a run has written so far. A checkpoint holds it, so that a resumed run's tables are whole whatever
/// became of the files.
struct RunHistory {
    std::vector<std::string> columns;  ///< the first is the time in ms
    std::vector<double> values;        ///< row by row
    std::vector<double> frames_ms;
    std::filesystem::path frame_folder;  ///< the output folder that holds those of an earlier run

    void add_row(std::span<const double> row) { values.insert(values.end(), row.begin(), row.end()); }
    /// Shows `visit` some rows at a time.
    void replay(const std::function<void(std::vector<std::vector<double>>)>& visit) const;

    void save(StateSink& sink) const;
    /// Takes all up to the source's time. Columns are found by their names, and are NaN if they are new.
    void restore(const StateSource& source, const std::filesystem::path& folder);
};

}  // namespace tecido
