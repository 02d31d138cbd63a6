#pragma once

#include "codegen/kernels/cell.hpp"
#include "physics/cells/kernels/batch_arguments.hpp"

namespace tecido::kernel {

/// Chooses each cell's next step from the last two. No step is ever repeated: the next is short
/// enough that the change in any watched state's rate gives a local error below the tolerance.
template <class Cell>
class StepControl {
public:
    /// Gates see V once a step, so it must move little even where it moves evenly.
    static constexpr double largest_voltage_change = 5e-3;
    static constexpr double first_step_ms = 2e-3;

    TECIDO_INLINE StepControl(CellWords<Cell>& word, double shortest_ms, double longest_ms)
        : shortest_ms_(splat(shortest_ms)),
          longest_ms_(splat(longest_ms)),
          step_ms_(limited(splat(first_step_ms))) {
        Cell::watch(word, values_);
        const int watched = Cell::watched();
        TECIDO_UNROLL
        for (int index = 0; index < watched; ++index) rates_[index] = splat(0);
    }

    [[nodiscard]] TECIDO_INLINE Real step_ms() const { return step_ms_; }

    TECIDO_INLINE void observe(CellWords<Cell>& word) {
        Real values[Cell::watch_capacity];
        Cell::watch(word, values);
        const Real voltage_change = abs(values[0] - values_[0]);
        const Real per_ms = splat(1) / step_ms_;
        const int watched = Cell::watched();
        Real jumps[2] = {splat(0), splat(0)};
        TECIDO_UNROLL
        for (int index = 0; index < watched; ++index) {
            const Real rate = (values[index] - values_[index]) * per_ms;
            jumps[index % 2] = max(jumps[index % 2], abs(rate - rates_[index]));
            rates_[index] = rate;
            values_[index] = values[index];
        }
        const Real excess = max(sqrt(max(jumps[0], jumps[1]) * step_ms_ * splat(0.5 / step_tolerance)),
                                voltage_change * splat(1 / largest_voltage_change));
        step_ms_ = limited(step_ms_ / min(max(excess, splat(0.8)), splat(5)));
    }

    // With the words, these are all that the next steps depend on. Each value is a tile after the last.
    TECIDO_INLINE void save(Scalar* step_and_rates) const {
        store(step_and_rates, step_ms_);
        const int watched = Cell::watched();
        TECIDO_UNROLL
        for (int index = 0; index < watched; ++index)
            store(step_and_rates + Offset{index + 1} * tile, rates_[index]);
    }
    TECIDO_INLINE void restore(const Scalar* step_and_rates) {
        step_ms_ = load(step_and_rates);
        const int watched = Cell::watched();
        TECIDO_UNROLL
        for (int index = 0; index < watched; ++index)
            rates_[index] = load(step_and_rates + Offset{index + 1} * tile);
    }

private:
    [[nodiscard]] TECIDO_INLINE Real limited(Real step_ms) const {
        return min(max(shortest_ms_, step_ms), longest_ms_);
    }

