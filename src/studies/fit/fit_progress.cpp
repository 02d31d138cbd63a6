#include "studies/fit/fit_progress.hpp"

#include "base/checksum.hpp"
#include "base/files.hpp"

namespace tecido {

FitProgress::FitProgress(const std::filesystem::path& folder, std::string identity, bool starts_anew)
    : stored_(nlohmann::json::parse(read_bytes(folder / file_name), nullptr, false)) {
    is_resumed_ =
        !starts_anew && stored_.is_object() && stored_["format"] == format && stored_["identity"] == identity;
    if (!is_resumed_)
        stored_ = {{"format", format},
                   {"identity", std::move(identity)},
                   {"members", nlohmann::json::object()},
                   {"beats", nlohmann::json::object()}};
}

void FitProgress::keep_in(OutputFolder& folder) {
    folder_ = &folder;
    save();
}

void FitProgress::save() const {
    if (folder_ != nullptr) folder_->write(file_name, stored_.dump() + "\n");
}

std::optional<Guess> FitProgress::member(int number) const {
    const std::scoped_lock lock(mutex_);
    const nlohmann::json& members = stored_.at("members");
    const auto found = members.find(std::to_string(number));
    return found == members.end() ? std::nullopt : std::optional(found->get<Guess>());
}

void FitProgress::add_member(int number, const Guess& guess) {
    const std::scoped_lock lock(mutex_);
    stored_["members"][std::to_string(number)] = guess;
    save();
}

std::optional<Prediction> FitProgress::beat(const std::string& settings) const {
    const std::scoped_lock lock(mutex_);
    const auto found = stored_.at("beats").find(std::to_string(checksum_of(settings)));
    if (found == stored_.at("beats").end()) return std::nullopt;
    const std::vector<double> ecg_mV = found->at("ecg_mV");
    const std::vector<double> points_ms = found->at("points_ms");
    const Eigen::Index leads = found->at("leads");
    return Prediction{Eigen::Map<const Eigen::MatrixXd>(
                          ecg_mV.data(), std::ssize(ecg_mV) / std::max<Eigen::Index>(1, leads), leads),
                      Eigen::Map<const Eigen::VectorXd>(points_ms.data(), std::ssize(points_ms))};
}

void FitProgress::add_beat(const std::string& settings, const Prediction& truth) {
    const std::scoped_lock lock(mutex_);
    stored_["beats"][std::to_string(checksum_of(settings))] = {
        {"leads", truth.ecg_mV.cols()},
        {"ecg_mV", std::vector(truth.ecg_mV.data(), truth.ecg_mV.data() + truth.ecg_mV.size())},
        {"points_ms", std::vector(truth.points_ms.begin(), truth.points_ms.end())}};
    save();
}

}  // namespace tecido
