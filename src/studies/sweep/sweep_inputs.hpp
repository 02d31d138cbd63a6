#pragma once

#include "case/provenance.hpp"
#include "studies/sweep/sweep.hpp"

namespace tecido {

/// What the runs of a sweep read, found with as few readings of the case as will do.
class SweepInputs {
public:
    /// Reads the case with each value, and with each combination of those that name files. Refuses what is
    /// wrong with any. The sweep must outlive it.
    explicit SweepInputs(const Sweep& sweep);

    /// Refuses a run whose values would have had to act before the checkpoint that it branches from.
    void refuse_false_branches() const;

    /// That of a run which was given the same files.
    [[nodiscard]] const Provenance& like(const Sweep::Run& run) const {
        return read_[read_by_files_.at(files_of(run))].second;
    }
    /// Of the case from which all runs branch, if there is one.
    [[nodiscard]] const std::optional<Provenance>& start() const { return start_; }
    /// Each once.
    [[nodiscard]] std::vector<InputRecord> files() const;

    /// About how many times as many nodes as the first run the largest has.
    [[nodiscard]] double growth() const { return growth_; }

    /// The case with its sweep, and with absolute paths.
    [[nodiscard]] CaseFile whole_case() const;

private:
    /// Its indices on the axes that name files.
    [[nodiscard]] std::vector<std::size_t> files_of(const Sweep::Run& run) const;
    /// Gives their sizes.
    std::vector<double> read(std::span<const Sweep::Run* const> runs);

    const Sweep& sweep_;
    std::optional<Provenance> start_;
    std::vector<std::pair<const Sweep::Run*, Provenance>> read_;
    double growth_ = 1;
    std::set<std::size_t> file_axes_;
    std::map<std::vector<std::size_t>, std::size_t> read_by_files_;
};

}  // namespace tecido
