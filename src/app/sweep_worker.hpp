#pragma once

#include "app/placement.hpp"
#include "studies/sweep/batch.hpp"
#include "studies/sweep/sweep_folder.hpp"

namespace tecido {

/// One process's part in one sweep.
class SweepWorker {
public:
    /// Takes lines for the terminal, from any thread.
    using Say = std::function<void(const std::string&)>;

    /// All that it is given must outlive it. If it `is_only`, no other process takes runs.
    SweepWorker(const Sweep& sweep, SweepFolder& folder, CommandOptions options, const Seat& seat,
                bool is_only, Say say = {});

    /// The leader reads every input, checks all that it can, and opens the folder.
    RunSize prepare();
    void run_start();
    /// Takes runs until none is left. One that fails does not stop the others.
    void work(const RunSize& size, bool keeps_table);
    /// Once all workers have ended by themselves.
    void note_lost_runs() const;
    /// Writes the table, its pictures and the report. Gives the number of runs without a result.
    std::size_t finish(double total_s);

private:
    void run(CaseFile source, const std::filesystem::path& folder, const Batch& batch) const;
    void take_run(std::size_t number, const Batch& batch) const;

    const Sweep& sweep_;
    SweepFolder& folder_;
    CommandOptions options_;
    const Seat& seat_;
    bool is_only_;
    Say say_;
    std::optional<std::filesystem::path> sibling_folder_;
    std::shared_ptr<void> kept_anatomy_;
};

}  // namespace tecido
