#include "linalg/sparse/neighbour_weights.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace tecido {

namespace {

/// By a stencil's number of arms, and by arm: the row that it ends in, and its step along x.
constexpr auto rows_and_steps = [] {
    std::array<std::array<std::array<int, 2>, 18>, 19> table = {};
    for (const int arms : {2, 4, 6, 8, kernel::long_arms, 18}) {
        for (int index = 0; index < arms; ++index)
            table[arms][index] = {kernel::row_of(kernel::arm_of(arms, index)), kernel::arm_of(arms, index).x};
    }
    return table;
}();

template <class Term>
double sum_over_row(const NeighbourWeights& rows, int slot, const Term& term_of) {
    const bool is_sparse = rows.arms == NeighbourWeights::sparse;
    const int segment = slot / rows.segment_width;
    const std::int64_t first = std::int64_t{rows.patterns[segment]} * (is_sparse ? 1 : rows.arms);
    const std::int64_t end = is_sparse ? rows.patterns[segment + 1] : first + rows.arms;
    const int lane = slot % rows.segment_width;
    double sum = 0;
    for (std::int64_t entry = first; entry < end; ++entry)
        sum += term_of(rows.weights[entry * rows.segment_width + lane]);
    return sum;
}

}  // namespace

void NeighbourWeights::allow_halving(double largest_weight) {
    // Few patterns stay in the cache anyway, and their rounding would not average out.
    constexpr std::size_t fewest_weights = 1 << 20;
    constexpr int highest_exponent = 14;
    if (arms == kernel::halved_arms && weights.size() >= fewest_weights)
        half_unit = std::ldexp(1.0, std::ilogb(largest_weight) - highest_exponent);
}

double NeighbourWeights::device_bytes(Precision precision) const {
    return static_cast<double>(weights.size() * scalar_bytes(precision) +
                               (patterns.size() + neighbours.size()) * sizeof(kernel::Index));
}

void NeighbourWeights::append_row(int slot, double factor, SparseRow& entries) const {
    const std::int64_t segment = slot / segment_width;
    const auto append = [&](int neighbour, double weight) {
        if (weight != 0 && factor != 0) entries.push_back({neighbour, factor * weight});
    };
    if (arms != sparse) {
        const double* own =
            &weights[(std::int64_t{patterns[segment]} * arms - segment) * segment_width + slot];
        const kernel::Index* offsets =
            neighbours.data() + (is_full_box ? 0 : segment * kernel::rows_reached(arms));
        for (int index = 0; index < arms; ++index, own += segment_width) {
            const auto [row, x] = rows_and_steps[arms][index];
            append(slot + (row < 0 ? 0 : offsets[row]) + x, *own);
        }
        return;
    }
    for (std::int64_t entry = patterns[segment]; entry < patterns[segment + 1]; ++entry) {
        const std::int64_t at = entry * segment_width + slot % segment_width;
        append(neighbours[at], weights[at]);
    }
}

double NeighbourWeights::row_sum(int slot) const {
    return sum_over_row(*this, slot, [](double weight) { return weight; });
}

double NeighbourWeights::row_bound(int slot) const {
    return sum_over_row(*this, slot, [](double weight) { return weight + std::abs(weight); });
}

IndexRange NeighbourWeights::reach_of(IndexRange rows) const {
    IndexRange reach;
    if (rows.empty()) return reach;
    const std::int64_t first = rows.begin / segment_width;
    const std::int64_t last = rows.end / segment_width;
    if (arms == sparse) {
        for (auto at = std::int64_t{patterns[first]} * segment_width;
             at < std::int64_t{patterns[last]} * segment_width; ++at) {
            if (weights[at] != 0) reach = reach.around({neighbours[at], neighbours[at] + 1});
        }
        const bool reads_nothing = patterns[first] == patterns[last];
        return reach.empty() && !reads_nothing ? IndexRange{0, 1} : reach;
    }
    const auto shifted = [along = arms == kernel::long_arms ? 2 : 1](IndexRange slots, int offset) {
        return IndexRange{slots.begin + offset - along, slots.end + offset + along};
    };
    reach = shifted(rows, 0);
    const int others = kernel::rows_reached(arms);
    for (std::int64_t segment = is_full_box ? 0 : first; others > 0 && segment < (is_full_box ? 1 : last);
         ++segment) {
        const auto begin = static_cast<int>(segment) * segment_width;
        const IndexRange own = is_full_box ? rows : IndexRange{begin, begin + segment_width};
        const auto [least, most] =
            std::ranges::minmax(std::span(neighbours).subspan(segment * others, others));
        reach = reach.around(shifted(own, least)).around(shifted(own, most));
    }
    return reach;
}

