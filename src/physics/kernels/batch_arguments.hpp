#pragma once

#include "codegen/kernels/cell_data.hpp"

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
    mark_count,
};

struct BatchArguments {
    void* cells;
    void* marks;
    CellData cell;
    double start_ms;
    double duration_ms;
    double stimulus;  ///< A/F
    unsigned seed;    ///< of the dither

    double shortest_step_ms;  ///< equal to the longest for fixed steps
    double longest_step_ms;

    int begins_beat;
    double beat_ms;        ///< from the start of the beat to that of the launch
    double polarity;       ///< -1 in the 1952 sign convention
    double least_rise_mV;  ///< of an action potential

    /// Rows of the first `trace_words` words of the first cell.
    void* trace;
    int trace_words;
    int trace_rows;
    double first_row_ms;  ///< from the start of the launch
    double row_every_ms;
};

}  // namespace tecido::kernel
