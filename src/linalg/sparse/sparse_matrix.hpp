#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/host.hpp"
#include "base/large_vector.hpp"
#include "base/slab.hpp"

namespace tecido {

class Team;

/// A matrix on the host in compressed sparse rows, each sorted by column. An MPI rank may hold only a range
/// of the rows.
struct SparseMatrix {
    struct Entry {
        int column;
        double value;
    };

    int columns = 0;
    std::vector<std::int64_t> first = {0};  ///< where each held row starts in `entries`, and the end
    LargeVector<Entry> entries;
    int rows_before = 0;  ///< the number of rows ahead of the held ones
    int rows_after = 0;

    [[nodiscard]] IndexRange held() const {
        return {rows_before, rows_before + static_cast<int>(first.size()) - 1};
    }
    [[nodiscard]] int rows() const { return held().end + rows_after; }
    /// The smallest range that contains the column of every entry.
    [[nodiscard]] IndexRange reach() const;
    [[nodiscard]] std::span<const Entry> operator[](int row) const {
        return {entries.data() + first[row - rows_before], entries.data() + first[row - rows_before + 1]};
    }
};

using SparseRow = std::vector<SparseMatrix::Entry>;

/// `fill(row, entries)` appends a row's entries, in any order; those of one column are added. It is called
/// once for each row, on several threads at once.
SparseMatrix build_matrix(int rows, int columns, const std::function<void(int row, SparseRow& entries)>& fill,
                          std::optional<IndexRange> held = {});

/// The result holds the rows in `matrix.reach()`, or all rows if `matrix` holds all of its own.
SparseMatrix transposed(const SparseMatrix& matrix);

/// The product of three factors, which never stores a product of two. The result holds the same rows as
/// `left`, and each other factor must hold the rows that the one before it reaches.
SparseMatrix product(const SparseMatrix& left, const SparseMatrix& middle, const SparseMatrix& right);

/// Collective. Gives the rows `wanted`, each added up over the members that hold it.
SparseMatrix collect(Team& team, SparseMatrix matrix, IndexRange wanted);

/// Calls `work(row)` for each row, on all threads.
template <class Work>
void for_each_row(IndexRange rows, const Work& work) {
    parallel_ranges(rows.size(), 4096, [&](std::int64_t begin, std::int64_t end) {
        for (auto row = static_cast<int>(rows.begin + begin); row < rows.begin + end; ++row) work(row);
    });
}

}  // namespace tecido
