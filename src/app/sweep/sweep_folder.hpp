#pragma once

#include "app/results/run_options.hpp"
#include "app/sweep/sweep.hpp"

namespace tecido {

inline constexpr int sweep_format = 1;

/// A sweep's output folder. All that is known of its progress is on the disk, so any number of processes can
/// share it, and it can go on after any kind of stop.
class SweepFolder {
public:
    /// The sweep must outlive it.
    SweepFolder(std::filesystem::path path, const Sweep& sweep);
    ~SweepFolder();
    SweepFolder(const SweepFolder&) = delete;
    SweepFolder& operator=(const SweepFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::filesystem::path folder_of(const Sweep::Run& run) const {
        return path_ / "runs" / run.name;
    }
    [[nodiscard]] std::filesystem::path start_folder() const { return path_ / "start"; }

    /// For the leader, before all else. Keeps other sweeps out. Refuses results of another case, or of other
    /// input files, unless `overwrite`; that clears all its runs.
    void open(bool overwrite);

    [[nodiscard]] static bool is_done(const std::filesystem::path& run_folder);
    /// Why it failed when it was last tried; otherwise empty.
    [[nodiscard]] static std::string failure_of(const std::filesystem::path& run_folder);
    static void note_failure(const std::filesystem::path& run_folder, const std::string& message);

    /// True for just one of the processes that ask.
    [[nodiscard]] bool claim(const Sweep::Run& run) const;
    /// Notes what is about to run in a folder, and says from which checkpoint, if any.
    RunOptions begin(const std::filesystem::path& run_folder, const CaseFile& source);

private:
    [[nodiscard]] std::filesystem::path path_named(const Setting& text) const;
    /// Empty if the text names no file.
    const std::string& checksum_named(const Setting& text);
    /// A case with the checksums of the files that it names.
    Setting identity_of(const CaseFile& source);
    [[nodiscard]] bool holds_other(const std::filesystem::path& run_folder, const CaseFile& source);
    void lock();
    /// The user's own files stay.
    void clear_runs() const;

    std::filesystem::path path_;
    const Sweep& sweep_;
    std::map<std::filesystem::path, std::string> checksums_;
    int lock_ = -1;
};

}  // namespace tecido
