#pragma once

#include <mutex>

#include "run/storage/output_folder.hpp"
#include "studies/fit/guess.hpp"
#include "studies/fit/targets.hpp"

namespace tecido {

/// The costly results of a fit so far, in a file of its folder. A fit that goes on takes the same path again,
/// and finds them here.
class FitProgress {
public:
    static constexpr const char* file_name = "progress.json";
    static constexpr int format = 1;

    /// Takes up the folder's file if that is of this `identity`.
    FitProgress(const std::filesystem::path& folder, std::string identity, bool starts_anew);

    [[nodiscard]] bool is_resumed() const { return is_resumed_; }
    /// From now on, the file is kept up to date. The folder must outlive it.
    void keep_in(OutputFolder& folder);

    // Several threads may call these at once.
    [[nodiscard]] std::optional<Guess> member(int number) const;
    void add_member(int number, const Guess& guess);
    /// Of a beat of the case itself.
    [[nodiscard]] std::optional<Prediction> beat(const std::string& settings) const;
    void add_beat(const std::string& settings, const Prediction& truth);

private:
    void save() const;

    nlohmann::json stored_;
    bool is_resumed_ = false;
    OutputFolder* folder_ = nullptr;
    mutable std::mutex mutex_;
};

}  // namespace tecido
