#pragma once

#include <utility>

#include "device/kernels/cpu_math.hpp"

namespace tecido::kernel {

/// Where lane `index` of one result of a transposition round comes from, with the lanes of the
/// second operand counted after those of the first. Rounds 1 and 2 transpose within groups of four
/// lanes, which is cheap on x86; later ones exchange whole groups.
constexpr int transposed_lane(int distance, int upper, int index) {
    const int group = index / 4 * 4;
    if (distance == 1) return group + 2 * upper + index % 4 / 2 + (index % 2) * lanes;
    if (distance == 2) return group + 2 * upper + index % 2 + (index % 4 / 2) * lanes;
    return (index & ~distance) + upper * distance + ((index & distance) != 0 ? lanes : 0);
}

template <int Distance, int... Lane>
TECIDO_INLINE void transpose(Real* rows, std::integer_sequence<int, Lane...> all) {
    if constexpr (Distance < lanes) {
        TECIDO_UNROLL
        for (int row = 0; row < lanes; ++row) {
            if ((row & Distance) != 0) continue;
            const Real first = rows[row];
            const Real second = rows[row + Distance];
            rows[row] = __builtin_shufflevector(first, second, transposed_lane(Distance, 0, Lane)...);
            rows[row + Distance] =
                __builtin_shufflevector(first, second, transposed_lane(Distance, 1, Lane)...);
        }
        transpose<2 * Distance>(rows, all);
    }
}

/// Interpolates all columns of a table at `position`, in rows from the table's row 0. A row holds
/// groups of `lanes` values followed by their slopes. Reading each lane's row whole and transposing
/// takes far fewer instructions than a gather for each column.
template <int Columns>
TECIDO_INLINE void interpolate_row(const Scalar* row_zero, Real position, Real* column) {
    constexpr int row_size = 2 * Columns;
    const Real row = floor(position);
    const Real fraction = position - row;
    const Mask start = __builtin_convertvector(row, Mask) * row_size;
    TECIDO_UNROLL
    for (int first = 0; first < Columns; first += lanes) {
        Real block[lanes];
        TECIDO_UNROLL
        for (int index = 0; index < lanes; ++index) {
            const Scalar* values = row_zero + start[index] + Offset{2} * first;
            block[index] = load(values) + fraction[index] * load(values + lanes);
        }
        transpose<1>(block, std::make_integer_sequence<int, lanes>());
        // The first two rounds leave the middle two of every four rows exchanged.
        TECIDO_UNROLL
        for (int index = 0; index < lanes; ++index) {
            column[first + index] = block[(index & ~3) | (index & 1) << 1 | (index & 2) >> 1];
        }
    }
}

}  // namespace tecido::kernel
