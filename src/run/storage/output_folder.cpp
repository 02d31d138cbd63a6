#include "run/storage/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "case/provenance.hpp"
#include "run/storage/released_folder.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view frame_prefix = "frames/frame_";

bool is_there(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(path, ignored));
}

bool is_same_file(const fs::path& first, const fs::path& second) {
    std::error_code ignored;
    return fs::equivalent(first, second, ignored);
}

/// Those in the folder and in its `frames`.
std::vector<std::string> list_names(const fs::path& folder) {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const std::string inner : {"", "frames/"}) {
        for (const fs::path& entry : fs::directory_iterator(folder / inner, ignored))
            names.push_back(inner + entry.filename().string());
    }
    return names;
}

bool has_overrides(const Setting& setting) {
    return setting.from_command_line || std::ranges::any_of(setting.members, [](const auto& member) {
               return has_overrides(member.second);
           });
}

}  // namespace

std::string frame_name(std::size_t number, std::string_view extension) {
    return fmt::format("{}{:06}{}", frame_prefix, number, extension);
}

std::optional<std::size_t> frame_number(const std::string& name) {
    if (!name.starts_with(frame_prefix)) return std::nullopt;
    const std::size_t number = std::strtoull(name.c_str() + frame_prefix.size(), nullptr, 10);
    for (const char* extension : {".vti", ".vtu", ".vtkhdf"}) {
        if (name == frame_name(number, extension)) return number;
    }
    return std::nullopt;
}

void ResultNames::add_if(bool holds, std::string_view names) {
    if (!holds) return;
    for (const std::string_view name : split(names, ' ')) files.emplace(name);
}

void ResultNames::add_frames(std::size_t first) {
    files.insert({"frames.pvd", "frames.vtkhdf.series"});
    first_frame = first;
}

bool ResultNames::contains(const std::string& name) const {
    return files.contains(name) || (first_frame && frame_number(name) >= first_frame);
}

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)) {
    try {
        lock();
        record_ = read_file_record(path_);
        // A killed run could not stamp its files, and the user may have replaced one since.
        for (auto& [name, stamp] : record_) {
            if (stamp == unfinished_stamp && !begins_as_result(path_ / name)) stamp = "edited";
        }
    } catch (...) {
        release();
        throw;
    }
}

