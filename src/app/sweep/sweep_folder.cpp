#include "app/sweep/sweep_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "app/results/checkpoint.hpp"
#include "app/results/output_folder.hpp"
#include "base/checksum.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "io/mesh_files.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

constexpr const char* identity_name = "given.toml";
constexpr const char* failure_name = "error.txt";
constexpr const char* claims_name = ".claims";

bool is_file(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

/// Of the file that a text may name, with the others of an openCARP mesh, or of the summary of a run that it
/// names. Empty if there is none.
std::string checksum_behind(const fs::path& named) {
    std::set<fs::path> files = {named, named / "summary.json"};
    std::error_code ignored;
    if (kind_of_file(named) == FileKind::carp) {
        for (const fs::path& other : fs::directory_iterator(fs::absolute(named).parent_path(), ignored)) {
            const FileKind kind = kind_of_file(other);
            if ((other.stem() == named.stem() || other.stem() == named.filename()) &&
                (kind == FileKind::carp || kind == FileKind::carp_fibres))
                files.insert(named.parent_path() / other.filename());
        }
    }
    std::optional<std::uint32_t> sum;
    for (const fs::path& file : files) {
        if (!is_file(file)) continue;
        std::string block(1 << 20, 0);
        for (std::ifstream input(file, std::ios::binary); input;) {
            input.read(block.data(), std::ssize(block));
            sum = checksum_of(std::string_view(block).substr(0, input.gcount()), sum.value_or(0));
        }
    }
    return sum ? fmt::format("{:08x}", *sum) : "";
}

void visit_texts(Setting& setting, const std::function<void(Setting&)>& visit) {
    if (setting.kind == Setting::Kind::text) visit(setting);
    for (Setting& item : setting.items) visit_texts(item, visit);
    for (auto& member : setting.members) visit_texts(member.second, visit);
}

}  // namespace

SweepFolder::SweepFolder(fs::path path, const Sweep& sweep) : path_(std::move(path)), sweep_(sweep) {}

SweepFolder::~SweepFolder() {
    if (lock_ < 0) return;
    std::error_code ignored;
    fs::remove_all(path_ / claims_name, ignored);
    close(lock_);
}

fs::path SweepFolder::path_named(const Setting& text) const {
    return text.from_command_line ? fs::path(text.text) : sweep_.source().file.parent_path() / text.text;
}

const std::string& SweepFolder::checksum_named(const Setting& text) {
    const auto [known, is_new] = checksums_.try_emplace(path_named(text));
    if (is_new && !text.text.empty()) known->second = checksum_behind(known->first);
    return known->second;
}

Setting SweepFolder::identity_of(const CaseFile& source) {
    Setting identity{.members = {{"format", Setting::of(sweep_format)}, {"case", source.settings}}};
    if (const std::optional<CaseFile> start = sweep_.start_case())
        identity.members["start"] = start->settings;
    Setting files;
    visit_texts(identity, [&](const Setting& text) {
        if (const std::string& sum = checksum_named(text); !sum.empty())
            files.members[text.text] = Setting::of(sum);
    });
    identity.members["checksums"] = std::move(files);
    return identity;
}

bool SweepFolder::holds_other(const fs::path& run_folder, const CaseFile& source) {
    if (!is_done(run_folder) && !is_file(run_folder / checkpoint_name)) return false;
    const fs::path file = run_folder / identity_name;
    return !is_file(file) || format_settings(parse_settings(read_text_file(file), file)) !=
                                 format_settings(identity_of(source));
}

void SweepFolder::lock() {
    std::error_code error;
    fs::create_directories(path_ / "runs", error);
    const int folder = error ? -1 : ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        throw InputError({"--out"}, "cannot write in {}: {}. Give another folder.", path_.string(),
                         error ? error.message() : std::strerror(errno));
    // Some network file systems have no locks, and then go without.
    if (flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(folder);
        throw InputError({path_.string()},
                         "another sweep is running in this folder. Wait for it, or give --out.");
    }
    lock_ = folder;
}

void SweepFolder::clear_runs() const {
    std::vector<fs::path> folders(fs::directory_iterator(path_ / "runs"), {});
    folders.push_back(start_folder());
    for (const fs::path& folder : folders) {
        if (!is_file(folder / identity_name)) continue;
        remove_results(folder);
        fs::remove(folder / failure_name);
        fs::remove(folder / identity_name);
        rmdir(folder.c_str());
    }
}

void SweepFolder::open(bool overwrite) {
    std::error_code ignored;
    const auto is_of_sweep = [](const fs::path& result) {
        const std::string name = result.filename();
        return name.starts_with("sweep") || name.starts_with("case.toml") ||
               name.starts_with("summary.json") || name.starts_with("report.html");
    };
    const bool is_own =
        fs::is_directory(path_ / "runs", ignored) && std::ranges::all_of(find_results(path_), is_of_sweep);
    check_output_folder(path_, overwrite || is_own, sweep_.source().file);
    lock();
    const auto check = [&](const fs::path& folder, const CaseFile& source) {
        if (!overwrite && holds_other(folder, source))
            throw InputError({folder.string()},
                             "these results are of other settings or other input files, which its {} lists. "
                             "Choose another folder with --out, or run all again with --overwrite.",
                             identity_name);
    };
    if (std::optional<CaseFile> start = sweep_.start_case()) check(start_folder(), *start);
    for (const Sweep::Run& run : sweep_.runs()) check(folder_of(run), sweep_.case_of(run));
    if (overwrite) clear_runs();
    fs::remove_all(path_ / claims_name);
    fs::create_directory(path_ / claims_name);

    CaseFile whole = sweep_.source();
    whole.settings.members["sweep"] = whole.sweep.value();
    visit_texts(whole.settings, [&](Setting& text) {
        if (text.text.find_first_of("./") != std::string::npos && !checksum_named(text).empty())
            text.text = fs::absolute(path_named(text)).lexically_normal();
    });
    start_output_folder(path_, true, whole);
}

bool SweepFolder::is_done(const fs::path& run_folder) { return is_file(run_folder / "summary.json"); }

std::string SweepFolder::failure_of(const fs::path& run_folder) {
    return is_file(run_folder / failure_name) ? std::string(trim(read_text_file(run_folder / failure_name)))
                                              : "";
}

void SweepFolder::note_failure(const fs::path& run_folder, const std::string& message) {
    fs::create_directories(run_folder);
    write_file_atomically(run_folder / failure_name, message + "\n");
}

bool SweepFolder::claim(const Sweep::Run& run) const {
    // Making a folder is atomic on every file system.
    return fs::create_directory(path_ / claims_name / run.name);
}

RunOptions SweepFolder::begin(const fs::path& run_folder, const CaseFile& source) {
    fs::create_directories(run_folder);
    fs::remove(run_folder / failure_name);
    write_file_atomically(run_folder / identity_name, format_settings(identity_of(source)));
    RunOptions options{.folder = run_folder, .overwrite = true};
    if (run_folder != start_folder() && sweep_.start_case()) options.resume = start_folder();
    if (is_file(run_folder / checkpoint_name)) options.resume = run_folder;
    return options;
}

}  // namespace tecido
