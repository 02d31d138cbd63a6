#include "physics/cardiac/reentry/rise_log.hpp"

#include <algorithm>

#include "base/host.hpp"

namespace tecido {

namespace {

// In levels, of which an action potential has 127.
constexpr int least_rise = 15;
constexpr int height_of_foot = 3;

}  // namespace

RiseLog::RiseLog(int slots, Level rest)
    : rest_(rest),
      top_(static_cast<Level>(std::min(rest + 127, 127))),
      nodes_(slots, {.valley = top_, .peak = top_, .lowest = top_, .highest = rest}),
      ended_((slots + block_slots - 1) / block_slots) {}

IndexRange RiseLog::slots_of(int block) const {
    return {block * block_slots, std::min((block + 1) * block_slots, static_cast<int>(nodes_.size()))};
}

// A pulse may drive V far beyond an action potential, and the way back is no upstroke.
RiseLog::Level RiseLog::limited(Level level) const { return std::clamp(level, rest_, top_); }

void RiseLog::follow(Samples samples) {
    const int now = static_cast<int>(samples.size()) - 1;
    const std::span<const Level> levels = samples.back();
    parallel_ranges(std::ssize(nodes_), 16L * block_slots, [&](std::int64_t begin, std::int64_t end) {
        for (auto slot = static_cast<int>(begin); slot < end; ++slot) {
            Node& node = nodes_[slot];
            const Level level = limited(levels[slot]);
            node.lowest = std::min(node.lowest, level);
            node.highest = std::max(node.highest, level);
            // A notch, or an afterdepolarisation from the plateau, is part of the same excitation.
            if (is_risen(slot) && 2 * level < node.valley + node.peak) {
                ended_[slot / block_slots].push_back(latest_rise(samples, slot, now));
                node.valley = node.peak = level;
            }
            if (!is_risen(slot) && level < node.valley + least_rise) {
                node.valley = node.peak = std::min(node.valley, level);
                if (level <= node.valley + height_of_foot) node.foot_at = now;
            } else if (level > node.peak) {
                node.peak = level;
                node.peak_at = now;
            }
        }
    });
}

RiseLog::Rise RiseLog::latest_rise(Samples samples, int slot, int end) const {
    const Node& node = nodes_[slot];
    // A step in the lowest third is a neighbour's current, or a cell that settles to its rest.
    int upstroke = node.foot_at + 1;
    for (int sample = upstroke, steepest = 0; sample <= node.peak_at; ++sample) {
        const Level level = limited(samples[sample][slot]);
        const int step = level - limited(samples[sample - 1][slot]);
        if (step <= steepest || 3 * (level - node.valley) < node.peak - node.valley) continue;
        steepest = step;
        upstroke = sample;
    }
    return {.sample = upstroke,
            .lasts = static_cast<std::uint16_t>(std::min(end - upstroke, 0xFFFF)),
            .foot = static_cast<std::uint8_t>(std::min(upstroke - node.foot_at, 0xFF)),
            .valley = node.valley,
            .peak = node.peak,
            .place = static_cast<std::uint16_t>(slot % block_slots)};
}

}  // namespace tecido
