#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/index_range.hpp"

namespace tecido {

/// Compressed rows on the host, each in the order of its columns. A rank may hold just some of them.
struct SparseMatrix {
    struct Entry {
        int column;
        double value;
    };

    int columns = 0;
    std::vector<std::int64_t> first = {0};  ///< of each row, and the end
    std::vector<Entry> entries;
    int rows_before = 0;  ///< that are not held
    int rows_after = 0;

    [[nodiscard]] IndexRange held() const {
        return {rows_before, rows_before + static_cast<int>(first.size()) - 1};
    }
    [[nodiscard]] int rows() const { return held().end + rows_after; }
    /// The least range with all columns that are used.
    [[nodiscard]] IndexRange reach() const;
    [[nodiscard]] std::span<const Entry> operator[](int row) const {
        return {entries.data() + first[row - rows_before], entries.data() + first[row - rows_before + 1]};
    }
};

/// `fill(row, entries)` appends a row's entries, in any order; those of one column are added. It is called
/// once for each row, on several threads at once.
SparseMatrix build_matrix(int rows, int columns,
                          const std::function<void(int row, std::vector<SparseMatrix::Entry>& entries)>& fill,
                          std::optional<IndexRange> held = {});

/// It holds the rows of the matrix's reach; of a whole matrix, all.
SparseMatrix transposed(const SparseMatrix& matrix);
/// It holds the rows that `left` holds, and `right` must hold their reach.
SparseMatrix product(const SparseMatrix& left, const SparseMatrix& right);

/// Of three factors, without the memory for a product of two.
SparseMatrix product(const SparseMatrix& left, const SparseMatrix& middle, const SparseMatrix& right);

}  // namespace tecido
