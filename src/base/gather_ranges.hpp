#pragma once

#include <algorithm>
#include <utility>

#include "base/host.hpp"
#include "base/large_vector.hpp"

namespace tecido {

/// What `work(begin, end, found)` finds in each range of some items, in their order. It has `room` for so
/// many times as much.
template <class Item, class Work>
LargeVector<Item> gather_ranges(std::int64_t count, const Work& work, int room = 1) {
    constexpr std::int64_t grain = 1 << 13;
    std::vector<std::vector<Item>> parts(count / grain + 1);
    parallel_ranges(count, grain,
                    [&](std::int64_t begin, std::int64_t end) { work(begin, end, parts[begin / grain]); });
    std::vector<std::size_t> first = {0};
    for (const std::vector<Item>& part : parts) first.push_back(first.back() + part.size());
    LargeVector<Item> items;
    items.reserve(room * first.back());
    items.resize(first.back());
    parallel_ranges(std::ssize(parts), 1, [&](std::int64_t part, std::int64_t) {
        std::ranges::copy(std::exchange(parts[part], {}), items.data() + first[part]);
    });
    return items;
}

}  // namespace tecido
