#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "base/index_range.hpp"

namespace tecido {

/// Finds each rise and fall in the levels of a VoltageRecord as its samples come, and so while a GPU steps.
class RiseLog {
public:
    using Level = std::int8_t;
    /// By sample and then by slot.
    using Samples = std::span<const std::vector<Level>>;
    /// The slots are followed in blocks of so many.
    static constexpr int block_slots = 1 << 12;

    struct Rise {
        int sample;  ///< see Deflection for this and the next two
        std::uint16_t lasts;
        std::uint8_t foot;
        Level valley;
        Level peak;
        std::uint16_t place;  ///< of its slot in the block
    };

    RiseLog(int slots, Level rest);

    /// Takes the last of the samples, after all the others.
    void follow(Samples samples);

    [[nodiscard]] int blocks() const { return static_cast<int>(ended_.size()); }
    [[nodiscard]] IndexRange slots_of(int block) const;
    /// In the order of time.
    [[nodiscard]] const std::deque<Rise>& ended_in(int block) const { return ended_[block]; }
    [[nodiscard]] bool is_risen(int slot) const { return nodes_[slot].peak > nodes_[slot].valley; }
    /// The rise of a slot that `is_risen`, as if it ended at a sample.
    [[nodiscard]] Rise latest_rise(Samples samples, int slot, int end) const;
    /// From a slot's lowest level to its highest.
    [[nodiscard]] int range_of(int slot) const { return nodes_[slot].highest - nodes_[slot].lowest; }

private:
    struct Node {
        int foot_at;  ///< the last sample near the valley
        int peak_at;
        Level valley;
        Level peak;  ///< the valley, until it has risen
        Level lowest;
        Level highest;
    };

    [[nodiscard]] Level limited(Level level) const;

    Level rest_;
    Level top_;
    std::vector<Node> nodes_;
    std::vector<std::deque<Rise>> ended_;
};

}  // namespace tecido