NeighbourWeights pack_rows(int rows, int segment_width, const std::function<void(int, SparseRow&)>& fill,
                           std::optional<IndexRange> held) {
    const int segments = (rows + segment_width - 1) / segment_width;
    NeighbourWeights result{.segment_width = segment_width,
                            .patterns = std::vector<kernel::Index>(segments + 1)};
    const auto visit_rows = [&](const auto& visit) {
        parallel_ranges(segments, 256, [&](std::int64_t begin, std::int64_t end) {
            SparseRow entries;
            for (auto row = static_cast<int>(begin * segment_width);
                 row < std::min<std::int64_t>(rows, end * segment_width); ++row) {
                entries.clear();
                if (!held || held->contains(row)) fill(row, entries);
                visit(row / segment_width, row % segment_width, entries);
            }
        });
    };
    visit_rows([&](int segment, int, const auto& entries) {
        result.patterns[segment + 1] =
            std::max(result.patterns[segment + 1], static_cast<int>(entries.size()));
    });
    std::partial_sum(result.patterns.begin(), result.patterns.end(), result.patterns.begin());
    result.weights.resize(static_cast<std::size_t>(result.patterns.back()) * segment_width, 0);
    result.neighbours.resize(result.weights.size());
    visit_rows([&](int segment, int lane, const auto& entries) {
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

NeighbourWeights pack_rows(const SparseMatrix& matrix, int segment_width) {
    const auto fill = [&](int row, SparseRow& entries) {
        entries.assign(matrix[row].begin(), matrix[row].end());
    };
    return pack_rows(matrix.rows(), segment_width, fill, matrix.held());
}

DeviceOperator::DeviceOperator(Device& device, Precision precision, const NeighbourWeights& source,
                               IndexRange rows) {
    if (rows.empty()) return;
    const std::size_t width = source.segment_width;
    const std::size_t first = rows.begin / width;
    const std::size_t last = rows.end / width;
    if (source.arms == NeighbourWeights::sparse) {
        const std::size_t begin = source.patterns[first] * width;
        const std::size_t count = source.patterns[last] * width - begin;
        weights_ = ScalarArray(device, precision, count, 0, static_cast<std::int64_t>(begin));
        weights_.write(begin, std::span(source.weights).subspan(begin, count));
        patterns_ = upload_range(device, source.patterns, first, last + 1);
        // An entry without weight may point anywhere, but is still read.
        const IndexRange reach = source.reach_of(rows);
        std::vector<kernel::Index> columns(count);
        for (std::size_t at = 0; at < count; ++at)
            columns[at] =
                std::clamp(source.neighbours[begin + at], reach.begin, std::max(reach.begin, reach.end - 1));
        const Buffer own = upload_array(device, columns);
        neighbours_ = {own, own.get() - begin * sizeof(kernel::Index)};
    } else {
        upload_patterns(device, precision, source, rows);
        const std::size_t others = kernel::rows_reached(source.arms);
        if (source.is_full_box) std::ranges::copy(source.neighbours, data_.box_row_offsets);
        if (!source.is_full_box)
            neighbours_ = upload_range(device, source.neighbours, first * others, last * others);
    }
    data_.weights = halves_ ? halves_.get() : weights_.data();
    data_.patterns = reinterpret_cast<const kernel::Index*>(patterns_.get());
    data_.neighbours = reinterpret_cast<const kernel::Index*>(neighbours_.get());
}

void DeviceOperator::upload_weights(Device& device, Precision precision, const NeighbourWeights& source,
                                    std::span<const double> weights) {
    if (source.half_unit == 0 || !device.is_gpu() || precision != Precision::mixed) {
        weights_ = ScalarArray(device, precision, weights);
        return;
    }
    const int width = source.segment_width;
    const std::int64_t size = std::int64_t{source.arms} * width;
    const double per_unit = 1 / source.half_unit;
    LargeVector<std::uint16_t> halves(weights.size());
    parallel_ranges(std::ssize(weights), 1024 * size, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t first = begin, at = begin; first < end; first += size) {
            for (int arm = 0; arm < source.arms; ++arm) {
                for (int lane = 0; lane < width; ++lane)
                    halves[first + kernel::half_place(arm, lane)] = Eigen::numext::bit_cast<std::uint16_t>(
                        Eigen::half(static_cast<float>(weights[at++] * per_unit)));
            }
        }
    });
    halves_ = device.allocate(std::span(halves).size_bytes());
    device.upload(halves_.get(), halves.data(), std::span(halves).size_bytes());
    data_.half_unit = static_cast<float>(source.half_unit);
}

void DeviceOperator::upload_patterns(Device& device, Precision precision, const NeighbourWeights& source,
                                     IndexRange rows) {
    if (rows.size() == source.slots()) {
        upload_weights(device, precision, source, source.weights);
        patterns_ = upload_array(device, source.patterns);
        return;
    }
    const std::ptrdiff_t size = std::ptrdiff_t{source.arms} * source.segment_width;
    const int first = rows.begin / source.segment_width;
    std::vector<kernel::Index> patterns(source.patterns.begin() + first,
                                        source.patterns.begin() + rows.end / source.segment_width);
    std::unordered_map<kernel::Index, kernel::Index> places;
    std::vector<double> weights;
    for (kernel::Index& pattern : patterns) {
        const auto [place, is_new] = places.try_emplace(pattern, places.size());
        if (is_new)
            weights.insert(weights.end(), source.weights.begin() + pattern * size,
                           source.weights.begin() + (pattern + 1) * size);
        pattern = place->second;
    }
    upload_weights(device, precision, source, weights);
    const Buffer own = upload_array(device, patterns);
    patterns_ = {own, own.get() - first * sizeof(kernel::Index)};
}

}  // namespace tecido
