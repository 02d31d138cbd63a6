#pragma once

#include "device/array.hpp"
#include "device/kernels/index.hpp"
#include "linalg/sparse_matrix.hpp"
#include "parallel/part.hpp"

namespace tecido {

/// Compressed rows on a device. A row's columns may be in any order, and repeated ones add.
struct DeviceMatrix {
    DeviceArray<kernel::Offset> first;  ///< of each row, and the end
    DeviceArray<kernel::Index> columns;
    DeviceArray<double> values;
    /// If the rows are shared among parts, this one's. The others are empty here.
    std::optional<IndexRange> part_rows;

    [[nodiscard]] int rows() const { return static_cast<int>(first.size()) - 1; }
    [[nodiscard]] IndexRange own_rows() const { return part_rows.value_or(IndexRange{0, rows()}); }
};

/// A system with fewer rows is solved whole by each part, and so is such a level of its multigrid.
inline constexpr int fewest_shared_rows = 4096;

/// Collective. The `part_rows` of a matrix with a row for each slot.
std::optional<IndexRange> take_rows(const Part& part, const Sites& nodes);

DeviceMatrix upload_matrix(Device& device, const SparseMatrix& matrix);

}  // namespace tecido
