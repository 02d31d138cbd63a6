#pragma once

// What the kernels know of each node's beats; see BeatMaps for the rules. Untyped pointers are to Scalar on
// the device. Voltages are multiplied by the polarity, so that every action potential points upwards.

#include "device/kernels/index.hpp"

namespace tecido::kernel {

/// The arrays by slot that follow a node through a beat. The records' measures come after them.
enum BeatPlane : int {
    plane_level,     ///< a fall to this V ends the present stage; NaN in the last stage
    plane_rising,    ///< a rise above this V matters: the peak so far, or else the foot of the next beat
    plane_stage,     ///< the percentage of repolarisation that comes next
    plane_count,     ///< of the beats; negative once the mapped one is over
    plane_upstroke,  ///< the time of one that is not yet known to be a beat
    plane_weight,    ///< of the upstroke so far; with a threshold, the highest V that has missed it
    plane_rest,
    plane_peak,
    plane_alternans,
    plane_records
};

/// A record is one beat's activation time and its other measures. The first keeps no time, and those of the
/// chosen beats come last.
enum BeatRecord : int { record_previous, record_latest, record_mapped, record_chosen };

constexpr int upstroke_stage = 5;
/// A node that has repolarised further than this can begin another beat.
constexpr int refractory_stage = 60;
constexpr int last_stage = 100;

struct BeatStage {
    int next;
    int measure;  ///< of a record, which is the duration until this stage ends; -1 if there is none
};

/// What decides where a beat begins.
struct BeatRules {
    double polarity;
    double lowest_event_mV;  ///< no rise below it matters
    double per_amplitude;
    int has_threshold;
    double threshold_mV;  ///< which a beat crosses, or else must reach
    double foot_mV;       ///< above the trough
    double least_rise_mV;
    double from_ms;  ///< the first beat from then on is the mapped one
};

struct BeatData {
    void* level_mV;  ///< the first plane; minus infinity hides a node
    void* planes;
    Offset stride;  ///< from one plane to the next
    BeatRules rules;
    double* times_ms;  ///< a plane for each record's activation
    int measures;      ///< in a record
    int chosen_count;
    const int* chosen;        ///< the numbers of those beats
    const BeatStage* stages;  ///< by percentage
    int apd90_measure;
    int is_pulsed;  ///< whether a pulse is on somewhere, or has just been
};

/// For kernels that look at one step of all nodes.
struct BeatStepArguments {
    const void* before;
    const void* after;
    double start_ms;
    double step_ms;
    double deepest_rest_mV;
    BeatData beats;
};

constexpr int sampled_values = 4;

/// A row for each of some slots: its count, the latest beat's activation, rest and peak, and then the
/// measures of the previous and the latest beat.
struct BeatSampleArguments {
    const Index* slots;
    double* rows;
    BeatData beats;
};

}  // namespace tecido::kernel
