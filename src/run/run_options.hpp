#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "base/interruption.hpp"
#include "base/log.hpp"
#include "parallel/spread.hpp"

namespace tecido {

class OutputFolder;
class StateSource;
struct Provenance;

struct RunOptions {
    /// Nothing is written if it is empty.
    std::optional<std::filesystem::path> folder;
    bool overwrite = false;
    bool show_progress = false;
    /// The output folder whose checkpoint the run goes on from.
    std::optional<std::filesystem::path> resume;
    /// Or else a state of the same prepared case, which is read only as the run is made.
    const StateSource* state = nullptr;
    PartOptions parts;
    /// Steps are queued in bursts of about this long. Between them the host waits for the device.
    double burst_s = 0.05;
    std::int64_t first_burst_steps = 8;
    /// Started when the work that the timings count began.
    Stopwatch clock;
    /// Takes lines for the terminal.
    std::function<void(const std::string&)> say;
    /// Files of the caller's, which `on_start` writes once the folder has been cleared.
    std::set<std::string> own_names;
    std::function<void(OutputFolder&, const Provenance&)> on_start;

    [[nodiscard]] bool resumes_in_place() const {
        std::error_code ignored;
        return folder && resume && std::filesystem::equivalent(*folder, *resume, ignored);
    }
};

}  // namespace tecido
