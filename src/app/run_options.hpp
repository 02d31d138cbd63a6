#pragma once

#include <filesystem>
#include <optional>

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

}  // namespace tecido
