#include "studies/study_progress.hpp"

#include "base/checksum.hpp"
#include "base/files.hpp"
#include "base/version.hpp"
#include "case/provenance.hpp"

namespace tecido {

StudyProgress::StudyProgress(const std::filesystem::path& folder, const CaseFile& source, bool starts_anew)
    : stored_(nlohmann::json::parse(read_bytes(folder / file_name), nullptr, false)) {
    // These only present what has been computed.
    Setting settings = source.settings;
    for (const char* key : {"view", "colours", "isochrones", "pictures", "report"})
        settings.members["output"].members.erase(key);
    settings.members["trial"].members.erase("thresholds");
    std::string inputs = std::string(version()) + format_settings(settings);
    for (const InputRecord& input : source.inputs->files.value())
        inputs += fmt::format(" {}", input.checksum);
    const std::uint32_t identity = checksum_of(inputs);
    is_resumed_ = !starts_anew && stored_.is_object() && stored_["identity"] == identity &&
                  stored_["results"].is_object();
    if (!is_resumed_) stored_ = {{"identity", identity}, {"results", nlohmann::json::object()}};
}

void StudyProgress::start(OutputFolder& folder, ResultNames names, const CaseFile& source) {
    names.files.insert(file_name);
    folder.start(std::move(names), source, [](const std::string& name) { return name == file_name; });
    folder_ = &folder;
    save();
}

void StudyProgress::save() const {
    if (folder_ != nullptr) folder_->write(file_name, stored_.dump() + "\n");
}

std::optional<nlohmann::json> StudyProgress::find(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    const nlohmann::json& results = stored_.at("results");
    if (!results.contains(key)) return std::nullopt;
    return std::make_optional(results.at(key));
}

void StudyProgress::add(const std::string& key, nlohmann::json result) {
    const std::scoped_lock lock(mutex_);
    stored_["results"][key] = std::move(result);
    save();
}

}  // namespace tecido
