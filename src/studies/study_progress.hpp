#pragma once

#include <mutex>
#include <nlohmann/json.hpp>

#include "run/storage/output_folder.hpp"

namespace tecido {

/// The costly results of a study so far, in a file of its folder. A study that goes on takes the same path
/// again, and finds them here.
class StudyProgress {
public:
    static constexpr const char* file_name = "progress.json";

    /// Takes up the folder's file if that is of the same case, with the same inputs, and of this version.
    StudyProgress(const std::filesystem::path& folder, const CaseFile& source, bool starts_anew);

    [[nodiscard]] bool is_resumed() const { return is_resumed_; }
    /// Starts the folder, in which the file is then kept up to date. The folder must outlive it.
    void start(OutputFolder& folder, ResultNames names, const CaseFile& source);

    // Several threads may call these at once.
    [[nodiscard]] std::optional<nlohmann::json> find(const std::string& key) const;
    void add(const std::string& key, nlohmann::json result);

private:
    void save() const;

    nlohmann::json stored_;
    bool is_resumed_ = false;
    OutputFolder* folder_ = nullptr;
    mutable std::mutex mutex_;
};

}  // namespace tecido
