#pragma once

#include "base/random.hpp"
#include "device/array.hpp"
#include "parallel/saved_state.hpp"
#include "parallel/share.hpp"
#include "physics/species/species_kernels.hpp"

namespace tecido {

enum class SignRule {
    watched,  ///< a negative value means that a step was too long
    free,     ///< it starts negative, or its reaction goes on lowering it at 0
    clamped   ///< its sink empties it in a finite time, as a root does, so any step may overshoot
};

/// One part of the species on its device, in `species_copies` copies, of which the first starts with the
/// initial values.
class SpeciesState {
public:
    /// The plan must outlive it. All parts make the same calls.
    SpeciesState(const Part& part, const SpeciesPlan& plan, const Geometry& geometry, SpeciesKernels kernels,
                 std::span<const Slot> probes);

    [[nodiscard]] const SpeciesPlan& plan() const { return plan_; }
    [[nodiscard]] const Share& share() const { return share_; }

    void save(int copy, StateSink& sink) const;
    /// Into the first copy. Held values stay as the case gives them.
    void restore(const StateSource& source);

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

    // The parts of `queue`, for other kernels.
    const kernel::SpeciesArguments& arguments_for(const Stage& stage);
    /// Those of the last arguments' input.
    void limit_slopes() const;
    /// Of a launch that walks along the links.
    [[nodiscard]] int cost() const;
    void exchange(int copy) const { share_.exchange(halos_[copy]); }

    /// Brings the rows after the species' up to date.
    void record_variables(int copy, double time_ms);
    /// One copy, and the rules of sign, from the same problem in any precision.
    void take_from(const SpeciesState& other, int copy);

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

    /// The rule that the model calls for, judged by how a species reacts near 0 at a node.
    [[nodiscard]] SignRule rule_at(int copy, const Culprit& where, double time_ms) const;
    /// A watched species that the model lowers at 0 there.
    [[nodiscard]] std::optional<int> find_sinking(int copy, Slot slot, double time_ms) const;
    [[nodiscard]] double fastest_reaction_per_ms(int copy, Slot slot, double time_ms) const;
    [[nodiscard]] SignRule sign_rule(int species) const { return sign_rules_[species]; }
    void set_sign_rule(int species, SignRule rule);

    // These have the recorded variables too.
    [[nodiscard]] std::vector<double> means(int copy) const;
    /// For each probe, each species.
    [[nodiscard]] std::vector<double> at_probes(int copy) const;
    /// One species by own slot, on the device.
    [[nodiscard]] ScalarArray row(int copy, int species) const {
        return copies_[copy].row(species * stride_, share_.own().size());
    }
    /// By own slot.
    [[nodiscard]] std::vector<double> read(int copy, int species) const;
    /// The reverse. Held slots, and those whose value is NaN, keep their own.
    void write(int copy, int species, std::span<const double> values);

private:
    void fill_row(ScalarArray& rows, std::size_t row, const Patchwork& source, double factor,
                  const Geometry& geometry, const std::map<Slot, double>& exceptions = {}) const;
    [[nodiscard]] std::vector<double> words_at(int copy, Slot slot) const;
    [[nodiscard]] std::vector<HaloRows> coupled_rows(int copy) const;

    Share share_;
    const SpeciesPlan& plan_;
    SpeciesKernels kernels_;
    double volume_;  ///< in the unit of `volumes_`

    std::size_t stride_;
    std::vector<ScalarArray> copies_;
    ScalarArray fields_;
    ScalarArray slopes_;
    ScalarArray uniforms_;
    ScalarArray volumes_;
    std::vector<DeviceOperator> weights_;
    DeviceArray<unsigned short> masks_;
    DeviceArray<kernel::SpeciesRecord> record_;
    ScalarArray totals_;
    std::vector<Slot> probes_;
    DeviceArray<kernel::Offset> probe_offsets_;
    ScalarArray probe_values_;
    kernel::SpeciesArguments arguments_ = {};
    std::vector<std::vector<HaloRows>> halos_;  ///< by copy
    bool is_backwards_ = false;
    std::array<SignRule, kernel::most_species> sign_rules_ = {};
    CounterRandom dither_{1, "species"};
};

}  // namespace tecido
