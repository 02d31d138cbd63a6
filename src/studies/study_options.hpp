#pragma once

#include "device/device.hpp"
#include "parallel/team.hpp"
#include "studies/study_progress.hpp"
#include "studies/sweep/batch.hpp"

namespace tecido {

/// What a study needs of the program.
struct StudyOptions {
    std::filesystem::path folder;
    bool overwrite = false;
    Device& device;
    int threads = 1;
    Team& team;  ///< whose members share the work
    /// Takes lines for the terminal, from any thread.
    std::function<void(const std::string&)> say;

    /// Collective. Leaves a result for each key in the progress. The missing ones are shared among the ranks,
    /// and among so many threads of each, which have devices of their own.
    void share_work(StudyProgress& progress, const std::vector<std::string>& keys, int most_at_once,
                    const std::function<nlohmann::json(std::size_t number, Device& own)>& work) const;
};

}  // namespace tecido
