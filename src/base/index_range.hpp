#pragma once

#include <algorithm>

namespace tecido {

/// The numbers from `begin` to before `end`.
struct IndexRange {
    int begin = 0;
    int end = 0;

    [[nodiscard]] int size() const { return std::max(0, end - begin); }
    [[nodiscard]] bool empty() const { return end <= begin; }
    [[nodiscard]] bool contains(int index) const { return index >= begin && index < end; }

    [[nodiscard]] IndexRange within(IndexRange other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }
    /// The least range that holds both.
    [[nodiscard]] IndexRange around(IndexRange other) const {
        if (empty() || other.empty()) return empty() ? other : *this;
        return {std::min(begin, other.begin), std::max(end, other.end)};
    }
};

}  // namespace tecido
