#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace tecido {

class OutputFolder;
class PackedScene;

inline constexpr const char* report_name = "report.html";
/// A film has a frame at the start, and one after each of so many equal spans.
inline constexpr int film_spans = 100;

/// What a report shows that the files of its folder do not say.
struct ReportNotes {
    std::string title;
    std::string why_stopped;            ///< empty for a run that finished
    std::vector<std::string> warnings;  ///< of a run that has no summary
    /// By field or traced variable, where its name does not end in its unit.
    std::map<std::string, std::string> units;
    std::vector<std::string> probes;  ///< the names that start the columns of `probes.csv`
    std::string time_unit = "ms";     ///< in which times are shown
    double time_unit_ms = 1;
    nlohmann::ordered_json insets = nlohmann::ordered_json::object();  ///< more scenes, by their titles
};

/// Writes `report.html` from a folder's own case, tables and pictures. `summary` is the text of
/// `summary.json`, or empty.
void write_report(OutputFolder& folder, const ReportNotes& notes, const std::string& summary,
                  std::string_view scene = {});

}  // namespace tecido
