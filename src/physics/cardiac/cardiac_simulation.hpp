#pragma once

#include "physics/cardiac/prepared_tissue.hpp"
#include "physics/cardiac/tissue/cardiac_tissue.hpp"

namespace tecido {

class CardiacSimulation final : public FieldSimulation {
public:
    CardiacSimulation(const PreparedTissue& prepared, Run& run);

    [[nodiscard]] const CardiacTissue& tissue() const { return tissue_; }
    [[nodiscard]] const TissueKernels& kernels() const { return kernels_.tissue; }
    [[nodiscard]] const CardiacKernels& all_kernels() const { return kernels_; }
    /// See CardiacTissue.
    void restart(const StateSource& saved, std::vector<StimulusSites> stimuli) {
        tissue_.restart(kernels_, saved, std::move(stimuli));
    }
    /// In the user's words.
    [[nodiscard]] std::optional<RunFailure> explain(const std::optional<Failure>& failure) const;

    [[nodiscard]] double time_ms() const override { return tissue_.time_ms(); }
    [[nodiscard]] std::int64_t steps() const override { return tissue_.steps(); }
    void step(double /*until_ms*/) override { tissue_.step(); }
    std::optional<RunFailure> check() override { return explain(tissue_.check()); }
    void summarise(Summary& summary) const override;

    [[nodiscard]] const Share& share() const override { return tissue_.share(); }
    [[nodiscard]] const Kernel<kernel::GatherArguments>& gather_kernel() const override {
        return kernels().gather;
    }
    [[nodiscard]] std::optional<double> step_ms() const override { return tissue_.plan().step_ms; }
    [[nodiscard]] double last_ms() const override { return last_ms_; }
    [[nodiscard]] Schedule::Times times_every(std::optional<double> interval_ms) const override {
        return {interval_ms, step_ms()};
    }
    void save(StateSink& sink) const override;

    [[nodiscard]] ScalarArray field(const std::string& map) const override;
    [[nodiscard]] bool is_bath(Slot slot) const override { return tissue_.plan().is_bath(slot); }
    [[nodiscard]] std::vector<SlotField> gather_frame() const override;
    [[nodiscard]] std::vector<SlotField> gather_derived_maps() const override;

    [[nodiscard]] std::vector<std::string> state_names() const override;
    [[nodiscard]] std::vector<double> read_state(const std::string& name) const override;
    void write_state(const std::string& name, std::span<const double> values) override;

private:
    // Collective. They are of the user's nodes, and only the leader's are sure to be whole.
    [[nodiscard]] std::int64_t count_bath_nodes() const;
    [[nodiscard]] BeatMaps::Totals total_activation() const;
    void summarise_beats(Summary& summary, std::int64_t nodes_with_cells) const;

    const PreparedTissue& prepared_;
    double last_ms_;
    CardiacKernels kernels_;
    CardiacTissue tissue_;
    std::int64_t first_step_;
};

/// The names of its maps.
inline constexpr const char* activation_map = "activation_ms";
inline constexpr const char* apd90_map = "apd90_ms";
inline constexpr const char* voltage_map = "V_mV";
inline constexpr const char* potential_map = "phi_e_mV";

}  // namespace tecido
