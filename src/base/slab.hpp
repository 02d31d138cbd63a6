#pragma once

#include <span>
#include <vector>

#include "base/index_range.hpp"

namespace tecido {

/// Values for a range of indices, which need not begin at 0.
template <class T>
struct Slab {
    int begin = 0;
    std::vector<T> values;

    Slab() = default;
    explicit Slab(IndexRange range, const T& value = {}) : begin(range.begin), values(range.size(), value) {}

    [[nodiscard]] IndexRange range() const { return {begin, begin + static_cast<int>(values.size())}; }
    decltype(auto) operator[](int index) { return values[index - begin]; }
    decltype(auto) operator[](int index) const { return values[index - begin]; }
    [[nodiscard]] std::span<const T> within(IndexRange part) const {
        return part.empty() ? std::span<const T>()
                            : std::span(values).subspan(part.begin - begin, part.size());
    }
};

}  // namespace tecido
