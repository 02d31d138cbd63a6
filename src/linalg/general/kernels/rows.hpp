#pragma once

#include "device/kernels/scalar.hpp"

namespace tecido::kernel {

/// The system's own matrix.
struct ExactRows {
    const Offset* first;
    const Index* columns;
    const double* values;
};

/// Aligned, so that a GPU reads it at once.
struct alignas(8) ShortEntry {
    Index column;
    float value;
};

/// A matrix of the multigrid. Repeated columns add.
struct ShortRows {
    Offset* first;
    ShortEntry* entries;
    /// Null for a transfer between levels. A level's matrix keeps it apart and in double precision, so that
    /// rows have their exact sums: these are all that holds a good conductor that floats in a poor one.
    double* diagonal;
};

struct ShortRow {
    ShortEntry* start;
    ShortEntry* stop;

    [[nodiscard]] TECIDO_INLINE ShortEntry* begin() const { return start; }
    [[nodiscard]] TECIDO_INLINE ShortEntry* end() const { return stop; }
};

TECIDO_INLINE ShortRow entries_of(const ShortRows& matrix, Index row) {
    return {matrix.entries + matrix.first[row], matrix.entries + matrix.first[row + 1]};
}

TECIDO_INLINE double row_times(const ShortRows& matrix, Index row, const double* vector) {
    double sum = matrix.diagonal == nullptr ? 0 : matrix.diagonal[row] * vector[row];
    for (const ShortEntry entry : entries_of(matrix, row)) sum += entry.value * vector[entry.column];
    return sum;
}

/// One to one, and as good as random.
TECIDO_INLINE unsigned scrambled(unsigned bits) {
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 15) * 2654435769U;
    return bits ^ bits >> 15;
}

}  // namespace tecido::kernel
