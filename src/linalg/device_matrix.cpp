#include "linalg/device_matrix.hpp"

namespace tecido {

DeviceMatrix upload_matrix(Device& device, const SparseMatrix& matrix) {
    std::vector<kernel::Index> columns;
    std::vector<double> values;
    columns.reserve(matrix.entries.size());
    values.reserve(matrix.entries.size());
    for (const auto& [column, value] : matrix.entries) {
        columns.push_back(column);
        values.push_back(value);
    }
    return {{device, std::vector<kernel::Offset>(matrix.first.begin(), matrix.first.end())},
            {device, columns},
            {device, values}};
}

}  // namespace tecido
