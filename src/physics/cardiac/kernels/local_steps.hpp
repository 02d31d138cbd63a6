#pragma once

// See LocalStepper for the method.

#include "physics/cardiac/kernels/cardiac_step.hpp"

namespace tecido::kernel {

template <class Cell, class Operator>
TECIDO_INLINE void short_step_of(const ShortStepArguments& arguments, Index entry) {
    const StepArguments& step = arguments.step;
    const auto [slot, members, home] = find_cells<Cell>(step, arguments.busy.items[entry]);
    const bool is_first = arguments.rise == nullptr;
    Scalar* const packed = lanes == 1 && entry < arguments.packed_cells
                               ? static_cast<Scalar*>(arguments.packed) + first_word(entry, Cell::words() - 1)
                               : home;
    Scalar* const stored = arguments.next_rise == nullptr ? home : packed;
    CellWords<Cell> word(is_first ? home : packed);
    const Real start = load_at(step.before, slot);
    const Real level = load_at(step.beats.level_mV, slot);
    const Real rise = is_first ? splat(0) : load_at(arguments.rise, slot);
    const Real mean = is_first ? splat(0) : load_at(arguments.mean, slot);
    const Real stimulus = stimulus_at(step, slot);
    Real current = ExplicitStage<Operator>::current(step.diffusion, slot);
    if (is_first) {
        store_where(members, &at(arguments.first_current, slot), current);
    } else {
        current += load_at(arguments.first_current, slot) +
                   front_current<Operator>(arguments.front, step.before, arguments.rise, slot);
        store_where(members, &at(arguments.mean, slot), mean + splat(arguments.mean_weight) * rise);
    }

    word[0] = start + rise;
    current += stimulus;
    advance_cell<Cell>(word, step.step, step.start_ms, current, members, step.cell);
    if constexpr (lanes == 1) word.save(stored, is_first && stored != home);
    if (arguments.next_rise == nullptr) {
        store_where(members, &at(step.after, slot), word[0]);
    } else {
        store_where(members, &at(arguments.next_rise, slot), word[0] - start);
    }
    check_cells<Cell>(step, word, slot, members, stored);
    observe_lanes(step.beats, slot, members, level, start + rise, word[0], current, step.start_ms,
                  step.step_ms);
}

#ifndef __CUDACC__
/// Busy items lie too far apart for a CPU to foresee them.
template <class Cell, class Operator>
TECIDO_INLINE void prefetch_item(const ShortStepArguments& arguments, Index item) {
    const StepArguments& step = arguments.step;
    const auto [slot, members, stored] = find_cells<Cell>(step, item);
    const OperatorData& rates = step.diffusion.rates;
    const Offset segment = slot / segment_width;
    const int weights = Operator::arms * segment_width;
    const auto around = [&](const void* array, Index offset) {
        if (array != nullptr) prefetch(static_cast<const Scalar*>(array) + slot + offset, lanes + 1);
    };
    const void* const own[] = {step.before,    step.beats.level_mV,     arguments.rise,
                               arguments.mean, arguments.first_current, arguments.next_rise};
    for (const void* array : own) around(array, 0);
    prefetch(plane_at(step.beats, plane_rising, slot), lanes);
    prefetch(stored, (Cell::words() - 1) * lanes);
    prefetch(static_cast<const Scalar*>(rates.weights) + Offset{rates.patterns[segment]} * weights, weights);
    const int rows =
        Operator::arms == halved_arms && rates.neighbours != nullptr ? rows_reached(halved_arms) : 0;
    for (int row = 0; row < rows; ++row) {
        around(step.before, rates.neighbours[segment * rows + row]);
        around(arguments.rise, rates.neighbours[segment * rows + row]);
    }
}
#endif

/// The host does not know how many items are busy, so each of the launch takes some.
template <class Cell, class Operator>
TECIDO_INLINE void short_step(const ShortStepArguments& arguments, Index first) {
    const Index count = *arguments.busy.count;
    if (first == 0 && arguments.rise == nullptr) {
        *arguments.busy.next_count = 0;
        *arguments.busy.total += count;
    }
#ifndef __CUDACC__
    if (first + 1 < count) prefetch_item<Cell, Operator>(arguments, arguments.busy.items[first + 1]);
#endif
    for (Index entry = first; entry < count; entry += arguments.stride)
        short_step_of<Cell, Operator>(arguments, entry);
}

/// What a node's cells have just done, over some steps.
struct Progress {
    Real slope;
    Real last_slope;
    Real steps;
    Real period;
    Real state_change;  ///< the largest, as a share of the state's size
};

/// In a stride, V may move by the tolerance, and a state as far as in the longest period.
TECIDO_INLINE void report_rest(const SweepStepArguments& arguments, Mask members, Real slope, Real excess) {
    const Real unrest =
        max(excess * excess * splat(arguments.longest_period), abs(slope) * splat(arguments.rest.per_slope));
    const Real steps = select(members, splat(1) / max(unrest, splat(1e-3)), splat(1e3));
    unsigned least = ~0U;
    for (int index = 0; index < lanes; ++index) {
        const unsigned own = lane(steps, index) >= 1 ? static_cast<unsigned>(lane(steps, index)) : 0;
        least = own < least ? own : least;
    }
    lower_atomically(arguments.rest.report, arguments.rest.mark + least);
}

/// The excess is one step over the longest that would be accurate.
TECIDO_INLINE void set_pace(const SweepStepArguments& arguments, Index item, Index slot, Mask members,
                            const Progress& progress) {
    const Real per_steps = splat(1) / progress.steps;
    const Real of_voltage =
        max(sqrt(abs(progress.slope - progress.last_slope) * per_steps * splat(arguments.per_slope_change)),
            abs(progress.slope) * splat(arguments.per_slope));
    const Real excess =
        max(of_voltage, sqrt(progress.state_change * per_steps * splat(arguments.per_state_change)));
    const Real longest = min(progress.period * splat(2), splat(arguments.longest_period));
    const Real period = max(splat(1), power_of_two_below(min(longest, splat(1) / max(excess, splat(1e-3)))));
    const bool is_busy = any(members & (of_voltage > splat(arguments.busy_above)));
    store_where(members, &at(arguments.paces, slot),
                is_busy ? splat(0) : period + splat(pace_radix * arguments.stamp));
    store_where(members, &at(arguments.slopes, slot), progress.slope);
    if (is_busy) arguments.busy.items[count_atomically(arguments.busy.next_count)] = item;
    if (arguments.rest.report != nullptr) report_rest(arguments, members, progress.slope, excess);
}

/// The largest change of a watched state in one step of the cells, as a share of its size.
template <class Cell>
TECIDO_INLINE Real step_and_watch(CopiedWords<Cell>& word, Real step_ms, Real current, unsigned count,
                                  const CellData& data) {
    Real old_values[Cell::watch_capacity];
    Real values[Cell::watch_capacity];
    Cell::watch(word, old_values);
    Cell::step(word, splat(0), step_ms, current, dither_for(count), data);
    Cell::watch(word, values);
    const int watched = Cell::watched();
    Real change = splat(0);
    TECIDO_UNROLL
    for (int index = 0; index < watched; ++index)
        change = max(change, abs(values[index] - old_values[index]));
    return change;
}

/// Brings the cells up to the end of the step, and gives their dV/dt. What V does not show, such as a
/// release of calcium, may be too quick for so long a step; it is then taken again in pieces.
template <class Cell>
TECIDO_INLINE Real catch_up(const SweepStepArguments& arguments, const ItemCells& cells, Real before,
                            Real current, Progress& progress) {
    const StepArguments& step = arguments.step;
    constexpr double largest_change = 0.03;
    constexpr int most_pieces = 64;
    const Real span_ms = progress.steps * splat(step.step_ms);
    CopiedWords<Cell> word(cells.stored);
    word[0] = before;
    // A stride is longer than the cells' longest update.
    int pieces = 1;
    while (any(cells.members & (progress.steps > splat(pieces * arguments.longest_period))) &&
           pieces < most_pieces)
        pieces *= 2;
    for (int done = 0; done < pieces;) {
        const Real change = step_and_watch<Cell>(word, span_ms / splat(pieces), current,
                                                 step.step * pieces + done, step.cell);
        progress.state_change += change;
        ++done;
        if (any(cells.members & (change > splat(largest_change))) && pieces < most_pieces) [[unlikely]] {
            word.restore();
            word[0] = before;
            progress.state_change = splat(0);
            pieces *= 4;
            done = 0;
        } else if (done < pieces && any(cells.members & has_failed<Cell>(word))) [[unlikely]] {
            break;
        }
    }
    word.save();
    check_cells<Cell>(step, word, cells.slot, cells.members, cells.stored);
    return (word[0] - before) / span_ms;
}

template <class Cell, class Operator>
TECIDO_INLINE void sweep_step(const SweepStepArguments& arguments, Index item) {
    const StepArguments& step = arguments.step;
    const ItemCells cells = find_cells<Cell>(step, item);
    const Index slot = cells.slot;
    const Mask members = cells.members;
    if (!any(members)) return;
    const Real pace = load_at(arguments.paces, slot);
    const Real before = load_at(arguments.calm_before, slot);
    const Real level = load_at(step.beats.level_mV, slot);
    const Real current = stimulus_at(step, slot) + ExplicitStage<Operator>::current(step.diffusion, slot);
    const Real stamp = floor(pace * splat(1.0 / pace_radix));
    const Real ahead = splat(arguments.stamp) - stamp;
    Progress progress{current + load_at(arguments.reactions, slot), load_at(arguments.slopes, slot),
                      select(ahead > splat(0), ahead, ahead + splat(stamp_cycle)),
                      pace - stamp * splat(pace_radix), splat(0)};
    const Mask is_due =
        (progress.period <= splat(arguments.due_period)) |
        (abs(progress.slope - progress.last_slope) * progress.steps * splat(arguments.per_slope_change) >
         splat(1));
    const bool changes_pace = any(members & is_due);
    const bool was_busy = any(members & (pace == splat(0)));
    Real after = before;
    if (was_busy) {
        after = load_at(step.after, slot);
        progress = {(after - load_at(step.before, slot)) * splat(1 / step.step_ms), progress.last_slope,
                    splat(1), splat(0), splat(0)};
        store_where(members, &at(arguments.reactions, slot), progress.slope - current);
        for (void* rise : arguments.rises) {
            if (rise != nullptr) store_where(members, &at(rise, slot), splat(0));
        }
    } else {
        if (changes_pace) {
            // The lanes of other groups advance too, and must stay finite.
            progress.steps = select(members, progress.steps, splat(1));
            progress.slope = catch_up<Cell>(arguments, cells, before, current, progress);
            store_where(members, &at(arguments.reactions, slot), progress.slope - current);
        }
        add_dithered(after, progress.slope * splat(arguments.span * step.step_ms), dither_for(step.step));
        store_where(members, &at(step.after, slot), after);
        observe_lanes(step.beats, slot, members, level, before, after, current, step.start_ms, step.step_ms);
    }
    if (arguments.next_mean != nullptr) store_where(members, &at(arguments.next_mean, slot), after);
    if (changes_pace) set_pace(arguments, item, slot, members, progress);
}

}  // namespace tecido::kernel
