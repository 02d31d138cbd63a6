#include "app/output_folder.hpp"

#include <unistd.h>

#include <vector>

#include "base/files.hpp"
#include "base/version.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

std::vector<fs::path> find_results(const fs::path& folder) {
    std::vector<fs::path> found;
    std::error_code ignored;
    for (
        const char* name :
        {"summary.json",     "case.toml",       "probes.csv",        "probes.png",     "maps.vti",
         "activation.png",   "apd90.png",       "voltage.png",       "frames.pvd",     "beats.csv",
         "restitution.csv",  "restitution.png", "population.csv",    "population.png", "maps.vtu",
         "activation.dat",   "apd90.dat",       "voltage.dat",       "vm.igb",         "result_mesh.pts",
         "result_mesh.elem", "result_mesh.lon", "myocyte_faces.csv", "myocytes.png",   "ecg.csv",
         "ecg.png",          "phi_e.png",       "phie.dat",          "phie.igb",       "means.csv",
         "means.png",        "potential.png",   "gradient.png",      "lead_field.png", "frames.vtkhdf.series",
         "maps.vtkhdf"}) {
        if (fs::exists(fs::symlink_status(folder / name, ignored))) found.push_back(folder / name);
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / "frames", ignored)) {
        if (entry.path().filename().string().starts_with("frame_")) found.push_back(entry.path());
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        const std::string name = entry.path().filename();
        if ((name.starts_with("state_") && name.ends_with(".igb")) ||
            (name.starts_with("species_") && name.ends_with(".png")))
            found.push_back(entry.path());
    }
    return found;
}

}  // namespace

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

void start_output_folder(const fs::path& folder, bool overwrite, const CaseFile& source) {
    check_output_folder(folder, overwrite, source.file);
    std::error_code error;
    fs::create_directories(folder, error);
    if (!error && access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
    if (error)
        throw InputError({"--out"}, "cannot write in {}: {}. Give another folder.", folder.string(),
                         error.message());
    for (const fs::path& result : find_results(folder)) {
        if (!fs::remove(result, error) && error)
            throw RunError("cannot remove {}: {}.", result.string(), error.message());
    }
    rmdir((folder / "frames").c_str());
    write_file_atomically(folder / "case.toml",
                          fmt::format("# The case as tecido {} ran it, with defaults filled in.\n{}",
                                      version(), format_settings(source.settings)));
}

std::vector<std::string> find_pictures(const fs::path& folder) {
    std::vector<std::string> pictures;
    for (const fs::path& result : find_results(folder)) {
        if (result.extension() == ".png") pictures.push_back(result.string());
    }
    return pictures;
}

}  // namespace tecido