    Real shortest_ms_;
    Real longest_ms_;
    Real step_ms_;
    Real values_[Cell::watch_capacity];
    Real rates_[Cell::watch_capacity];
};

TECIDO_INLINE void begin_beat(Real* mark, Real voltage) {
    mark[mark_rest] = mark[mark_peak] = voltage;
    mark[mark_steepest] = mark[mark_upstroke] = splat(0);
    mark[mark_steepest_ms] = mark[mark_upstroke_ms] = splat(0);
    mark[mark_half_ms] = mark[mark_ninety_ms] = splat(-1);
    mark[mark_dip] = splat(infinity);
    mark[mark_rebound] = splat(0);
}

TECIDO_INLINE void note_slope(Real* mark, Mask open, Real rate, Real time_ms) {
    const Mask steeper = open & (rate > mark[mark_steepest]);
    mark[mark_steepest] = select(steeper, rate, mark[mark_steepest]);
    mark[mark_steepest_ms] = select(steeper, time_ms, mark[mark_steepest_ms]);
}

/// Looks for early afterdepolarisations. `open` marks the cells that have yet to repolarise.
TECIDO_INLINE void note_rebound(const BatchArguments& arguments, Real* mark, Mask open, Real before,
                                Real after, Real time_ms) {
    const Mask is_late = open & (mark[mark_peak] - mark[mark_rest] > splat(arguments.least_rise_mV)) &
                         (time_ms - mark[mark_upstroke_ms] > splat(arguments.earliest_ead_ms));
    mark[mark_dip] = select(is_late & (after < before), min(mark[mark_dip], after), mark[mark_dip]);
    const Real rebound = select(open, max(mark[mark_rebound], after - mark[mark_dip]), mark[mark_rebound]);
    const Real least = splat(arguments.least_ead_mV);
    mark[mark_ead_beats] += select((rebound > least) & (mark[mark_rebound] <= least), splat(1), splat(0));
    mark[mark_rebound] = rebound;
}

/// Follows the first action potential of a beat through one step.
TECIDO_INLINE void observe_beat(const BatchArguments& arguments, Real* mark, Mask moving, Real before,
                                Real after, Real start_ms, Real step_ms) {
    const Real least_rise = splat(arguments.least_rise_mV);
    const Mask open = moving & (mark[mark_ninety_ms] < splat(0));
    if (!any(open)) return;
    note_rebound(arguments, mark, open, before, after, start_ms);
    const Real rate = (after - before) / step_ms;
    note_slope(mark, open, rate, start_ms + splat(0.5) * step_ms);
    const Mask higher = open & (after > mark[mark_peak]);
    mark[mark_peak] = select(higher, after, mark[mark_peak]);
    mark[mark_upstroke] = select(higher, mark[mark_steepest], mark[mark_upstroke]);
    mark[mark_upstroke_ms] = select(higher, mark[mark_steepest_ms], mark[mark_upstroke_ms]);
    mark[mark_half_ms] = select(higher, splat(-1), mark[mark_half_ms]);

    const Real rise = mark[mark_peak] - mark[mark_rest];
    const auto note_fall = [&](Real& time_ms, double share) {
        const Real level = mark[mark_peak] - splat(share) * rise;
        const Mask crosses = open & (rise > least_rise) & (time_ms < splat(0)) & (after <= level);
        if (any(crosses)) time_ms = select(crosses, start_ms + (level - before) / rate, time_ms);
    };
    note_fall(mark[mark_half_ms], 0.5);
    note_fall(mark[mark_ninety_ms], 0.9);
}

TECIDO_INLINE void begin_own_beats(Real* mark) {
    mark[mark_age_ms] = mark[mark_trough_ms] = mark[mark_ended_beats] = splat(0);
    mark[mark_lead_ms] = splat(-1);
    mark[mark_trough] = mark[mark_rest];
}

TECIDO_INLINE void keep_beat(const BatchArguments& arguments, Index item, Real* mark, Mask ends) {
    for (int index = 0; index < lanes; ++index) {
        const Index cell = item * lanes + index;
        if (!lane(ends, index) || cell >= arguments.count) continue;
        const int place = static_cast<int>(lane(mark[mark_ended_beats], index)) % arguments.kept_beats;
        Scalar* kept = static_cast<Scalar*>(arguments.ended_beats) +
                       (Offset{cell} * arguments.kept_beats + place) * mark_count;
        TECIDO_UNROLL
        for (int each = 0; each < mark_count; ++each) kept[each] = lane(mark[each], index);
    }
    mark[mark_ended_beats] += select(ends, splat(1), splat(0));
}

/// Starts the next of a cell's own beats once V has fallen from its peak, and risen again, each by as much as
/// an action potential must. `time_ms` is the start of the step in its span.
TECIDO_INLINE void split_beats(const BatchArguments& arguments, Index item, Real* mark, Mask moving,
                               Real before, Real after, Real time_ms, Real step_ms) {
    const Real least_rise = splat(arguments.least_rise_mV);
    const auto set = [&](Mask where, int index, Real value) {
        mark[index] = select(where, value, mark[index]);
    };
    const Real start_ms = mark[mark_age_ms] + time_ms;
    const Mask has_fired = mark[mark_peak] - mark[mark_rest] > least_rise;
    const Mask awaits = moving & ((!has_fired) | (mark[mark_peak] - after > least_rise));
    const Mask lower = awaits & (after < mark[mark_trough]);
    set(lower, mark_trough, after);
    set(lower, mark_trough_ms, start_ms + step_ms);
    set(lower, mark_steepest, splat(0));
    note_slope(mark, moving, (after - before) / step_ms, start_ms + splat(0.5) * step_ms);

    const Mask starts = moving & (after - mark[mark_trough] > least_rise);
    if (!any(starts)) return;
    keep_beat(arguments, item, mark, starts & has_fired);
    set(starts, mark_lead_ms, select(has_fired, mark[mark_trough_ms] - mark[mark_upstroke_ms], splat(-1)));
    set(starts, mark_age_ms, mark[mark_age_ms] - mark[mark_trough_ms]);
    set(starts, mark_steepest_ms, mark[mark_steepest_ms] - mark[mark_trough_ms]);
    set(starts, mark_rest, mark[mark_trough]);
    set(starts, mark_peak, before);
    set(starts, mark_half_ms, splat(-1));
    set(starts, mark_ninety_ms, splat(-1));
    set(starts, mark_trough, splat(infinity));
    set(starts, mark_dip, splat(infinity));
    set(starts, mark_rebound, splat(0));
}

/// Writes the trace's rows of the first cell. A row takes the words ahead of the step that passes
/// it, and is then moved towards those after the step.
template <class Cell>
class Tracer {
public:
    TECIDO_INLINE Tracer(const BatchArguments& arguments, Index item)
        : arguments_(arguments), rows_(item == 0 ? arguments.trace_rows : 0) {
        if (rows_ > 0 && arguments.steps_before > 0) next_ = arguments.record->next_trace_row;
    }

