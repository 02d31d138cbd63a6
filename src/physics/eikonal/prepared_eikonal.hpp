#pragma once

#include "physics/eikonal/wave_plan.hpp"

namespace tecido {

extern const Physics eikonal_physics;
extern const Physics reaction_eikonal_physics;

/// Refuses, before they are made, nodes that are too many for eikonal waves.
void require_memory_for_waves(const EikonalCase& source, const Device& device);

class PreparedEikonal final : public PreparedCase {
public:
    PreparedEikonal(EikonalCase source, const Part& part);

    [[nodiscard]] const Case& source() const override { return case_; }
    [[nodiscard]] std::string describe() const override;
    [[nodiscard]] std::string kernel_source(const Device& device) const override;
    [[nodiscard]] std::unique_ptr<Simulation> simulate(Run& run) const override;
    [[nodiscard]] Observers observers() const override;

    [[nodiscard]] const EikonalCase& settings() const { return case_; }
    [[nodiscard]] const WavePlan& plan() const { return *plan_; }
    /// For each of the ECG's channels, what multiplies each slot's V.
    [[nodiscard]] const std::vector<Slab<float>>& ecg_weights() const { return ecg_weights_; }
    [[nodiscard]] int members() const { return members_; }
    [[nodiscard]] double device_bytes() const { return device_bytes_; }

private:
    void plan_ecg();
    void list_own_maps();

    EikonalCase case_;
    std::unique_ptr<WavePlan> plan_;
    std::vector<Slab<float>> ecg_weights_;
    std::vector<Slot> scanned_slots_;
    int members_ = 1;
    double device_bytes_ = 0;
};

}  // namespace tecido
