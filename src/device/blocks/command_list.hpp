#pragma once

#include <span>
#include <vector>

#include "device/blocks/kernels/commands.hpp"

namespace tecido {

/// Writes launches as kernel::BlockCommand, each with only what has changed since its kernel's last.
class CommandList {
public:
    /// The room is some whole windows.
    explicit CommandList(std::span<kernel::CommandWord> room) : room_(room) {}

    /// False if the list is too full. The arguments may have up to 4 KiB.
    [[nodiscard]] bool add(int kernel, std::span<const std::byte> arguments, int first, int items);
    /// Gives the number of windows that were written, and starts anew.
    int close();

private:
    std::span<kernel::CommandWord> room_;
    std::size_t used_ = 0;
    std::vector<kernel::CommandWord> arguments_;  ///< as the block will have them
    std::vector<int> places_;                     ///< of those, by kernel; -1 before its first launch
};

}  // namespace tecido
