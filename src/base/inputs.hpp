#pragma once

// Every reader opens a user's file through these functions. A run therefore knows all that it has read, and
// a sweep can serve its runs from copies.

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace tecido {

/// A file as it was when it was read.
struct InputRecord {
    std::string key;  ///< of the case, which named it
    std::filesystem::path path;
    std::uint64_t bytes = 0;
    std::uint32_t checksum = 0;
};

/// While it lives, it lists the files that this thread reads.
class InputLog {
public:
    InputLog();
    ~InputLog();
    InputLog(const InputLog&) = delete;
    InputLog& operator=(const InputLog&) = delete;

    std::vector<InputRecord> files;

private:
    InputLog* outer_;
};

/// While it lives, this thread reads copies in a folder in place of the user's files.
class InputCopies {
public:
    /// Unless it `is_complete`, a file is copied when it is first read.
    InputCopies(std::filesystem::path folder, bool is_complete);
    InputCopies(const InputCopies&) = delete;
    InputCopies& operator=(const InputCopies&) = delete;

    /// Those that this thread reads, if any.
    static InputCopies* current();

    /// Within it, another thread reads them too.
    class Scope {
    public:
        explicit Scope(InputCopies* copies);
        ~Scope();
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        InputCopies* outer_;
    };

    /// From now on, a file without a copy counts as missing.
    void complete() { is_complete_ = true; }
    [[nodiscard]] std::filesystem::path locate(const std::filesystem::path& input) const;

private:
    std::filesystem::path folder_;
    bool is_complete_;
    mutable std::mutex copying_;
    Scope scope_{this};
};

/// The path to open for a file that the user named.
std::filesystem::path locate_input(const std::filesystem::path& path);
/// A broken link counts, so that it is reported rather than passed over.
bool input_exists(const std::filesystem::path& path);
/// Tells the log, if there is one, that a file with this content has been opened.
void note_input(const std::filesystem::path& path, const Place& named_at, std::string_view content);

}  // namespace tecido
