#pragma once

#include "device/kernels/arrays.hpp"
#include "physics/eikonal/conduction.hpp"

namespace tecido {

struct VoltageKernels : KernelModule {
    VoltageKernels() : KernelModule({"device/kernels/arrays.hpp", "physics/eikonal/kernels/voltages.hpp"}) {}
    TECIDO_DECLARE_KERNEL(lay_beat, VoltageArguments, lay_beat);
    TECIDO_DECLARE_KERNEL(gather, GatherArguments, gather);
    TECIDO_DECLARE_SUMMING_KERNEL(weigh, WeighArguments, Weigh);
};

/// V and the ECG at any time, from the activations and each node's action potential.
class EikonalVoltages {
public:
    /// The plan, which has cells, must outlive it.
    EikonalVoltages(Share share, VoltageKernels kernels, const WavePlan& plan,
                    std::span<const Slab<float>> ecg_weights);

    [[nodiscard]] const VoltageKernels& kernels() const { return kernels_; }
    /// Queues V, which is there until the next call. With a width, it is the mean over each node's tissue.
    const ScalarArray& at(const PacedBeats& paced, double time_ms, double width_mm = 0) const;
    /// At one node. `arrivals_ms` has its time in each activation.
    [[nodiscard]] double at(const PacedBeats& paced, double time_ms, Slot slot,
                            std::span<const float> arrivals_ms) const;
    /// For each time, all channels.
    [[nodiscard]] std::vector<double> ecg_mV(const PacedBeats& paced, std::span<const double> times_ms) const;

private:
    /// Those that may still be felt.
    [[nodiscard]] static std::span<const PacedBeats::Beat> recent_beats(const PacedBeats& paced,
                                                                        double time_ms);
    [[nodiscard]] kernel::NodeBeat beat_at(Slot slot) const;

    Share share_;
    VoltageKernels kernels_;
    const WavePlan& plan_;
    const CellWaves& cells_;
    DeviceArray<kernel::BeatShape> shapes_;
    DeviceArray<kernel::NodeBeat> nodes_;
    ScalarArray voltages_mV_;
    std::vector<ScalarArray> weights_;
};

}  // namespace tecido
