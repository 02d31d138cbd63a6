#include "linalg/sparse/sparse_matrix.hpp"

#include <algorithm>
#include <numeric>

#include "parallel/row_blocks.hpp"

namespace tecido {

namespace {

using Entry = SparseMatrix::Entry;

/// Adds up the terms of one row by column. A hash table, unlike an array over all columns, stays in
/// the cache and costs a thread no memory to speak of.
class RowSum {
public:
    void add(int column, double value) {
        const std::size_t slot = find(column);
        if (table_[slot].column == column) {
            table_[slot].value += value;
        } else {
            insert(slot, {column, value});
        }
    }

    void add_scaled(double factor, std::span<const Entry> row) {
        for (const auto& [column, value] : row) add(column, factor * value);
    }

    /// Calls `take(entry)` in the order in which the columns first came, and starts a new row.
    template <class Take>
    void drain(const Take& take) {
        for (const std::size_t slot : used_) {
            take(table_[slot]);
            table_[slot] = vacant;
        }
        used_.clear();
    }

private:
    static constexpr Entry vacant = {-1, 0};

    [[nodiscard]] std::size_t find(int column) const {
        std::size_t slot = static_cast<std::uint64_t>(column) * 0x9E3779B97F4A7C15 >> (64 - bits_);
        while (table_[slot].column != column && table_[slot].column != vacant.column) {
            slot = (slot + 1) & (table_.size() - 1);
        }
        return slot;
    }

    void insert(std::size_t slot, Entry entry) {
        table_[slot] = entry;
        used_.push_back(slot);
        if (4 * used_.size() > table_.size()) grow();
    }

    void grow() {
        std::vector<Entry> old(std::size_t{1} << ++bits_, vacant);
        old.swap(table_);
        for (std::size_t& slot : used_) {
            const Entry entry = old[slot];
            slot = find(entry.column);
            table_[slot] = entry;
        }
    }

    int bits_ = 10;
    std::vector<Entry> table_ = std::vector<Entry>(std::size_t{1} << bits_, vacant);
    std::vector<std::size_t> used_;
};

/// `add_row(row, sum)` gives the terms of a row. Each range of rows has its own copy of it, so it may
/// hold scratch space.
template <class AddRow>
SparseMatrix sum_rows(int all_rows, IndexRange held, int columns, const AddRow& add_row) {
    const int rows = held.size();
    const int grain = std::clamp(rows / 256, 64, 16384);
    SparseMatrix matrix{.columns = columns,
                        .first = std::vector<std::int64_t>(rows + std::size_t{1}),
                        .rows_before = held.begin,
                        .rows_after = all_rows - held.begin - rows};
    std::vector<std::vector<Entry>> parts(rows / grain + 1);
    parallel_ranges(rows, grain, [&](std::int64_t begin, std::int64_t end) {
        AddRow add_own_row = add_row;
        RowSum sum;
        std::vector<Entry> part;
        for (int row = begin; row < end; ++row) {
            const std::ptrdiff_t start = std::ssize(part);
            add_own_row(held.begin + row, sum);
            sum.drain([&](const Entry& entry) { part.push_back(entry); });
            std::ranges::sort(part.begin() + start, part.end(), {}, &Entry::column);
            matrix.first[row + 1] = std::ssize(part) - start;
        }
        part.shrink_to_fit();
        parts[begin / grain] = std::move(part);
    });
    std::partial_sum(matrix.first.begin(), matrix.first.end(), matrix.first.begin());
    matrix.entries.resize(matrix.first.back());
    parallel_ranges(rows, grain, [&](std::int64_t begin, std::int64_t) {
        std::ranges::copy(std::exchange(parts[begin / grain], {}),
                          matrix.entries.data() + matrix.first[begin]);
    });
    return matrix;
}

}  // namespace

IndexRange SparseMatrix::reach() const {
    if (entries.empty()) return {};
    const auto [lowest, highest] = std::ranges::minmax(entries, {}, &Entry::column);
    return {lowest.column, highest.column + 1};
}

SparseMatrix build_matrix(int rows, int columns,
                          const std::function<void(int row, std::vector<Entry>& entries)>& fill,
                          std::optional<IndexRange> held) {
    return sum_rows(rows, held.value_or(IndexRange{0, rows}), columns,
                    [&, terms = std::vector<Entry>()](int row, RowSum& sum) mutable {
                        terms.clear();
                        fill(row, terms);
                        sum.add_scaled(1, terms);
                    });
}

SparseMatrix transposed(const SparseMatrix& matrix) {
    const IndexRange held =
        matrix.held().size() == matrix.rows() ? IndexRange{0, matrix.columns} : matrix.reach();
    SparseMatrix result{.columns = matrix.rows(),
                        .first = std::vector<std::int64_t>(held.size() + std::size_t{1}),
                        .entries = LargeVector<Entry>(matrix.entries.size()),
                        .rows_before = held.begin,
                        .rows_after = matrix.columns - held.end};
    for (const Entry& entry : matrix.entries) ++result.first[entry.column - held.begin];
    std::partial_sum(result.first.begin(), result.first.end(), result.first.begin());
    // Filling each row from its end leaves `first` at its start.
    for (int row = matrix.held().end - 1; row >= matrix.held().begin; --row) {
        for (const auto& [column, value] : matrix[row])
            result.entries[--result.first[column - held.begin]] = {row, value};
    }
    return result;
}

SparseMatrix product(const SparseMatrix& left, const SparseMatrix& middle, const SparseMatrix& right) {
    return sum_rows(
        left.rows(), left.held(), right.columns, [&, partial = RowSum()](int row, RowSum& sum) mutable {
            for (const auto& [column, value] : left[row]) partial.add_scaled(value, middle[column]);
            partial.drain([&](const Entry& entry) { sum.add_scaled(entry.value, right[entry.column]); });
        });
}

SparseMatrix collect(Team& team, SparseMatrix matrix, IndexRange wanted) {
    if (team.size() == 1) return matrix;
    auto blocks = trade_rows<SparseMatrix::Entry>(team, matrix.held(), matrix.first, matrix.entries, wanted);
    matrix.entries = LargeVector<Entry>();
    std::erase_if(blocks, [](const auto& block) { return block.rows.empty(); });
    const auto fill = [&](int row, SparseRow& entries) {
        for (const auto& block : blocks) entries.insert(entries.end(), block[row].begin(), block[row].end());
    };
    return build_matrix(matrix.rows(), matrix.columns, fill, wanted);
}

}  // namespace tecido
