#pragma once

#include "device/array.hpp"
#include "device/kernels/index.hpp"
#include "linalg/sparse_matrix.hpp"

namespace tecido {

/// Compressed rows on a device. A row's columns may be in any order, and repeated ones add.
struct DeviceMatrix {
    DeviceArray<kernel::Offset> first;  ///< of each row, and the end
    DeviceArray<kernel::Index> columns;
    DeviceArray<double> values;

    [[nodiscard]] int rows() const { return static_cast<int>(first.size()) - 1; }
};

DeviceMatrix upload_matrix(Device& device, const SparseMatrix& matrix);

}  // namespace tecido
