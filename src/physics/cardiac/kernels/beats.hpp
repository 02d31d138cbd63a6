#pragma once

// See BeatMaps for the rules.

#include "device/kernels/dialect.hpp"
#include "physics/cardiac/kernels/beat_data.hpp"

// These loops seldom run, and unrolled they would double the size of every step's kernel.
#ifdef __CUDACC__
#define TECIDO_ROLLED _Pragma("unroll 1")
#else
#define TECIDO_ROLLED _Pragma("GCC unroll 1")
#endif

namespace tecido::kernel {

TECIDO_INLINE Scalar& at(void* array, Index slot) { return static_cast<Scalar*>(array)[slot]; }
TECIDO_INLINE Scalar* plane_at(const BeatData& beats, int plane, Index slot) {
    return static_cast<Scalar*>(beats.planes) + plane * beats.stride + slot;
}
TECIDO_INLINE Scalar* measure_at(const BeatData& beats, int record, int measure, Index slot) {
    return plane_at(beats, plane_records + record * beats.measures + measure, slot);
}
TECIDO_INLINE double& activation_at(const BeatData& beats, int record, Index slot) {
    return beats.times_ms[(record - record_latest) * beats.stride + slot];
}
TECIDO_INLINE Scalar number(double value) { return static_cast<Scalar>(value); }

TECIDO_INLINE void copy_latest_beat(const BeatData& beats, int record, Index slot) {
    if (record != record_previous)
        activation_at(beats, record, slot) = activation_at(beats, record_latest, slot);
    TECIDO_ROLLED
    for (int measure = 0; measure < beats.measures; ++measure)
        *measure_at(beats, record, measure, slot) = *measure_at(beats, record_latest, measure, slot);
}

/// Copies the latest beat to the records that are to keep it.
TECIDO_INLINE void keep_latest_beat(const BeatData& beats, Index slot) {
    const Scalar count = *plane_at(beats, plane_count, slot);
    if (count > 0 && activation_at(beats, record_latest, slot) >= beats.rules.from_ms)
        copy_latest_beat(beats, record_mapped, slot);
    TECIDO_ROLLED
    for (int index = 0; index < beats.chosen_count; ++index) {
        if (number(beats.chosen[index]) == (count < 0 ? -count : count))
            copy_latest_beat(beats, record_chosen + index, slot);
    }
}

/// One step of one node.
struct NodeStep {
    const BeatData& beats;
    Index slot;
    Scalar before;
    Scalar after;
    Scalar applied;  ///< the part of dV/dt that is not from the membrane's own currents
    double start_ms;
    double step_ms;

