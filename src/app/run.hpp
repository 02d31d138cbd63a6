#pragma once

#include <filesystem>
#include <optional>

#include "app/prepared_case.hpp"
#include "app/summary.hpp"
#include "base/log.hpp"

namespace tecido {

struct RunOptions {
    /// Nothing is written if it is empty.
    std::optional<std::filesystem::path> folder;
    bool overwrite = false;
    bool show_progress = false;
    /// Started when the work that the timings count began.
    Stopwatch clock;
};

/// Solves a case and writes its results. If the solution stops being finite, throws RunError after
/// writing the results up to then, but for the summary.
RunSummary run_case(const PreparedCase& prepared, Device& device, const RunOptions& options = {});

}  // namespace tecido
