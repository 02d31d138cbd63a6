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

    /// A sentence for the message of a failure, with a blank after it.
    [[nodiscard]] std::string what_is_kept() const {
        return folder ? "The results until then are kept in " + folder->string() + ". " : "";
    }
};

}  // namespace tecido
