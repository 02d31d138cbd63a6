#include "studies/sweep/sweep_folder.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "run/storage/checkpoint.hpp"
#include "studies/sweep/sweep_identity.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

constexpr const char* failure_name = "error.txt";

bool has_own(const fs::path& folder, const char* name) {
    std::error_code ignored;
    return fs::is_regular_file(folder / name, ignored) && read_file_record(folder).contains(name);
}

bool holds_results(const fs::path& folder) {
    return has_own(folder, summary_name) || has_own(folder, checkpoint_name);
}

/// "gKr,step" for "gKr=1,step=0.1ms".
std::string keys_in(const std::string& run_name) {
    std::string keys;
    for (const std::string_view word : split(run_name, ',')) keys += fmt::format("{},", split(word, '=')[0]);
    return keys;
}

}  // namespace

RunState state_of_run(const fs::path& folder) {
    const FileRecord record = read_file_record(folder);
    std::error_code error;
    if (record.contains(failure_name) && fs::exists(folder / failure_name, error))
        return {.failure = std::string(trim(read_bytes(folder / failure_name)))};
    if (!record.contains(summary_name) || !fs::is_regular_file(folder / summary_name, error)) return {};
    // A file may have been removed since, or cut short by a power cut.
    for (const auto& [name, stamp] : record) {
        const std::uintmax_t size = fs::file_size(folder / name, error);
        if (stamp != unfinished_stamp && name != saved_case_name &&
            (error || size < std::strtoull(stamp.c_str(), nullptr, 10)))
            return {};
    }
    return {.is_done = true};
}

void note_failure(const fs::path& folder, const std::string& message) {
    try {
        OutputFolder(folder).write(failure_name, message + "\n");
    } catch (const std::runtime_error&) {
        return;
    }
}

SweepFolder::SweepFolder(fs::path path, bool leads) : path_(std::move(path)) {
    if (!leads) return;
    results_ = std::make_unique<OutputFolder>(path_);
    fs::remove_all(work_folder());
    fs::create_directories(work_folder() / "claims");
    fs::create_directories(inputs_folder());
}

SweepFolder::~SweepFolder() {
    std::error_code ignored;
    if (results_) fs::remove_all(work_folder(), ignored);
}

std::set<fs::path> SweepFolder::run_folders(const Sweep& sweep) const {
    std::error_code ignored;
    std::set<fs::path> folders(fs::directory_iterator(path_ / "runs", ignored), {});
    folders.insert(start_folder());
    // A link may lead to a run of another sweep.
    std::erase_if(folders, [&](const fs::path& folder) {
        return fs::is_symlink(folder, ignored) || !has_own(folder, identity_name);
    });
    for (const Sweep::Run& run : sweep.runs()) {
        if (fs::exists(folder_of(run), ignored)) folders.insert(folder_of(run));
    }
    if (sweep.branch_at() && fs::exists(start_folder(), ignored)) folders.insert(start_folder());
    return folders;
}

void SweepFolder::refuse_other_runs(const Sweep& sweep, const SweepInputs& inputs) const {
    const auto refuse = [](const fs::path& folder) {
        throw InputError({folder.string()},
                         "these results are of other settings or other input files, which its {} lists. "
                         "Choose another folder with --out, or run all again with --overwrite.",
                         identity_name);
    };
    IdentityCheck check(sweep);
    std::set<fs::path> unlisted = run_folders(sweep);
    std::erase_if(unlisted, [](const fs::path& folder) { return !holds_results(folder); });
    if (const std::optional<CaseFile> start = sweep.start_case();
        unlisted.erase(start_folder()) > 0 && start &&
        !check.is_same(start_folder(), *start, inputs.start().value()))
        refuse(start_folder());
    for (const Sweep::Run& run : sweep.runs()) {
        if (unlisted.erase(folder_of(run)) > 0 &&
            !check.is_same(folder_of(run), sweep.case_of(run), inputs.like(run)))
            refuse(folder_of(run));
    }
    const Sweep::Run& first = sweep.runs()[0];
    for (const fs::path& folder : unlisted) {
        if (keys_in(folder.filename()) == keys_in(first.name) &&
            !check.is_same_but_for_values(folder, inputs.like(first)))
            refuse(folder);
    }
}

void SweepFolder::open(const Sweep& sweep, const SweepInputs& inputs, ResultNames run_names, bool overwrite) {
    if (!overwrite) {
        if (read_bytes(path_ / saved_case_name).find("\n[sweep") == std::string::npos &&
            !results_->owns(table_name))
            results_->refuse_results();
        refuse_other_runs(sweep, inputs);
    }
    std::error_code ignored;
    if (fs::exists(path_ / "runs", ignored) && !fs::is_directory(path_ / "runs", ignored))
        throw InputError({(path_ / "runs").string()},
                         "the sweep needs a folder of this name. Move the file away, or choose another "
                         "folder with --out.");
    const CaseFile whole = inputs.whole_case();
    std::set<fs::path> to_run = {start_folder()};
    for (const Sweep::Run& run : sweep.runs()) to_run.insert(folder_of(run));
    run_names.files.insert({identity_name, failure_name});
    const std::set<fs::path> folders = run_folders(sweep);
    for (const fs::path& folder : folders) {
        const bool runs = to_run.contains(folder) && (overwrite || !state_of_run(folder).is_done);
        if (runs || overwrite)
            OutputFolder(folder).refuse_clashes(runs ? run_names : ResultNames{.files = {}}, whole.file,
                                                whole.inputs->files.value());
    }
    ResultNames names;
    names.add_if(true, "sweep.csv sweep.png sweep_traces.png report.html");
    results_->start(std::move(names), whole);
    for (const fs::path& folder : overwrite ? folders : std::set<fs::path>()) {
        OutputFolder(folder).clear();
        rmdir(folder.c_str());
    }
    fs::create_directory(path_ / "runs");
}

std::optional<fs::path> SweepFolder::find_done_run(const Sweep& sweep) const {
    for (const Sweep::Run& run : sweep.runs()) {
        if (has_own(folder_of(run), summary_name) && has_own(folder_of(run), saved_case_name))
            return folder_of(run);
    }
    return std::nullopt;
}

bool SweepFolder::claim(const Sweep::Run& run) const {
    // Making a folder is atomic on every file system.
    return fs::create_directory(work_folder() / "claims" / run.name);
}

RunOptions SweepFolder::options_for(const fs::path& folder, const Sweep& sweep,
                                    const CaseFile& source) const {
    RunOptions options{.folder = folder, .overwrite = true, .own_names = {identity_name}};
    options.on_start = [&sweep, source](OutputFolder& own, const Provenance& inputs) {
        own.write(identity_name, format_identity(sweep, source, inputs));
    };
    if (folder != start_folder() && sweep.branch_at()) options.resume = start_folder();
    if (sweep.origin()) options.resume = sweep.origin()->folder;
    if (has_own(folder, checkpoint_name)) options.resume = folder;
    return options;
}

}  // namespace tecido
