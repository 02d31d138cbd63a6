#pragma once

#include "physics/eikonal/eikonal_voltages.hpp"
#include "physics/eikonal/prepared_eikonal.hpp"

namespace tecido {

/// Its first step solves for all the waves. The others only move the time at which it shows V.
class EikonalSimulation final : public FieldSimulation {
public:
    struct SetResult {
        BeatMaps::Totals totals;
        std::vector<double> probes_ms;
        std::vector<float> times_ms;  ///< by slot, if maps are written
    };

    EikonalSimulation(const PreparedEikonal& prepared, Run& run);

    /// None before the first step.
    [[nodiscard]] const PacedBeats& beats() const { return beats_; }
    [[nodiscard]] const EikonalVoltages& voltages() const { return voltages_.value(); }
    [[nodiscard]] const std::vector<SetResult>& sets() const { return sets_; }
    /// Of up to the case's `members`.
    std::vector<Activation> conduct(std::span<const WaveStart> waves) { return conductor_.conduct(waves); }
    /// To a percentage of repolarisation. It is NaN if that is after the end.
    [[nodiscard]] double duration_ms(Slot slot, double activation_ms, int level) const;

    [[nodiscard]] double time_ms() const override { return time_ms_; }
    [[nodiscard]] std::int64_t steps() const override { return steps_; }
    void step(double until_ms) override;
    std::optional<RunFailure> check() override;
    void summarise(Summary& summary) const override;

    [[nodiscard]] const Share& share() const override { return share_; }
    [[nodiscard]] const Kernel<kernel::GatherArguments>& gather_kernel() const override {
        return voltages().kernels().gather;
    }
    [[nodiscard]] std::optional<double> step_ms() const override { return std::nullopt; }
    [[nodiscard]] double last_ms() const override { return case_.end_ms; }
    [[nodiscard]] Schedule::Times times_every(std::optional<double> interval_ms) const override {
        return {interval_ms};
    }
    [[nodiscard]] ScalarArray field(const std::string& map) const override;
    [[nodiscard]] std::vector<SlotField> gather_derived_maps() const override;

    // It has no states.
    void save(StateSink& /*sink*/) const override {}
    [[nodiscard]] std::vector<std::string> state_names() const override { return {}; }
    [[nodiscard]] std::vector<double> read_state(const std::string& /*name*/) const override { return {}; }
    void write_state(const std::string& /*name*/, std::span<const double> /*values*/) override {}

private:
    void solve_sets();
    /// By slot, and NaN where there is none.
    [[nodiscard]] const std::vector<double>& activation_ms(const MappedBeat& beat) const;

    const PreparedEikonal& prepared_;
    const EikonalCase& case_;
    Share share_;
    WaveConductor conductor_;
    std::optional<EikonalVoltages> voltages_;
    PacedBeats beats_;
    std::vector<SetResult> sets_;
    std::map<int, std::vector<double>> durations_ms_;        ///< by level, of each of the cells' beats
    mutable std::map<int, std::vector<double>> records_ms_;  ///< by kernel::BeatRecord
    double time_ms_ = 0;
    std::int64_t steps_ = 0;
};

}  // namespace tecido
