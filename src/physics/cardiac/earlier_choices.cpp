#include "base/files.hpp"
#include "physics/cardiac/cardiac_case.hpp"
#include "run/storage/checkpoint.hpp"
#include "run/storage/output_folder.hpp"

namespace tecido {

// Results that name no resolution are of the plain scheme.
EarlierChoices earlier_choices(const CardiacCase& source) {
    EarlierChoices choices;
    std::error_code ignored;
    if (source.resumed_folder) {
        if (!std::filesystem::exists(*source.resumed_folder / checkpoint_name, ignored)) return choices;
        const CheckpointReader file(*source.resumed_folder / checkpoint_name, false);
        const std::vector<double> saved = file.find(subdivision_name).numbers();
        choices.factor = saved.size() == 1 && saved[0] > 1 && saved[0] < 1e6 ? static_cast<int>(saved[0]) : 1;
        if (const SavedArray time_ms = file.find("time_ms"); time_ms.size() == 1)
            choices.time_ms = time_ms[0];
        choices.resolution = file.find(resolution_name).text();
        if (const SavedArray beats = file.find(beat_settings_name);
            beats.size() > 0 && std::isfinite(beats[0]))
            choices.threshold = fmt::format("{} mV", beats[0]);
    } else if (source.sibling_folder) {
        const std::filesystem::path file = *source.sibling_folder / saved_case_name;
        Setting settings = parse_settings(read_bytes(file), file);
        choices.resolution = settings.members["method"].members["resolution"].text;
        const std::string& threshold = settings.members["output"].members["activation_threshold"].text;
        if (!threshold.empty()) choices.threshold = threshold;
    }
    if (choices.resolution == "") choices.resolution = "grid";
    return choices;
}

}  // namespace tecido