    TECIDO_INLINE void pause() const {
        if (rows_ > 0) arguments_.record->next_trace_row = next_;
    }

    TECIDO_INLINE void before_step(CellWords<Cell>& word, double end_ms, bool is_last) {
        for (end_ = next_; end_ < rows_ && (is_last || time_ms(end_) <= end_ms); ++end_)
            blend(word, end_, 1, true);
    }

    TECIDO_INLINE void after_step(CellWords<Cell>& word, double start_ms, double step_ms) {
        for (; next_ < end_; ++next_) blend(word, next_, (time_ms(next_) - start_ms) / step_ms, false);
    }

    [[nodiscard]] TECIDO_INLINE bool is_on() const { return next_ < rows_; }

private:
    [[nodiscard]] TECIDO_INLINE double time_ms(int row) const {
        return arguments_.first_row_ms + row * arguments_.row_every_ms;
    }

    TECIDO_INLINE void blend(CellWords<Cell>& word, int row, double weight, bool is_first) {
        Scalar* values =
            static_cast<Scalar*>(arguments_.trace) + static_cast<Offset>(row) * arguments_.trace_words;
        const int words = Cell::words();
        TECIDO_UNROLL
        for (int index = 0; index < words; ++index) {
            if (index >= arguments_.trace_words) break;
            const Scalar value = lane(word[index], 0);
            values[index] =
                is_first ? value : values[index] + static_cast<Scalar>(weight) * (value - values[index]);
        }
    }