    TECIDO_INLINE Scalar& operator[](int plane) const { return *plane_at(beats, plane, slot); }
    [[nodiscard]] TECIDO_INLINE double crossing_ms(Scalar level) const {
        return start_ms + step_ms * (before == after ? 0 : (level - before) / (after - before));
    }
};

TECIDO_INLINE void enter_stage(const NodeStep& node, int stage) {
    node[plane_stage] = number(stage);
    node[plane_level] = stage == last_stage ? number(not_a_number)
                                            : node[plane_peak] - number(stage) * number(0.01) *
                                                                     (node[plane_peak] - node[plane_rest]);
}

/// V has turned at a new peak, from which all durations count afresh.
TECIDO_INLINE void take_peak(const NodeStep& node, int stage) {
    const BeatStage* stages = node.beats.stages;
    node[plane_peak] = node[plane_rising];
    TECIDO_ROLLED
    for (int passed = upstroke_stage; passed < stage; passed = stages[passed].next) {
        if (stages[passed].measure >= 0)
            *measure_at(node.beats, record_latest, stages[passed].measure, node.slot) = number(not_a_number);
    }
    enter_stage(node, stage == upstroke_stage ? stage : stages[upstroke_stage].next);
}

TECIDO_INLINE void observe_fall(const NodeStep& node) {
    const BeatData& beats = node.beats;
    if (const int stage = static_cast<int>(node[plane_stage]);
        stage <= refractory_stage && node[plane_rising] > node[plane_peak])
        take_peak(node, stage);
    while (node.after <= node[plane_level]) {
        const int stage = static_cast<int>(node[plane_stage]);
        const int measure = beats.stages[stage].measure;
        if (measure >= 0) {
            const Scalar duration_ms =
                number(node.crossing_ms(node[plane_level]) - activation_at(beats, record_latest, node.slot));
            *measure_at(beats, record_latest, measure, node.slot) = duration_ms;
            if (stage == 90) {
                const Scalar change_ms =
                    duration_ms - *measure_at(beats, record_previous, measure, node.slot);
                node[plane_alternans] = static_cast<int>(node[plane_count]) % 2 == 0 ? change_ms : -change_ms;
            }
        }
        if (stage == refractory_stage) {
            node[plane_rising] = node.after + number(beats.rules.foot_mV);
            node[plane_weight] = beats.rules.has_threshold != 0 ? number(-infinity) : 0;
        }
        enter_stage(node, beats.stages[stage].next);
    }
}

TECIDO_INLINE void open_beat(const NodeStep& node, double activation_ms) {
    const BeatData& beats = node.beats;
    keep_latest_beat(beats, node.slot);
    copy_latest_beat(beats, record_previous, node.slot);
    const Scalar count = node[plane_count];
    const bool was_mapped = activation_at(beats, record_latest, node.slot) >= beats.rules.from_ms;
    node[plane_count] = count < 0 ? count - 1 : was_mapped ? -count - 1 : count + 1;
    activation_at(beats, record_latest, node.slot) = activation_ms;
    TECIDO_ROLLED
    for (int measure = 0; measure < beats.measures; ++measure)
        *measure_at(beats, record_latest, measure, node.slot) = number(not_a_number);
    node[plane_rest] = node[plane_rising] - number(beats.rules.foot_mV);
    node[plane_peak] = node[plane_rest];
    node[plane_level] = node[plane_rising] = node.after;
    node[plane_stage] = upstroke_stage;
}

/// Adds a step to a mean of the time that is weighted by the sixth power of dV/dt. Gives the step's share.
TECIDO_INLINE Scalar weigh_upstroke(const NodeStep& node, Scalar slope, Scalar weight) {
    const Scalar own = slope * slope * slope * slope * slope * (node.after - node.before);
    node[plane_weight] = weight + own;
    return weight > 0 ? own / (weight + own) : 1;
}

// Slopes are in amplitudes per ms.
constexpr double slowest_upstroke = 0.001;
constexpr double slowest_answer = 0.02;
constexpr double steepest_dome = 0.05;

/// What most rises need. A GPU asks for all of it at once, since the whole launch waits for the wavefront.
struct RisingNode {
    Scalar rising_mV;
    Scalar stage;
    Scalar weight;
    double activation_ms;
};

/// A pulse also lifts cells that are still refractory, but then their own currents hardly help it.
TECIDO_INLINE bool is_only_lifted(const NodeStep& node, Scalar slope, double last_ms) {
    constexpr double recovered_after_apds = 1.5;
    const BeatData& beats = node.beats;
    if (beats.is_pulsed == 0 || node[plane_count] == 0) return false;
    const Scalar apd90_ms = *measure_at(beats, record_latest, beats.apd90_measure, node.slot);
    return !(node.start_ms - last_ms > recovered_after_apds * apd90_ms) &&
           slope - node.applied * number(beats.rules.polarity * beats.rules.per_amplitude) <
               number(slowest_answer);
}

TECIDO_INLINE void await_upstroke(const NodeStep& node, Scalar slope, const RisingNode& known) {
    // A float holds the mean's time only within a cycle of this length.
    constexpr double cycle_ms = 256;
    const BeatRules& rules = node.beats.rules;
    const Scalar share = weigh_upstroke(node, slope, node.before > known.rising_mV ? known.weight : 0);
    const double middle_ms = node.start_ms + 0.5 * node.step_ms;
    const Scalar clock_ms =
        number(middle_ms - cycle_ms * static_cast<double>(static_cast<Offset>(middle_ms / cycle_ms)));
    Scalar age_ms = share < 1 ? clock_ms - node[plane_upstroke] : 0;
    age_ms = (age_ms < -1 ? age_ms + number(cycle_ms) : age_ms) * (1 - share);
    node[plane_upstroke] = clock_ms - age_ms;
    if (node.after >= number(rules.threshold_mV) && slope > number(slowest_upstroke) &&
        node.after >= known.rising_mV + number(rules.least_rise_mV - rules.foot_mV) &&
        !is_only_lifted(node, slope, known.activation_ms))
        open_beat(node, middle_ms - age_ms);
}

TECIDO_INLINE void await_crossing(const NodeStep& node) {
    const BeatRules& rules = node.beats.rules;
    // A short step may start a last digit above the end of the one before.
    const Scalar leeway_mV = number(1e-6 / rules.per_amplitude);
    const Scalar threshold_mV = number(rules.threshold_mV);
    if (node.before < threshold_mV + leeway_mV)
        open_beat(node, node.before < threshold_mV ? node.crossing_ms(threshold_mV) : node.start_ms);
}

TECIDO_INLINE void observe_rise(const NodeStep& node) {
    constexpr double steepest = 100;
    constexpr double longest_upstroke_ms = 5;
    const BeatRules& rules = node.beats.rules;
    const Scalar rise = (node.after - node.before) * number(rules.per_amplitude);
    const Scalar slope =
        rise < number(steepest * node.step_ms) ? rise / number(node.step_ms) : number(steepest);
    const RisingNode known{node[plane_rising], node[plane_stage], node[plane_weight],
                           activation_at(node.beats, record_latest, node.slot)};
    const double age_ms = node.start_ms + 0.5 * node.step_ms - known.activation_ms;
    if (!(node.after > known.rising_mV)) return;
    if (known.stage > refractory_stage)
        return rules.has_threshold != 0 ? await_crossing(node) : await_upstroke(node, slope, known);
    if (slope > number(slowest_upstroke)) {
        const bool is_upstroke = known.stage == upstroke_stage &&
                                 (age_ms < longest_upstroke_ms ||
                                  known.rising_mV < node[plane_rest] + number(2 * rules.least_rise_mV));
        if (is_upstroke && rules.has_threshold == 0)
            activation_at(node.beats, record_latest, node.slot) =
                known.activation_ms + age_ms * weigh_upstroke(node, slope, known.weight);
        // A stimulus on the plateau gives no peak.
        if (!is_upstroke && slope > number(steepest_dome)) return;
    }
    // The rest waits until V turns.
    node[plane_level] = node[plane_rising] = node.after;
}

/// Follows `lanes` nodes through a step. In most steps nothing happens, which `level` alone shows.
TECIDO_INLINE void observe_lanes(const BeatData& beats, Index slot, Mask members, Real level, Real before,
                                 Real after, Real applied, double start_ms, double step_ms) {
    before *= splat(beats.rules.polarity);
    after *= splat(beats.rules.polarity);
    const Mask rises = (after >= splat(beats.rules.lowest_event_mV)) & (after > before);
    const Mask falls = after <= level;
    if (!any(rises | falls)) return;
    // A steep rise is nearly always a new peak, so only a slow one is first compared with the last.
    Mask climbs =
        rises & ((after - before) * splat(beats.rules.per_amplitude) > splat(steepest_dome * step_ms));
    if (any(rises & !climbs)) climbs = climbs | (rises & (after > load(plane_at(beats, plane_rising, slot))));
    const Mask eventful = members & (falls | (climbs & (level != splat(-infinity))));
    if (!any(eventful)) return;
    TECIDO_ROLLED
    for (int index = 0; index < lanes; ++index) {
        if (!lane(eventful, index)) continue;
        const NodeStep node{
            beats,    slot + index, lane(before, index), lane(after, index), lane(applied, index),
            start_ms, step_ms};
        lane(falls, index) ? observe_fall(node) : observe_rise(node);
    }
}

/// For a change of V that is no part of a time step.
TECIDO_INLINE void observe_jump(const BeatStepArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const Real before = load_at(arguments.before, slot);
    const Real after = load_at(arguments.after, slot);
    observe_lanes(arguments.beats, slot, after != before, load_at(arguments.beats.level_mV, slot), before,
                  after, splat(0), arguments.start_ms, 0);
}

/// Notes, now and then, the trough of the nodes that await a beat.
TECIDO_INLINE void sample_rest(const BeatStepArguments& arguments, Index item) {
    // In amplitudes, and per ms. A pacemaker drifts faster.
    constexpr double calm_slope = 2e-5;
    constexpr double largest_fall = 0.1;
    constexpr double largest_lift = 0.3;
    const Index slot = item * lanes;
    const BeatData& beats = arguments.beats;
    const BeatRules& rules = beats.rules;
    const Mask waiting = load(plane_at(beats, plane_stage, slot)) > splat(refractory_stage);
    if (!any(waiting)) return;
    const Real now = load_at(arguments.after, slot) * splat(rules.polarity);
    const Real rise = now - load_at(arguments.before, slot) * splat(rules.polarity);
    Scalar* rising = plane_at(beats, plane_rising, slot);
    const Real shift = now + splat(rules.foot_mV) - load(rising);
    const Mask is_calm = (abs(rise) < splat(calm_slope * arguments.step_ms / rules.per_amplitude)) &
                         (shift > splat(-largest_fall / rules.per_amplitude)) &
                         (shift < splat(largest_lift / rules.per_amplitude));
    // An anode may pull V far below any rest.
    const Real trough = select(is_calm, now, max(now, splat(arguments.deepest_rest_mV)));
    const Real foot = trough + splat(rules.foot_mV);
    const Mask moves = waiting & (is_calm | ((rise <= splat(0)) & (foot < load(rising))));
    if (any(moves & (foot != load(rising)))) store_where(moves, rising, foot);
    const Mask is_lifted = waiting & (now > load(rising)) & !is_calm;
    if (!any(is_lifted)) return;
    Scalar* weight = plane_at(beats, plane_weight, slot);
    if (rules.has_threshold == 0) {
        store_where(is_lifted & (rise < splat(0)), weight, splat(0));
    } else if (arguments.start_ms >= rules.from_ms) {
        store_where(is_lifted & (rise > splat(0)), weight, max(load(weight), now));
    }
}

TECIDO_INLINE void keep_beats(const BeatData& beats, Index item) {
    for (int index = 0; index < lanes; ++index) keep_latest_beat(beats, item * lanes + index);
}

TECIDO_INLINE void sample_beats(const BeatSampleArguments& arguments, Index item) {
    const BeatData& beats = arguments.beats;
    const Index slot = arguments.slots[item];
    const Scalar count = *plane_at(beats, plane_count, slot);
    const bool is_refractory = *plane_at(beats, plane_stage, slot) <= number(refractory_stage);
    double* row = arguments.rows + Offset{item} * (sampled_values + 2 * beats.measures);
    *row++ = count < 0 ? -count : count;
    *row++ = activation_at(beats, record_latest, slot);
    *row++ = *plane_at(beats, plane_rest, slot) * beats.rules.polarity;
    *row++ = *plane_at(beats, is_refractory ? plane_rising : plane_peak, slot) * beats.rules.polarity;
    for (int measure = 0; measure < 2 * beats.measures; ++measure)
        *row++ = *measure_at(beats, record_previous, measure, slot);
}

}  // namespace tecido::kernel
