#include "linalg/neighbour_weights.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/host.hpp"

namespace tecido {

double NeighbourWeights::device_bytes(Precision precision) const {
    return static_cast<double>(weights.size() * scalar_bytes(precision) +
                               (patterns.size() + neighbours.size()) * sizeof(kernel::Index));
}

void NeighbourWeights::append_row(int slot, double factor, std::vector<SparseMatrix::Entry>& entries) const {
    const std::int64_t segment = slot / segment_width;
    const auto append = [&](int neighbour, double weight) {
        if (weight != 0 && factor != 0) entries.push_back({neighbour, factor * weight});
    };
    for (int index = 0; index < arms; ++index) {
        const kernel::Arm arm = kernel::arm_of(arms, index);
        const int row = kernel::row_of(arm);
        const int offset =
            row < 0 ? 0 : neighbours[(is_full_box ? 0 : segment * kernel::rows_reached(arms)) + row];
        append(slot + offset + arm.x, arm_weight(slot, index));
    }
    if (arms != sparse) return;
    for (std::int64_t entry = patterns[segment]; entry < patterns[segment + 1]; ++entry) {
        const std::int64_t at = entry * segment_width + slot % segment_width;
        append(neighbours[at], weights[at]);
    }
}

double NeighbourWeights::row_sum(int slot) const {
    const std::int64_t pattern = patterns[slot / segment_width];
    const std::int64_t first = arms == sparse ? pattern : pattern * arms;
    const std::int64_t end = arms == sparse ? patterns[slot / segment_width + 1] : first + arms;
    double sum = 0;
    for (std::int64_t entry = first; entry < end; ++entry)
        sum += weights[entry * segment_width + slot % segment_width];
    return sum;
}

NeighbourWeights pack_rows(int rows, int segment_width,
                           const std::function<void(int, std::vector<SparseMatrix::Entry>&)>& fill) {
    const int segments = (rows + segment_width - 1) / segment_width;
    NeighbourWeights result{.segment_width = segment_width,
                            .patterns = std::vector<kernel::Index>(segments + 1)};
    const auto for_each_row = [&](const auto& visit) {
        parallel_ranges(segments, 256, [&](std::int64_t begin, std::int64_t end) {
            std::vector<SparseMatrix::Entry> entries;
            for (auto row = static_cast<int>(begin * segment_width);
                 row < std::min<std::int64_t>(rows, end * segment_width); ++row) {
                entries.clear();
                fill(row, entries);
                visit(row / segment_width, row % segment_width, entries);
            }
        });
    };
    for_each_row([&](int segment, int, const auto& entries) {
        result.patterns[segment + 1] =
            std::max(result.patterns[segment + 1], static_cast<int>(entries.size()));
    });
    std::partial_sum(result.patterns.begin(), result.patterns.end(), result.patterns.begin());
    result.weights.resize(static_cast<std::size_t>(result.patterns.back()) * segment_width);
    result.neighbours.resize(result.weights.size());
    for_each_row([&](int segment, int lane, const auto& entries) {
        const std::int64_t first = result.patterns[segment];
        for (std::int64_t entry = 0; entry < result.patterns[segment + 1] - first && !entries.empty();
             ++entry) {
            // Padding reads what the row has just read, with a weight of zero.
            const std::int64_t at = (first + entry) * segment_width + lane;
            result.neighbours[at] = entries[std::min(entry, std::ssize(entries) - 1)].column;
            if (entry < std::ssize(entries)) result.weights[at] = entries[entry].value;
        }
    });
    return result;
}

DeviceOperator::DeviceOperator(Device& device, Precision precision, const NeighbourWeights& source)
    : weights_(device, precision, source.weights), patterns_(upload_array(device, source.patterns)) {
    data_.weights = weights_.data();
    data_.patterns = reinterpret_cast<const kernel::Index*>(patterns_.get());
    if (source.is_full_box) {
        std::ranges::copy(source.neighbours, data_.box_row_offsets);
    } else {
        neighbours_ = upload_array(device, source.neighbours);
        data_.neighbours = reinterpret_cast<const kernel::Index*>(neighbours_.get());
    }
}

std::string operator_type(int arms) {
    return arms == NeighbourWeights::sparse ? "SparseRows" : fmt::format("Stencil<{}>", arms);
}

}  // namespace tecido
