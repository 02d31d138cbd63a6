#pragma once

#include "codegen/kernels/cell_data.hpp"
#include "device/kernels/index.hpp"

namespace tecido::kernel {

/// What a cell outside tissue keeps besides its words, in tiles like them. Times are in ms from the
/// start of the beat, and voltages are multiplied by the polarity, but for the first.
enum Mark : int {
    mark_voltage,
    mark_failed_state,  ///< counted from 1; 0 while all is well
    mark_failed_ms,     ///< from time 0
    mark_steps,
    mark_rest,
    mark_peak,
    mark_steepest,  ///< dV/dt so far
    mark_steepest_ms,
    mark_upstroke,  ///< the steepest dV/dt ahead of the peak
    mark_upstroke_ms,
    mark_half_ms,    ///< when V fell by half of its rise; negative until then
    mark_ninety_ms,  ///< likewise for 90%
    mark_dip,        ///< the lowest V since it began to fall, late in the beat; infinite until then
    mark_rebound,    ///< the greatest rise from that, ahead of 90% repolarisation
    mark_ead_beats,  ///< so far, with an early afterdepolarisation
    // The rest are kept only for a cell's own beats, each of which starts at the lowest V ahead of its
    // upstroke.
    mark_age_ms,   ///< of the beat, at the start of the span
    mark_lead_ms,  ///< from the upstroke before to the start of the beat; negative if there was none
    mark_trough,   ///< the lowest V since the beat began to repolarise; infinite until then
    mark_trough_ms,
    mark_ended_beats,
    mark_count,
};
constexpr int paced_marks = mark_age_ms;

/// What a cell keeps, in tiles again, while it pauses between two launches of one span. The rates of its
/// watched states follow.
enum Pause : int {
    pause_is_moving,
    pause_time_ms,
    pause_time_remainder_ms,
    pause_steps,
    pause_step_ms,
    pause_rates,
};

/// What the cells of a launch tell the host and the next launch.
struct PauseRecord {
    Index paused_items;
    int next_trace_row;
};

/// For a span of constant stimulus.
struct BatchArguments {
    void* cells;
    void* marks;
    CellData cell;
    double start_ms;
    double duration_ms;
    double stimulus;  ///< A/F
    unsigned seed;    ///< of the dither

    /// Unless `pauses` is null, a span takes several launches, each of `most_steps` at most.
    void* pauses;
    PauseRecord* record;
    unsigned steps_before;  ///< in the earlier launches of this span
    unsigned most_steps;

    double shortest_step_ms;  ///< equal to the longest for fixed steps
    double longest_step_ms;

    int begins_beat;
    double beat_ms;          ///< from the start of the beat to that of the span
    double polarity;         ///< -1 in the 1952 sign convention
    double least_rise_mV;    ///< of an action potential
    double earliest_ead_ms;  ///< after the upstroke; a rise that starts earlier is the dome after a notch
    double least_ead_mV;

    /// All marks of the last `kept_beats` own beats that have ended, in a ring for each of `count` cells.
    void* ended_beats;
    int kept_beats;
    Index count;

    /// Rows of the first `trace_words` words of the first cell.
    void* trace;
    int trace_words;
    int trace_rows;
    double first_row_ms;  ///< from the start of the span
    double row_every_ms;
};

}  // namespace tecido::kernel
