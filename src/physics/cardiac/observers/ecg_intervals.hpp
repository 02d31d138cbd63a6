#pragma once

// What is read from one signal during one beat.

#include <optional>
#include <vector>

namespace tecido {

/// It starts with its last sample before the beat, which is its baseline. Any pacing artefact is left out.
struct EcgSignal {
    std::vector<double> times_ms;
    std::vector<double> values_mV;

    /// Above the baseline. It is linear between the samples, and constant beyond them.
    [[nodiscard]] double height_mV(double time_ms) const;
};

/// What the tissue did. It tells where to look in a signal, and whether the beat can be measured at all.
struct EcgBeat {
    double onset_ms = 0;
    double activated_ms = 0;               ///< of the last node
    std::optional<double> repolarised_ms;  ///< likewise; empty if the beat has not ended
    double mean_repolarised_ms = 0;        ///< of all nodes, if it has
    bool has_onset = true;                 ///< false if waves were running already, as in re-entry

    /// A signal that has not been at rest by then is of a tachycardia.
    [[nodiscard]] double over_ms() const { return repolarised_ms.value_or(activated_ms) + 200; }
    /// The last deflections of an electrogram are over by then.
    [[nodiscard]] double passed_ms() const { return activated_ms + 10; }
};

struct QrsComplex {
    double start_ms = 0;
    double end_ms = 0;
};

/// Times count from the beat's onset.
struct EcgIntervals {
    double qrs_mV = 0;  ///< the largest deflection up to the end of activation
    std::optional<QrsComplex> qrs;
    // Empty unless the T wave has ended.
    std::optional<double> t_wave_mV;
    std::optional<double> t_peak_ms;
    std::optional<double> qt_ms;
};

/// The lead runs to the next pulse, or until the beat is over.
EcgIntervals measure_intervals(const EcgSignal& lead, const EcgBeat& beat);

/// From the earliest start in any lead to the latest end.
std::optional<QrsComplex> whole_qrs(const std::vector<EcgIntervals>& leads);

/// Above the baseline, in mV ms.
double net_area(const EcgSignal& lead, double from_ms, double until_ms);
/// From the net areas of two limb leads: 0 towards the left arm, and 90 towards the feet.
std::optional<double> frontal_axis_deg(double lead_I, double lead_II);

struct Electrogram {
    std::optional<double> activation_ms;
    double peak_to_peak_mV = 0;
    double steepest_fall_mV_per_ms = 0;
};

/// It activates where it falls most steeply.
Electrogram measure_unipolar(const EcgSignal& signal);
/// It activates at the centre in time of what exceeds half its largest deflection, of either sign.
Electrogram measure_bipolar(const EcgSignal& signal);

}  // namespace tecido
