#pragma once

#include "physics/species/species_kernels.hpp"

namespace tecido {

/// The species on a device, in `species_copies` copies, of which the first starts with the initial values.
class SpeciesState {
public:
    /// The plan must outlive it.
    SpeciesState(Device& device, const SpeciesPlan& plan, const Geometry& geometry, SpeciesKernels kernels,
                 std::span<const Slot> probes);

    [[nodiscard]] const SpeciesPlan& plan() const { return plan_; }

    /// One copy becomes another, plus `keep` times the way from that to `start`, plus its rate times a
    /// weight.
    struct Stage {
        int from = 0;
        int to = 1;
        double time_ms = 0;
        double weight_ms = 0;
        std::int64_t count = 0;  ///< of the stages before it
        int step_of_burst = 0;
        std::optional<int> start;
        double keep = 0;
        double least_error = 0;  ///< see SpeciesArguments
    };
    void queue(const Stage& stage);

    /// Sets one of the kernel::SpeciesNumber.
    void set_number(int index, double value);

    /// Where a code of the record points.
    struct Culprit {
        Slot slot = 0;
        int species = 0;
    };
    /// What the kernels noted.
    struct Record {
        std::optional<kernel::Trouble> trouble;
        int step_of_burst = 0;
        Culprit troubled;
        double error = 0;  ///< the greatest, if it was worth recording
        Culprit least_accurate;
        std::vector<double> peaks;  ///< by species; 0 if there is no new one
    };
    /// Waits for the queued stages, and clears the record.
    Record take_record();

    /// Whether the model itself takes a species below 0 at a node, as opposed to a step that is too long.
    [[nodiscard]] bool reacts_below_zero(int copy, const Culprit& where, double time_ms) const;
    /// Ends the watch for a species' sign.
    void allow_negative(int species) { set_number(kernel::number_lowest + species, -HUGE_VAL); }

    [[nodiscard]] std::vector<double> means(int copy) const;
    /// For each probe, each species.
    [[nodiscard]] std::vector<double> at_probes(int copy) const;
    /// By slot.
    [[nodiscard]] std::vector<double> read(int copy, int species) const;

private:
    void fill_row(ScalarArray& rows, std::size_t row, const Patchwork& source, double factor,
                  const Geometry& geometry) const;

    Device& device_;
    const SpeciesPlan& plan_;
    SpeciesKernels kernels_;
    double nodes_;
    Slot slots_;
    std::size_t stride_;
    std::vector<ScalarArray> copies_;
    ScalarArray fields_;
    ScalarArray uniforms_;
    ScalarArray volumes_;
    DeviceOperator weights_;
    Buffer masks_;
    Buffer record_;
    ScalarArray totals_;
    Buffer probe_offsets_;
    ScalarArray probe_values_;
    kernel::SpeciesArguments arguments_ = {};
    Launch launch_;
};

}  // namespace tecido
