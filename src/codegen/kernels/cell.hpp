#pragma once

// What surrounds a generated cell. A Cell type gives:
//   capacity, words(), changing_words(), states(), substeps(), substep_ms()
//   turn(state), which is higher for states that see the others' new values
//   step(word, time_ms, step_ms, stimulus, dither, data), which advances the words by one sub-step
// and, if it is adaptive:
//   watch_capacity, watched(), and watch(word, value), which gives the watched states over their sizes

#include "codegen/kernels/cell_data.hpp"
#include "device/kernels/dialect.hpp"

namespace tecido::kernel {

/// Cells are stored in tiles: one word of `tile` cells, then their next word. Accesses are as wide
/// as with an array for each word, but form one stream through memory.
constexpr int tile = TECIDO_TILE;

/// Where a cell's words start, in an array that holds `words` for each cell.
TECIDO_INLINE Offset first_word(Index cell, int words) {
    const auto position = static_cast<unsigned>(cell);
    return static_cast<Offset>(position / tile) * (Offset{words} * tile) + position % tile;
}

TECIDO_INLINE Real uniform(const CellData& data, int index) {
    return splat(static_cast<const Scalar*>(data.uniforms)[index]);
}

template <class Cell>
TECIDO_COLD void compute_columns(Real voltage, CellData data, Real* column) {
    Cell::columns(voltage, data, column);
}

/// Gives the cell's functions of the voltage, from the table where that reaches.
template <class Cell>
TECIDO_INLINE void look_up(Real voltage, const CellData& data, Real* column) {
    const Mask inside = abs(voltage) < splat(Cell::table_reach_mV);
    interpolate_row<Cell::padded_columns>(static_cast<const Scalar*>(data.table_row_zero),
                                          select(inside, voltage, splat(0)) * splat(Cell::table_rows_per_mV),
                                          column);
    if (any(!inside)) [[unlikely]] {
        Real computed[Cell::used_columns];
        compute_columns<Cell>(voltage, data, computed);
        TECIDO_UNROLL
        for (int index = 0; index < Cell::used_columns; ++index)
            column[index] = select(inside, column[index], computed[index]);
    }
}

/// The words of the cells in one item: the voltage, and a copy of the rest from `stored` on.
template <class Cell>
class CopiedWords {
public:
    TECIDO_INLINE explicit CopiedWords(Scalar* stored) : stored_(stored) { restore(); }
    TECIDO_INLINE Real& operator[](int index) { return words_[index]; }
    TECIDO_INLINE void restore() {
        const int words = Cell::words();
        TECIDO_UNROLL
        for (int index = 1; index < words; ++index) words_[index] = load(stored_ + Offset{index - 1} * tile);
    }
    TECIDO_INLINE void save() const { save(stored_, false); }

    /// To any place. Parameters are left out unless it `is_new`.
    TECIDO_INLINE void save(Scalar* place, bool is_new) const {
        const int words = Cell::words();
        TECIDO_UNROLL
        for (int index = 1; index < words; ++index) {
            if (index < Cell::changing_words() || is_new)
                store(place + Offset{index - 1} * tile, words_[index]);
        }
    }

private:
    Scalar* stored_;
    Real words_[Cell::capacity];
};

#ifdef __CUDACC__
// A GPU has the registers for all words, and hides the wait for them by asking at once.
template <class Cell>
using CellWords = CopiedWords<Cell>;
#else
/// A CPU would only copy them to the stack, so it works on them in place.
template <class Cell>
class CellWords {
public:
    explicit CellWords(Scalar* stored) : stored_(reinterpret_cast<Real*>(stored)) {}
    TECIDO_INLINE Real& operator[](int index) { return index == 0 ? voltage_ : stored_[index - 1]; }
    void save() const {}

private:
    Real* stored_;
    Real voltage_ = {};
};
#endif

/// Beyond this a state counts as infinite.
constexpr double largest_state = 1e30;

/// The lanes in which some state is NaN or has blown up.
template <class Cell, class Words>
TECIDO_INLINE Mask has_failed(Words& word) {
    const int states = Cell::states();
    Real sums[2] = {word[0], splat(0)};
    TECIDO_UNROLL
    for (int state = 1; state < states; ++state) sums[state % 2] += word[state];
    return !(abs(sums[0] + sums[1]) < splat(largest_state));
}

template <class Cell>
TECIDO_INLINE void advance_cell(CellWords<Cell>& word, unsigned step, double time_ms, Real stimulus,
                                Mask members, const CellData& data) {
    const int substeps = Cell::substeps();
#ifdef __CUDACC__
#pragma unroll 1
#else
#pragma GCC unroll 1
#endif
    for (int substep = 0; substep < substeps; ++substep) {
        Cell::step(word, splat(time_ms + substep * Cell::substep_ms()), splat(Cell::substep_ms()), stimulus,
                   dither_for(step * substeps + substep), data);
        // Another sub-step would spread a failure, and hide where it began.
        if (substep + 1 < substeps && any(members & has_failed<Cell>(word))) break;
    }
}

/// The state that failed first in lane `index`, from the words as stored after that step. Within a step, a
/// failure spreads to later turns, and as NaN to the rest of a group. Any state is more telling than the
/// voltage, which fails along with most of them.
template <class Cell>
TECIDO_INLINE int failed_state(const Scalar* stored, int index) {
    const int states = Cell::states();
    const double limit = largest_state / states;
    int first = 0;
    int first_rank = 0;
    for (int state = 1; state < states; ++state) {
        const Scalar value = stored[(state - 1) * tile + index];
        if (value < limit && value > -limit) continue;
        const int rank = 2 * Cell::turn(state) + (value >= limit || value <= -limit ? 0 : 1);
        if (first != 0 && rank >= first_rank) continue;
        first = state;
        first_rank = rank;
    }
    return first;
}

}  // namespace tecido::kernel
