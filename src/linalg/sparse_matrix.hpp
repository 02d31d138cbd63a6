#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace tecido {

/// Compressed rows on the host, each in the order of its columns.
struct SparseMatrix {
    struct Entry {
        int column;
        double value;
    };

    int columns = 0;
    std::vector<std::int64_t> first = {0};  ///< of each row, and the end
    std::vector<Entry> entries;

    [[nodiscard]] int rows() const { return static_cast<int>(first.size()) - 1; }
    [[nodiscard]] std::span<const Entry> operator[](int row) const {
        return {entries.data() + first[row], entries.data() + first[row + 1]};
    }
};

/// `fill(row, entries)` appends a row's entries, in any order; those of one column are added. It is called
/// once for each row, on several threads at once.
SparseMatrix build_matrix(
    int rows, int columns,
    const std::function<void(int row, std::vector<SparseMatrix::Entry>& entries)>& fill);

SparseMatrix transposed(const SparseMatrix& matrix);
SparseMatrix product(const SparseMatrix& left, const SparseMatrix& right);

/// Of three factors, without the memory for a product of two.
SparseMatrix product(const SparseMatrix& left, const SparseMatrix& middle, const SparseMatrix& right);

}  // namespace tecido