void OutputFolder::lock() {
    std::error_code error;
    if (fs::exists(path_, error) && !fs::is_directory(path_, error))
        throw InputError({"--out"}, "{} is a file. Give a folder.", path_.string());
    for (fs::path folder = path_; !folder.empty() && !is_there(folder); folder = folder.parent_path())
        new_folders_.push_back(folder);
    // A run that gives up removes its record and its new folders, perhaps just as this one opens them.
    for (int attempt = 0; record_file_ < 0; ++attempt) {
        fs::create_directories(path_, error);
        const int file =
            error ? -1 : open((path_ / record_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (file < 0 && !error) error = {errno, std::generic_category()};
        if (error == std::errc::no_such_file_or_directory && attempt < 3) continue;
        if (error)
            throw InputError({"--out"}, "cannot write in {}: {}. Give another folder.", path_.string(),
                             error.message());
        // Some network file systems have no locks, and then go without.
        if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            close(file);
            throw InputError(
                {path_.string()},
                "another run is writing into this folder. Wait for it, or choose another with --out.");
        }
        struct stat status = {};
        if (fstat(file, &status) == 0 && status.st_nlink == 0) {
            close(file);
        } else {
            record_file_ = file;
        }
    }
}

OutputFolder::~OutputFolder() {
    try {
        for (const auto& [name, stamp] : FileRecord(record_)) {
            if (is_recorded_ && stamp == unfinished_stamp) note(name, stamp_of(path_ / name));
        }
    } catch (const std::exception& error) {
        warn(error.what());
    }
    release();
}

void OutputFolder::release() {
    if (record_file_ >= 0) {
        if (lseek(record_file_, 0, SEEK_END) == 0 || (is_recorded_ && record_.empty()))
            unlink((path_ / record_name).c_str());
        // A process that was forked meanwhile would keep the lock if the file were only closed.
        flock(record_file_, LOCK_UN);
        close(record_file_);
    }
    // Even a refused removal would hold up the other runs of a sweep, which share the parent.
    if (is_recorded_ && !record_.empty()) return;
    for (const fs::path& folder : new_folders_) rmdir(folder.c_str());
}

void OutputFolder::write_record(std::string_view lines) const {
    if (::write(record_file_, lines.data(), lines.size()) != std::ssize(lines))
        throw RunError("cannot write {}: {}.", (path_ / record_name).string(), std::strerror(errno));
}

void OutputFolder::rewrite_record() {
    std::string lines(record_heading);
    for (const auto& entry : record_) lines += record_line(entry.first, entry.second);
    // The file holds the lock, so it cannot be replaced. Blank lines cover its outdated ones until they are
    // cut off, so that a kill never finds it without the current ones.
    const off_t size = std::ssize(lines);
    lines.resize(std::max(size, lseek(record_file_, 0, SEEK_END)), '\n');
    lseek(record_file_, 0, SEEK_SET);
    write_record(lines);
    if (ftruncate(record_file_, size) == 0) lseek(record_file_, size, SEEK_SET);
    is_recorded_ = true;
}

void OutputFolder::note(const std::string& name, std::string_view stamp) {
    const std::scoped_lock lock(mutex_);
    if (!is_recorded_) rewrite_record();
    write_record(record_line(name, stamp));
    if (stamp == missing_stamp) {
        record_.erase(name);
    } else {
        record_[name] = stamp;
    }
}

bool OutputFolder::owns(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    const auto entry = record_.find(name);
    if (entry == record_.end()) return false;
    const std::string stamp = stamp_of(path_ / name);
    // A power cut may leave a file empty.
    return stamp != missing_stamp &&
           (entry->second == stamp || entry->second == unfinished_stamp || stamp.starts_with("0:"));
}

bool OutputFolder::is_foreign(const std::string& name) const { return is_there(path_ / name) && !owns(name); }

std::vector<std::string> OutputFolder::files() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> names;
    for (const auto& entry : record_) {
        if (entry.first.find('/') == std::string::npos && owns(entry.first)) names.push_back(entry.first);
    }
    return names;
}

std::optional<std::string> OutputFolder::name_of(const fs::path& file) const {
    std::error_code error;
    const fs::path name = fs::relative(file, path_, error);
    return error || name.empty() || *name.begin() == ".." ? std::nullopt : std::optional(name.string());
}

void OutputFolder::refuse_results() const {
    if (!files().empty())
        throw InputError({path_.string()},
                         "this folder already holds results. Choose another with --out, or replace them with "
                         "--overwrite.");
}

void OutputFolder::refuse_clashes(const ResultNames& names, const fs::path& case_file,
                                  std::span<const InputRecord> inputs) const {
    for (const InputRecord& input : inputs) {
        const std::optional<std::string> name = name_of(input.path);
        if (name && !name->starts_with(array_prefix) && (names.contains(*name) || owns(*name)))
            throw InputError(
                {case_file.string(), 0, input.key},
                "the case reads {}, and the run would replace it. Choose another folder with --out.",
                input.path.string());
    }
    std::error_code ignored;
    for (const std::string& name : list_names(path_)) {
        const bool blocks_frames =
            name == "frames" && names.first_frame && !fs::is_directory(path_ / name, ignored);
        if (!blocks_frames && !(names.contains(name) && is_foreign(name))) continue;
        throw InputError(
            {(path_ / name).string()},
            "{}, and the run would replace it. Move it away, or choose another folder with --out.",
            record_.contains(name) ? "this file has changed since tecido wrote it"
                                   : "tecido has no record of writing this file");
    }
}

