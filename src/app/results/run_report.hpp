#pragma once

#include "app/case/case.hpp"
#include "app/prepare/domain.hpp"
#include "app/results/report.hpp"
#include "app/results/run_options.hpp"
#include "physics/film.hpp"

namespace tecido {

/// One part's side of the report of a run. If none is wanted, or the run has no folder, it does nothing.
class RunReport {
public:
    /// A film has a frame at the start, and one after each of so many equal spans.
    static constexpr int film_spans = 100;

    RunReport(const RunOptions& options, bool is_wanted, ReportNotes notes, Team& team = Part::alone());
    ~RunReport();
    RunReport(const RunReport&) = delete;
    RunReport& operator=(const RunReport&) = delete;

    [[nodiscard]] bool is_wanted() const { return folder_.has_value(); }

    /// Collective. Chooses the nodes to show, and makes room on the device for the frames of some fields.
    /// `is_bath` is by own slot, or empty; the first field has no values there.
    void start_film(const Domain& domain, const Share& share, const Kernel& gather,
                    std::vector<std::string> fields, std::vector<std::uint8_t> is_bath = {});
    /// Null unless one was started.
    [[nodiscard]] Film* film() { return film_ ? &*film_ : nullptr; }
    /// Collective. Adds the film, and the final maps that the leader has gathered.
    void finish_film(std::span<const SlotField> maps);

    /// For the leader of a run without time.
    void show_maps(const FieldOutput& output, std::span<const SlotField> maps);

    /// Collective. If `check` throws a RunError, which it must do in all parts or in none, the report is
    /// written with that at its top before the error goes on.
    void write_if_stopped(const std::function<void()>& check);
    /// Once the summary is there. Only the leader writes.
    void write() const;

private:
    std::optional<std::filesystem::path> folder_;
    ReportNotes notes_;
    Team& team_;
    std::vector<std::string> filmed_;
    std::vector<int> bath_nodes_;  ///< among those shown
    std::optional<Film> film_;
    std::unique_ptr<PackedScene> scene_;
};

/// With the case's name and probes, and the units of some variables.
ReportNotes notes_for(const SpatialCase& settings, std::span<const std::string> variables = {},
                      std::span<const Unit> units = {});
ReportNotes notes_for(const std::string& title, std::span<const std::string> variables,
                      std::span<const Unit> units);

}  // namespace tecido
