#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <span>

#include "base/inputs.hpp"
#include "case/case_file.hpp"
#include "formats/file_record.hpp"

namespace tecido {

inline constexpr const char* summary_name = "summary.json";

/// From the output folder.
std::string frame_name(std::size_t number, std::string_view extension);
/// Empty for any name but that of a frame.
std::optional<std::size_t> frame_number(const std::string& name);

/// The files that a run may write.
struct ResultNames {
    std::set<std::string> files = {saved_case_name, summary_name};
    std::optional<std::size_t> first_frame;

    /// `names` are separated by blanks.
    void add_if(bool holds, std::string_view names);
    /// From a number on, with their lists.
    void add_frames(std::size_t first);
    [[nodiscard]] bool contains(const std::string& name) const;
};

/// A folder that one run holds, with the record of the files that tecido wrote there. No other file is ever
/// replaced or removed, nor is one that has been edited since.
///
/// Until `start`, it changes nothing that its destructor does not undo.
class OutputFolder {
public:
    using Filter = std::function<bool(const std::string& name)>;

    /// Refuses a folder that another run holds.
    explicit OutputFolder(std::filesystem::path path);
    ~OutputFolder();
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Whether tecido wrote this file, and it is still as it was left.
    [[nodiscard]] bool owns(const std::string& name) const;
    /// Those that it owns, less the frames.
    [[nodiscard]] std::vector<std::string> files() const;

    void refuse_results() const;
    /// Refuses a run that would write over a file of the user's, or lose one of its own inputs.
    void refuse_clashes(const ResultNames& names, const std::filesystem::path& case_file,
                        std::span<const InputRecord> inputs) const;

    /// Refuses any clash, removes the earlier results but those that stay, and saves the case.
    void start(ResultNames names, const CaseFile& source, const Filter& stays = {});
    void clear(const Filter& stays = {});

    /// Records a file before it is written, and gives its path. That is another if a file of the user's has
    /// taken the name. Several threads may call it at once.
    std::filesystem::path claim(const std::string& name);
    /// Stamps a claimed file as soon as it is whole. The others are stamped when the folder is let go.
    void finish(const std::filesystem::path& file);
    void write(const std::string& name, std::string_view content);
    /// Gives the run a file of the one that it goes on from. One that never changes may be a link.
    void take_over(const std::filesystem::path& from, const std::string& name, bool never_changes);
    /// Keeps a recording of the earlier run that this one cannot continue, under a name with the time at
    /// which it ends. Gives its path, unless there was none.
    std::optional<std::filesystem::path> set_aside(const std::filesystem::path& file, double until_ms);
    void remove(const std::string& name);

private:
    void lock();
    void release();
    void write_record(std::string_view lines) const;
    void rewrite_record();
    void note(const std::string& name, std::string_view stamp);
    [[nodiscard]] bool is_foreign(const std::string& name) const;
    [[nodiscard]] std::optional<std::string> name_of(const std::filesystem::path& file) const;

    std::filesystem::path path_;
    std::vector<std::filesystem::path> new_folders_;  ///< the innermost first
    int record_file_ = -1;                            ///< holds the lock
    FileRecord record_;
    bool is_recorded_ = false;  ///< whether the file holds the record
    std::optional<ResultNames> planned_;
    mutable std::recursive_mutex mutex_;
};

/// A folder's record, for those who only read and so need not hold the folder.
FileRecord read_file_record(const std::filesystem::path& folder);

/// Lines for the terminal that name a folder's pictures and its report.
std::string describe_results(const std::filesystem::path& folder);

}  // namespace tecido
