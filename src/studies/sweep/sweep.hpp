#pragma once

#include "case/provenance.hpp"
#include "run/physics.hpp"
#include "studies/sweep/sweep_axis.hpp"

namespace tecido {

/// A case with a `[sweep]`, as the list of its runs.
class Sweep {
public:
    struct Run {
        std::string name;                  ///< of its folder; it follows from its values alone
        std::vector<std::size_t> indices;  ///< of its value on each axis
    };

    Sweep(CaseFile file, PhysicsFinder physics_of);

    [[nodiscard]] const CaseFile& source() const { return source_; }
    [[nodiscard]] const std::vector<SweepAxis>& axes() const { return axes_; }
    [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
    [[nodiscard]] bool is_grid() const { return is_grid_; }
    /// Keys of `summary.json`; without them, the first few that vary are drawn.
    [[nodiscard]] const std::vector<Named>& plotted() const { return plotted_; }
    /// Each is TABLE.COLUMN.
    [[nodiscard]] const std::vector<Named>& traces() const { return traces_; }

    [[nodiscard]] const std::optional<Setting>& branch_at() const { return branch_; }
    /// Another run, from whose checkpoint all go on.
    struct Origin {
        std::filesystem::path folder;
        std::string checksum;
    };
    [[nodiscard]] const std::optional<Origin>& origin() const { return origin_; }

    /// Gives the settings a run's values.
    void assign(const Run& run, Setting& settings) const;
    [[nodiscard]] CaseFile case_of(const Run& run) const;
    [[nodiscard]] ReadCase read(const CaseFile& file) const { return physics_of_(file).read(file); }
    /// Reads one of its cases, for what that follows from.
    [[nodiscard]] Provenance read_inputs(const CaseFile& file) const { return *read(file).inputs; }
    /// The case as written, up to the checkpoint from which all runs go on, if there is one.
    [[nodiscard]] std::optional<CaseFile> start_case() const;

private:
    void list_runs(const Place& place);

    CaseFile source_;
    PhysicsFinder physics_of_;
    std::vector<SweepAxis> axes_;
    std::vector<Run> runs_;
    bool is_grid_ = true;
    std::optional<Setting> branch_;
    std::optional<Origin> origin_;
    std::vector<Named> plotted_;
    std::vector<Named> traces_;
};

}  // namespace tecido
