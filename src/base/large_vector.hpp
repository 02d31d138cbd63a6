#pragma once

#include <memory>
#include <vector>

namespace tecido {

template <class T>
struct UnsetAllocator : std::allocator<T> {
    template <class Other>
    struct rebind {                           // NOLINT(readability-identifier-naming): the standard's name
        using other = UnsetAllocator<Other>;  // NOLINT(readability-identifier-naming)
    };

    template <class Value, class... Arguments>
    void construct(Value* place, Arguments&&... arguments) {
        if constexpr (sizeof...(Arguments) > 0)
            std::construct_at(place, std::forward<Arguments>(arguments)...);
    }
};

/// A vector of plain values that leaves new ones unset unless they are given. Its memory is then first
/// touched by the threads that fill it, and not by one.
template <class T>
using LargeVector = std::vector<T, UnsetAllocator<T>>;

}  // namespace tecido