void OutputFolder::start(ResultNames names, const CaseFile& source, const Filter& stays) {
    // A saved case that the user has edited, and runs as it stands, describes the run well enough.
    const bool keeps_case = record_.contains(saved_case_name) && is_foreign(saved_case_name) &&
                            is_same_file(source.file, path_ / saved_case_name) &&
                            !has_overrides(source.settings);
    if (keeps_case) names.files.erase(saved_case_name);
    const std::vector<InputRecord>& inputs = source.inputs->files.value();
    refuse_clashes(names, source.file, inputs);
    std::set<std::string> arrays;
    for (const InputRecord& input : inputs) {
        if (const auto name = name_of(input.path); name && name->starts_with(array_prefix))
            arrays.insert(*name);
    }
    clear([&](const std::string& name) {
        return name == saved_case_name || arrays.contains(name) || (stays && stays(name));
    });
    for (const std::string& name : arrays) {
        if (!record_.contains(name)) note(name, stamp_of(path_ / name));
    }
    planned_ = std::move(names);
    if (keeps_case) return;
    write(saved_case_name, fmt::format("# The case as tecido {} ran it. Defaults are filled in.\n{}",
                                       version(), format_settings(source.settings)));
}

void OutputFolder::clear(const Filter& stays) {
    // A killed run may leave the draft of a file.
    for (const std::string& name : list_names(path_)) {
        if (record_.contains(DraftName::final_name_of(name))) unlink((path_ / name).c_str());
    }
    // The summary goes first, since it marks the results as whole.
    remove(summary_name);
    for (const auto& entry : FileRecord(record_)) {
        if (!stays || !stays(entry.first)) remove(entry.first);
    }
}

void OutputFolder::remove(const std::string& name) {
    if (!record_.contains(name)) return;
    std::error_code error;
    if (owns(name) && !fs::remove(path_ / name, error) && error)
        throw RunError("cannot remove {}: {}.", (path_ / name).string(), error.message());
    note(name, missing_stamp);
    if (fs::path(name).has_parent_path()) rmdir((path_ / name).parent_path().c_str());
}

fs::path OutputFolder::claim(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (planned_ && !planned_->contains(name))
        throw std::logic_error(name + " is missing from the names of the results.");
    fs::path own = name;
    for (int number = 2; is_foreign(own); ++number)
        own = fs::path(name).replace_extension(
            fmt::format(".{}{}", number, fs::path(name).extension().string()));
    if (own != name)
        warn(fmt::format("{} is not tecido's file, so the run writes {}.", (path_ / name).string(),
                         own.string()));
    note(own, unfinished_stamp);
    fs::create_directories((path_ / own).parent_path());
    return path_ / own;
}

void OutputFolder::write(const std::string& name, std::string_view content) {
    const fs::path file = claim(name);
    write_file_atomically(file, content);
    finish(file);
}

void OutputFolder::finish(const fs::path& file) { note(file.lexically_relative(path_), stamp_of(file)); }

void OutputFolder::take_over(const fs::path& from, const std::string& name, bool never_changes) {
    if (!is_there(from) || is_same_file(from, path_ / name)) return;
    const fs::path to = claim(name);
    if (never_changes && link(from.c_str(), to.c_str()) == 0) return;
    std::error_code error;
    if (!fs::copy_file(from, to, fs::copy_options::overwrite_existing, error))
        throw RunError("cannot write {}: {}.", to.string(), error.message());
    // The other run's files may have been made read-only.
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add, error);
}

std::optional<fs::path> OutputFolder::set_aside(const fs::path& file, double until_ms) {
    const std::string name =
        fmt::format("{}.until-{:g}-ms{}", file.stem().string(), until_ms, file.extension().string());
    if (planned_) planned_->files.insert(name);
    const bool is_here = is_same_file(file.parent_path(), path_);
    // If it is there, a resumption from the same checkpoint has set it aside already.
    if (!owns(name) && is_there(file) && begins_as_result(file)) take_over(file, name, is_here);
    if (is_here && owns(file.filename())) fs::remove(file);
    return owns(name) ? std::optional(path_ / name) : std::nullopt;
}

FileRecord read_file_record(const fs::path& folder) {
    const std::string text = read_bytes(folder / record_name);
    return text.empty() ? find_released_files(folder) : parse_file_record(text, folder / record_name);
}

std::string describe_results(const fs::path& folder) {
    std::vector<std::string> pictures;
    std::string report;
    for (const auto& [name, stamp] : read_file_record(folder)) {
        if (name.ends_with(".png")) pictures.push_back(folder / name);
        if (name.ends_with(".html")) report = fmt::format("report   {}\n", (folder / name).string());
    }
    return (pictures.empty() ? "" : fmt::format("pictures {}\n", join(pictures))) + report;
}

}  // namespace tecido
