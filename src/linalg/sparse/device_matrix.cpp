#include "linalg/sparse/device_matrix.hpp"

namespace tecido {

std::optional<IndexRange> take_rows(const Part& part, const Sites& nodes) {
    if (part.team.size() == 1 ||
        nodes.numbering().owned < std::max(fewest_shared_rows, part_grain * part.team.size()))
        return std::nullopt;
    return take_slots(part, nodes);
}

DeviceMatrix upload_matrix(Device& device, const SparseMatrix& matrix) {
    const std::size_t count = matrix.entries.size();
    DeviceMatrix result{{device, std::vector<kernel::Offset>(matrix.first.begin(), matrix.first.end())},
                        {device, count},
                        {device, count}};
    // Small buffers stay in the cache, and need no fresh pages.
    constexpr std::size_t block = 1 << 18;
    std::vector<kernel::Index> columns;
    std::vector<double> values;
    for (std::size_t first = 0; first < count; first += block) {
        const auto entries = std::span(matrix.entries).subspan(first, std::min(block, count - first));
        columns.resize(entries.size());
        values.resize(entries.size());
        std::ranges::transform(entries, columns.begin(), &SparseMatrix::Entry::column);
        std::ranges::transform(entries, values.begin(), &SparseMatrix::Entry::value);
        result.columns.write(first, columns);
        result.values.write(first, values);
    }
    return result;
}

}  // namespace tecido
