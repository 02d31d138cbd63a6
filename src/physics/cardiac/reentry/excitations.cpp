#include "physics/cardiac/reentry/excitations.hpp"

#include <limits>
#include <numeric>

#include "base/error.hpp"
#include "base/host.hpp"

namespace tecido {

Excitations::Excitations(const VoltageRecord& record, bool is_threshold_given) : first_(record.slots() + 1) {
    // In levels, of which an action potential has 127.
    constexpr int least_beat = 32;
    const RiseLog& rises = record.rises();
    parallel_ranges(rises.blocks(), 1, [&](std::int64_t block, std::int64_t) {
        const IndexRange slots = rises.slots_of(static_cast<int>(block));
        for (Slot slot = slots.begin; slot < slots.end; ++slot)
            first_[slot + 1] = rises.is_risen(slot) ? 1 : 0;
        for (const RiseLog::Rise& rise : rises.ended_in(static_cast<int>(block)))
            ++first_[slots.begin + rise.place + 1];
    });
    if (std::reduce(first_.begin(), first_.end(), std::int64_t{0}) >= std::numeric_limits<int>::max())
        throw RunError("the record of re-entry holds over two billion beats. Give a later reentry.from.");
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    all_ = std::make_unique_for_overwrite<Excitation[]>(size() + 1);
    // A thread takes enough blocks to have its large pages to itself.
    parallel_ranges(rises.blocks(), 8, [&](std::int64_t begin, std::int64_t end) {
        for (auto block = static_cast<int>(begin); block < end; ++block) {
            const IndexRange slots = rises.slots_of(block);
            std::vector<int> next(first_.begin() + slots.begin, first_.begin() + slots.end);
            const auto add = [&](const RiseLog::Rise& rise) {
                const Slot slot = slots.begin + rise.place;
                const bool is_beat = is_threshold_given ? rise.valley < 0 && rise.peak >= 0
                                                        : rise.peak - rise.valley >=
                                                              std::max(least_beat, rises.range_of(slot) / 2);
                all_[next[rise.place]++] = {
                    {rise.sample, rise.lasts, rise.foot, is_beat}, slot, Excitation::no_cause, 0};
            };
            std::ranges::for_each(rises.ended_in(block), add);
            for (Slot slot = slots.begin; slot < slots.end; ++slot) {
                if (rises.is_risen(slot))
                    add(rises.latest_rise(record.all_samples(), slot, record.samples()));
            }
        }
    });
}

}  // namespace tecido
