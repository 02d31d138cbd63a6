#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace tecido {

/// A list of numbers for each of some items, such as the neighbours of nodes.
struct IndexLists {
    std::vector<std::int64_t> first = {0};  ///< of each list, and the end
    std::vector<int> entries;

    [[nodiscard]] int size() const { return static_cast<int>(first.size()) - 1; }
    [[nodiscard]] std::span<const int> operator[](int item) const {
        return {entries.data() + first[item], entries.data() + first[item + 1]};
    }

    /// `produce(put)` calls `put(item, entry)` for all entries, and is itself called twice.
    template <class Produce>
    static IndexLists collect(int items, const Produce& produce) {
        IndexLists lists{.first = std::vector<std::int64_t>(items + std::size_t{1})};
        produce([&](int item, int) { ++lists.first[item + 1]; });
        std::partial_sum(lists.first.begin(), lists.first.end(), lists.first.begin());
        lists.entries.resize(lists.first.back());
        std::vector<std::int64_t> next = lists.first;
        produce([&](int item, int entry) { lists.entries[next[item]++] = entry; });
        return lists;
    }
};

}  // namespace tecido
