#include "app/results/output_folder.hpp"

#include <unistd.h>

#include <vector>

#include "app/results/checkpoint.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/version.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view result_names =
    "summary.json case.toml checkpoint.tecido probes.csv probes.png maps.vti maps.vtu maps.vtkhdf frames.pvd "
    "frames.vtkhdf.series activation.png apd90.png voltage.png phi_e.png ecg.csv ecg.png beats.csv "
    "restitution.csv restitution.png population.csv population.png activation.dat apd90.dat voltage.dat "
    "phie.dat vm.igb phie.igb result_mesh.pts result_mesh.elem result_mesh.lon myocyte_faces.csv "
    "myocytes.png means.csv means.png potential.png gradient.png lead_field.png report.html "
    "reentry.csv reentry.png singularities.csv frequency.png rotors.png sweep.csv sweep.png sweep_traces.png";

void remove_results_but(const fs::path& folder, const std::function<bool(const fs::path&)>& stays) {
    for (const fs::path& result : find_results(folder)) {
        std::error_code error;
        if (!stays(result) && !fs::remove(result, error) && error)
            throw RunError("cannot remove {}: {}.", result.string(), error.message());
    }
    rmdir((folder / "frames").c_str());
}

void replace_results(const fs::path& folder, const CaseFile& source,
                     const std::function<bool(const fs::path&)>& stays) {
    remove_results_but(folder, stays);
    write_file_atomically(folder / "case.toml",
                          fmt::format("# The case as tecido {} ran it, with defaults filled in.\n{}",
                                      version(), format_settings(source.settings)));
}

}  // namespace

std::vector<fs::path> find_results(const fs::path& folder) {
    std::vector<fs::path> found;
    std::error_code ignored;
    for (const std::string_view name : split(result_names, ' ')) {
        if (fs::exists(fs::symlink_status(folder / name, ignored))) found.push_back(folder / name);
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / "frames", ignored)) {
        if (entry.path().filename().string().starts_with("frame_")) found.push_back(entry.path());
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        const std::string name = entry.path().filename();
        // A killed run may leave the draft of a file.
        const auto is_draft_of = [&](std::string_view result) {
            return name.ends_with(".part") && name.starts_with(fmt::format("{}.", result));
        };
        if (std::ranges::any_of(split(result_names, ' '), is_draft_of) ||
            (name.starts_with("state_") && name.ends_with(".igb")) ||
            (name.starts_with("species_") && name.ends_with(".png")))
            found.push_back(entry.path());
    }
    return found;
}

void check_output_folder(const fs::path& folder, bool overwrite, const fs::path& input) {
    std::error_code ignored;
    if (fs::exists(folder, ignored) && !fs::is_directory(folder, ignored)) {
        throw InputError({"--out"}, "{} is a file. Give a folder.", folder.string());
    }
    if (fs::equivalent(folder / "case.toml", input, ignored) &&
        !fs::exists(folder / "summary.json", ignored)) {
        throw InputError({"--out"}, "the run would save its case over {}. Give another folder.",
                         input.string());
    }
    if (!overwrite && !find_results(folder).empty()) {
        throw InputError({folder.string()},
                         "this folder already holds results. Choose another with --out, or replace them "
                         "with --overwrite.");
    }
}

void remove_results(const fs::path& folder) {
    remove_results_but(folder, [](const fs::path&) { return false; });
}

void start_output_folder(const fs::path& folder, bool overwrite, const CaseFile& source) {
    check_output_folder(folder, overwrite, source.file);
    std::error_code error;
    fs::create_directories(folder, error);
    if (!error && access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
    if (error)
        throw InputError({"--out"}, "cannot write in {}: {}. Give another folder.", folder.string(),
                         error.message());
    replace_results(folder, source, [](const fs::path&) { return false; });
}

void open_output_folder(const RunOptions& options, const RunHistory& history, const CaseFile& source) {
    const fs::path& folder = options.folder.value();
    if (!options.resumes_in_place()) return start_output_folder(folder, options.overwrite, source);
    const fs::path first_stale = folder / frame_name(history.frames_ms.size(), "");
    replace_results(folder, source, [&](const fs::path& result) {
        if (result.parent_path() == first_stale.parent_path()) return result < first_stale;
        return result.filename() == checkpoint_name || result.filename() == "case.toml" ||
               result.extension() == ".igb";
    });
}

std::string frame_name(std::size_t number, std::string_view extension) {
    return fmt::format("frames/frame_{:06}{}", number, extension);
}

void take_over_file(const fs::path& from, const fs::path& to, bool never_changes) {
    std::error_code error;
    if (!fs::exists(from, error) || fs::equivalent(from, to, error)) return;
    if (never_changes && link(from.c_str(), to.c_str()) == 0) return;
    if (!fs::copy_file(from, to, fs::copy_options::overwrite_existing, error))
        throw RunError("cannot write {}: {}.", to.string(), error.message());
}

std::string describe_results(const fs::path& folder) {
    std::vector<std::string> pictures;
    std::string report;
    for (const fs::path& result : find_results(folder)) {
        if (result.extension() == ".png") pictures.push_back(result.string());
        if (result.extension() == ".html") report = fmt::format("report   {}\n", result.string());
    }
    return (pictures.empty() ? "" : fmt::format("pictures {}\n", join(pictures))) + report;
}

}  // namespace tecido
