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
    // Buffers that serve again need no fresh pages.
    constexpr std::size_t block = 1 << 20;
    LargeVector<kernel::Index> columns;
    LargeVector<double> values;
    for (std::size_t first = 0; first < count; first += block) {
        const auto entries = std::span(matrix.entries).subspan(first, std::min(block, count - first));
        columns.resize(entries.size());
        values.resize(entries.size());
        parallel_ranges(std::ssize(entries), 1 << 16, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t at = begin; at < end; ++at) {
                columns[at] = entries[at].column;
                values[at] = entries[at].value;
            }
        });
        result.columns.write(first, columns);
        result.values.write(first, values);
    }
    return result;
}

}  // namespace tecido
