#pragma once

#include "physics/cells/prepared_cells.hpp"

namespace tecido {

/// What became of one member of a population.
struct MemberResult {
    Biomarkers beat;
    std::optional<double> previous_apd90_ms;
    std::optional<CellFailure> failure;
    std::vector<double> recorded;  ///< at the end
};

/// Paces a cell or a population, a beat at a step. A single cell that stops being finite ends the run; a
/// member of a population is only flagged.
class CellSimulation final : public Simulation {
public:
    CellSimulation(const PreparedCells& prepared, Run& run);

    [[nodiscard]] double time_ms() const override { return batch.time_ms(); }
    [[nodiscard]] std::int64_t steps() const override { return beats_run_; }
    [[nodiscard]] bool is_over() const override { return beats_run_ == prepared_.settings.pacing.beats; }
    void step(double until_ms) override;
    std::optional<RunFailure> check() override;
    [[nodiscard]] std::vector<SlotField> gather_maps() override { return {}; }
    void summarise(Summary& summary) const override;

    /// The APD90s of the members that have one.
    [[nodiscard]] std::vector<double> durations_ms() const;

    CellBatch batch;
    std::vector<Biomarkers> beats;  ///< of a single cell
    std::vector<RestitutionPoint> restitution;
    std::vector<MemberResult> members;

private:
    void measure_members();
    void finish_members();
    void measure_cell();
    void measure_own_beats();
    /// Of a stimulus that excited nothing.
    [[nodiscard]] std::string advice_on_stimulus() const;
    void summarise_members(Summary& summary) const;
    void summarise_cell(Summary& summary) const;

    const PreparedCells& prepared_;
    Device& device_;
    /// Counted from 1: the last that has its whole cycle length, or the last own beat that has repolarised.
    int reported_beat_;
    int beats_run_ = 0;
};

/// By their headings in tables, which are their keys in the summary.
std::vector<std::pair<std::string, std::optional<double>>> list_biomarkers(const Biomarkers& beat,
                                                                           const PreparedCells& prepared);

}  // namespace tecido