    const BatchArguments& arguments_;
    int rows_;
    int next_ = 0;
    int end_ = 0;
};

/// Advances cells that are coupled to nothing through a span of constant stimulus, each by its own
/// steps. One that is through, or has failed, takes steps of 0, which change nothing; so a cell's
/// result does not depend on which others share its vector. Nor does it depend on where the cell pauses.
template <class Cell, bool SplitsBeats>
TECIDO_INLINE void run_free_cells(const BatchArguments& arguments, Index item) {
    constexpr int marks = SplitsBeats ? int{mark_count} : paced_marks;
    const auto paused = [&](int index) {
        return static_cast<Scalar*>(arguments.pauses) +
               first_word(item * lanes, pause_rates + Cell::watched()) + Offset{index} * tile;
    };
    const bool resumes = arguments.steps_before > 0;
    if (resumes && !any(load(paused(pause_is_moving)) > splat(0))) return;

    Scalar* stored = static_cast<Scalar*>(arguments.cells) + first_word(item * lanes, Cell::words() - 1);
    Scalar* stored_marks = static_cast<Scalar*>(arguments.marks) + first_word(item * lanes, mark_count);
    Real mark[mark_count];
    TECIDO_UNROLL
    for (int index = 0; index < marks; ++index) mark[index] = load(stored_marks + Offset{index} * tile);
    CellWords<Cell> word(stored);
    word[0] = mark[mark_voltage];
    const Real polarity = splat(arguments.polarity);
    if (arguments.begins_beat != 0 && !resumes) {
        begin_beat(mark, polarity * word[0]);
        if (SplitsBeats) begin_own_beats(mark);
    }

    StepControl<Cell> control(word, arguments.shortest_step_ms, arguments.longest_step_ms);
    Tracer<Cell> tracer(arguments, item);
    const Real duration_ms = splat(arguments.duration_ms);
    Real time_ms = splat(0);
    Real time_remainder_ms = splat(0);
    Real steps = splat(0);
    Mask moving = mark[mark_failed_state] == splat(0);
    if (resumes) {
        moving = load(paused(pause_is_moving)) > splat(0);
        time_ms = load(paused(pause_time_ms));
        time_remainder_ms = load(paused(pause_time_remainder_ms));
        steps = load(paused(pause_steps));
        control.restore(paused(pause_step_ms));
    }
    const unsigned first_count = arguments.seed + arguments.steps_before;
    const unsigned end_count = first_count + arguments.most_steps;
    for (unsigned count = first_count; any(moving) && count != end_count; ++count) {
        const Real left_ms = duration_ms - time_ms - time_remainder_ms;
        const Mask is_last = left_ms <= control.step_ms() * splat(1.01);
        const Real step_ms = select(moving, select(is_last, left_ms, control.step_ms()), splat(0));
        const Real before = word[0];
        if (tracer.is_on())
            tracer.before_step(word, static_cast<double>(lane(time_ms, 0)) + lane(step_ms, 0),
                               lane(is_last, 0));
        Cell::step(word, splat(arguments.start_ms) + time_ms, step_ms, splat(arguments.stimulus),
                   select(moving, dither_for(count), splat(0)), arguments.cell);
        if (tracer.is_on())
            tracer.after_step(word, static_cast<double>(lane(time_ms, 0)) + lane(time_remainder_ms, 0),
                              lane(step_ms, 0));

        if (const Mask failed = moving & has_failed<Cell>(word); any(failed)) [[unlikely]] {
            word.save();
            Scalar states[lanes];
            for (int index = 0; index < lanes; ++index)
                states[index] = static_cast<Scalar>(1 + failed_state<Cell>(stored, index));
            mark[mark_failed_state] = select(failed, load(states), mark[mark_failed_state]);
            mark[mark_failed_ms] =
                select(failed, splat(arguments.start_ms) + time_ms + step_ms, mark[mark_failed_ms]);
            moving = moving & !failed;
        }
        if (SplitsBeats)
            split_beats(arguments, item, mark, moving, polarity * before, polarity * word[0], time_ms,
                        step_ms);
        const Real age_ms = SplitsBeats ? mark[mark_age_ms] : splat(arguments.beat_ms);
        observe_beat(arguments, mark, moving, polarity * before, polarity * word[0], age_ms + time_ms,
                     step_ms);
        add_compensated(time_ms, time_remainder_ms, step_ms);
        control.observe(word);
        steps += select(moving, splat(1), splat(0));
        moving = moving & !is_last;
    }

    word.save();
    mark[mark_voltage] = word[0];
    if (arguments.pauses != nullptr) store(paused(pause_is_moving), select(moving, splat(1), splat(0)));
    if (arguments.pauses != nullptr && any(moving)) {
        store(paused(pause_time_ms), time_ms);
        store(paused(pause_time_remainder_ms), time_remainder_ms);
        store(paused(pause_steps), steps);
        control.save(paused(pause_step_ms));
        tracer.pause();
        count_atomically(&arguments.record->paused_items);
    } else {
        mark[mark_steps] += steps;
        if (SplitsBeats) mark[mark_age_ms] += duration_ms;
    }
    TECIDO_UNROLL
    for (int index = 0; index < marks; ++index) store(stored_marks + Offset{index} * tile, mark[index]);
}

}  // namespace tecido::kernel
