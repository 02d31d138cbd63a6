#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace tecido {

/// The whole of a user's text file, less any byte-order mark. `named_at` is who asked for it.
std::string read_text_file(const std::filesystem::path& path, const Place& named_at = {});

/// A file being written. Every failure, a full disk included, is a RunError that names it.
class OutputFile {
public:
    /// Goes on after the first `kept_bytes` of a file that has so many.
    explicit OutputFile(std::filesystem::path path, std::size_t kept_bytes = 0);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    void write(std::string_view bytes);
    /// Replaces bytes written earlier, such as a header whose sizes were not yet known.
    void write_at(std::size_t offset, std::string_view bytes);
    [[nodiscard]] std::size_t size() const { return size_; }
    void flush();
    /// Waits until all is on the disk.
    void settle();

private:
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    std::FILE* file_;
    std::size_t size_ = 0;
};

/// An OutputFile that appears under its name only at `commit`, so that nobody reads half of it.
class AtomicFile : public OutputFile {
public:
    explicit AtomicFile(const std::filesystem::path& path);
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    void commit();

private:
    AtomicFile(std::filesystem::path path, const std::filesystem::path& draft);

    std::filesystem::path final_path_;
    std::filesystem::path draft_path_;
};

void write_file_atomically(const std::filesystem::path& path, std::string_view content);

/// A new folder that only this user can enter, removed with its contents at the end of its scope.
class TemporaryFolder {
public:
    explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace tecido
