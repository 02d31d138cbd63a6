#include "app/results/report.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "app/results/output_folder.hpp"
#include "base/version.hpp"
#include "io/report/packed_scene.hpp"
#include "io/report/packed_table.hpp"
#include "io/report/report_page.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// Pictures beyond this are only named.
constexpr std::size_t most_picture_bytes = 2'000'000;

/// Empty if there is no such file.
std::string bytes_of(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(bytes).str();
}

}  // namespace

void write_report(const fs::path& folder, const ReportNotes& notes, const PackedScene* scene) {
    const std::string summary = bytes_of(folder / "summary.json");
    PageData data = {{"title", notes.title},
                     {"version", version()},
                     {"why_stopped", notes.why_stopped},
                     {"warnings", notes.warnings},
                     {"units", notes.units},
                     {"probes", notes.probes},
                     {"time_unit", notes.time_unit},
                     {"time_unit_ms", notes.time_unit_ms},
                     {"summary", summary.empty() ? PageData::object() : PageData::parse(summary)},
                     {"case", bytes_of(folder / "case.toml")},
                     {"tables", PageData::array()},
                     {"pictures", PageData::array()}};
    std::size_t picture_bytes = 0;
    for (const fs::path& result : find_results(folder)) {
        if (result.extension() == ".csv") data["tables"].push_back(pack_table(result));
        if (result.extension() != ".png") continue;
        PageData picture = {{"file", result.filename().string()}};
        const std::string png = bytes_of(result);
        picture_bytes += png.size();
        if (picture_bytes <= most_picture_bytes) picture["png"] = to_base64(png);
        data["pictures"].push_back(std::move(picture));
    }
    if (scene != nullptr) data["scene"] = scene->data();
    write_report_page(folder / report_name, data);
}

}  // namespace tecido
