#pragma once

#include <vector>

#include "device/array.hpp"
#include "parallel/saved_state.hpp"
#include "parallel/share.hpp"
#include "physics/cardiac/plan/beat_plan.hpp"
#include "physics/cardiac/tissue/stimulus.hpp"
#include "physics/cardiac/tissue/tissue_kernels.hpp"

namespace tecido {

/// Measures every beat of every node, on the device as the run goes. It keeps each node's two newest beats,
/// and those that are to be mapped.
///
/// A node that is no longer refractory begins a beat when V rises by a third of the usual amplitude from its
/// trough, or else crosses a given threshold. That ends the beat before. Each fall of V to a share of its
/// rise then ends a *stage*. Crossings are interpolated, so no measure is quantised to steps.
class BeatMaps {
public:
    static double device_bytes(Slot slots, Precision precision, const BeatSettings& settings);

    /// The settings must outlive it. `pulses` are those of all stimuli and electrodes.
    BeatMaps(const Share& share, const TissueKernels& kernels, const BeatSettings& settings,
             std::vector<PulseTrain> pulses);

    /// Takes the resting potentials of some slots at time 0.
    void start(Slot first, std::span<const double> rests_mV);
    /// After that, makes those that are depolarised refractory, in a beat that is neither counted nor
    /// measured.
    void start_in_beats(Slot first, std::span<const double> voltages_mV, std::span<const double> rests_mV);

    void save(StateSink& sink) const;
    void restore(const StateSource& source, const ScalarArray& voltage_mV);

    /// In place of the constructor's.
    void expect(std::vector<PulseTrain> pulses) {
        pulses_ = PulseSchedule(std::move(pulses));
        pulsed_until_ms_ = 0;
    }
    void before_step(std::int64_t step, double step_ms);
    /// To be called after each step, which its kernel has observed through `data`. It has moved V through
    /// `span` steps.
    void after_step(std::int64_t step, double step_ms, int span, const void* before, const void* after);
    /// Observes a change of V that takes no time.
    void observe_jump(const void* before, const void* after, double time_ms);

    [[nodiscard]] const kernel::BeatData& data() const { return data_; }

    /// On the device, by slot. Each step keeps them up to date.
    [[nodiscard]] const double* latest_activations_ms() const { return data_.times_ms; }

    // By slot, and NaN where it has not happened. The records are those of kernel::BeatRecord.
    [[nodiscard]] ScalarArray activation_ms(int record = kernel::record_mapped) const;
    [[nodiscard]] ScalarArray measure(int record, int index) const;
    [[nodiscard]] ScalarArray apd90_ms() const {
        return measure(kernel::record_mapped, settings_.apd90_measure());
    }
    /// Any of those, by the name of its map.
    [[nodiscard]] std::optional<ScalarArray> find_map(const std::string& name) const;
    /// Of the two newest whole beats, the APD90 of the even one less that of the odd one.
    [[nodiscard]] ScalarArray alternans_ms() const { return plane(kernel::plane_alternans); }

    /// Queues the rows of kernel::BeatSampleArguments for some own slots.
    void sample(const DeviceArray<Slot>& slots, double* rows) const;

    // Collective.

    struct Totals {
        std::int64_t activated = 0;
        double sum_ms = 0;
        double last_ms = 0;
    };
    /// Of the mapped beat.
    [[nodiscard]] Totals totals() const;
    [[nodiscard]] bool has_refractory_nodes() const;

    struct LowBeats {
        std::int64_t nodes = 0;
        double lowest_peak_mV = 0;
    };
    /// The nodes that rose by about half an action potential and turned back below a given threshold.
    [[nodiscard]] LowBeats find_low_beats(const Geometry& geometry, const ScalarArray& voltage_mV) const;

private:
    [[nodiscard]] ScalarArray plane(int index) const { return planes_.row(index * slots_, slots_); }
    [[nodiscard]] ScalarArray time_plane(int record) const {
        return times_ms_.row((record - kernel::record_latest) * slots_, slots_);
    }
    [[nodiscard]] ScalarArray measure_plane(int record, int index) const {
        return plane(kernel::plane_records + record * data_.measures + index);
    }
    /// By their names in a checkpoint.
    [[nodiscard]] std::map<std::string, ScalarArray> saved_planes() const;
    void take_single_beats(const StateSource& source, const ScalarArray& voltage_mV);

    TissueKernels kernels_;
    Share share_;
    const BeatSettings& settings_;
    std::size_t slots_;
    ScalarArray planes_;
    ScalarArray times_ms_;
    DeviceArray<int> chosen_;
    DeviceArray<kernel::BeatStage> stages_;
    kernel::BeatData data_;
    PulseSchedule pulses_;
    double pulsed_until_ms_ = 0;
};

/// The array of a checkpoint that starts with the threshold of activation, which is NaN for the upstroke.
inline constexpr const char* beat_settings_name = "beats/settings";

}  // namespace tecido
