#pragma once

#include "codegen/kernels/cell.hpp"
#include "linalg/sparse/kernels/operators.hpp"
#include "physics/cardiac/kernels/beats.hpp"
#include "physics/cardiac/kernels/front.hpp"

namespace tecido::kernel {

/// The current of diffusion after one more explicit stage, in mV/ms.
template <class Operator>
struct ExplicitStage {
    static constexpr bool ends_step = true;

    TECIDO_INLINE static Real current(const StageData& stage, Index slot) {
        const auto* input = static_cast<const Scalar*>(stage.input);
        const Real centre = load(input + slot);
        const Real first = stage.first == nullptr ? splat(0) : load_at(stage.first, slot);
        const Real older = stage.older == nullptr ? splat(0) : load_at(stage.older, slot);
        const Real change = splat(stage.weight) * Operator::rate(stage.rates, input, slot, centre);
        if (stage.first == nullptr)
            return change + splat(stage.weight) * front_current<Operator>(stage.front, input, slot);
        const Real sum = centre + first + change;
        return sum + splat(stage.carry) * (sum - older);
    }
};

/// The current of the step before, which an implicit solve then corrects.
struct LaggedCurrent {
    static constexpr bool ends_step = false;

    TECIDO_INLINE static Real current(const StageData& stage, Index slot) {
        return load_at(stage.input, slot);
    }
};

template <class Operator>
TECIDO_INLINE void diffuse(const DiffuseArguments& arguments, Index item) {
    store_at(arguments.output, item * lanes, ExplicitStage<Operator>::current(arguments.stage, item * lanes));
}

/// Names the state that failed in the first such lane, from the values just stored.
template <class Cell>
TECIDO_COLD void report_failure(FailureCode* failure, FailureCode step_code, Index slot, Mask failed,
                                const Scalar* words) {
    int index = 0;
    while (!lane(failed, index)) ++index;
    lower_atomically(failure, step_code | static_cast<FailureCode>(slot + index) << failure_slot_shift |
                                  failed_state<Cell>(words, index));
}

/// The cells of one item of a launch.
struct ItemCells {
    Index slot;
    Mask members;
    Scalar* stored;
};

template <class Cell>
TECIDO_INLINE ItemCells find_cells(const StepArguments& arguments, Index item) {
    const Index cell = item * lanes;
    Index slot = cell;
    unsigned member_bits = arguments.count - cell >= lanes ? ~0U : (1U << (arguments.count - cell)) - 1;
    if (arguments.segments != nullptr) {
        const GroupSegment entry = arguments.segments[static_cast<unsigned>(cell) / segment_width];
        const int within = static_cast<int>(static_cast<unsigned>(cell) % segment_width);
        slot = entry.segment * segment_width + within;
        member_bits = entry.members >> within;
    }
    return {slot, lanes_in(member_bits),
            static_cast<Scalar*>(arguments.cells) + first_word(cell, Cell::words() - 1)};
}

TECIDO_INLINE Real stimulus_at(const StepArguments& arguments, Index slot) {
    const Real given = arguments.stimulus == nullptr ? splat(0) : load_at(arguments.stimulus, slot);
    return arguments.outside_current == nullptr ? given : given + load_at(arguments.outside_current, slot);
}

/// For words that have been saved.
template <class Cell, class Words>
TECIDO_INLINE void check_cells(const StepArguments& arguments, Words& word, Index slot, Mask members,
                               const Scalar* stored) {
    if (const Mask failed = members & has_failed<Cell>(word); any(failed)) [[unlikely]] {
        report_failure<Cell>(arguments.failure, arguments.step_code, slot, failed, stored);
    }
}

/// The last stage of diffusion, then the reaction, then the measurements, in one trip through
/// memory. The result is that of taking them one after another.
template <class Cell, class Diffusion>
TECIDO_INLINE void cardiac_step(const StepArguments& arguments, Index item) {
    const auto [slot, members, stored] = find_cells<Cell>(arguments, item);
    if (!any(members)) return;

    CellWords<Cell> word(stored);
    const Real before = load_at(arguments.before, slot);
    const Real level = load_at(arguments.beats.level_mV, slot);
    const Real stimulus = stimulus_at(arguments, slot);

    word[0] = before;
    const Real applied = stimulus + Diffusion::current(arguments.diffusion, slot);
    advance_cell<Cell>(word, arguments.step, arguments.start_ms, applied, members, arguments.cell);

    word.save();
    store_where(members, &at(arguments.after, slot), word[0]);
    check_cells<Cell>(arguments, word, slot, members, stored);
    if (!Diffusion::ends_step) return;
    observe_lanes(arguments.beats, slot, members, level, before, word[0], applied, arguments.start_ms,
                  arguments.step_ms);
}

template <class Operator>
TECIDO_INLINE void find_sources(const SourceArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const Real given = arguments.electrodes == nullptr ? splat(0) : load_at(arguments.electrodes, slot);
    const Real rate = Operator::rate(arguments.rates, static_cast<const Scalar*>(arguments.voltage), slot,
                                     load_at(arguments.voltage, slot));
    store_at(arguments.output, slot, given + load_at(arguments.capacitances, slot) * rate);
}

}  // namespace tecido::kernel
