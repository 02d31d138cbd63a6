#pragma once

#include "base/slab.hpp"
#include "parallel/halo.hpp"

namespace tecido {

/// The slots that one part owns, and its arrays over them. Copies share their halo.
///
/// Slots keep their numbers in the whole. An array holds only the own slots and the ghosts around them, but
/// its address is that which slot 0 would have, so kernels are the same however a run is split.
class Share {
public:
    /// Collective. `reach` holds all slots that the part reads, and may pass the ends of the whole.
    Share(const Part& part, Precision precision, IndexRange own, IndexRange reach);

    [[nodiscard]] const Part& part() const { return part_; }
    [[nodiscard]] Device& device() const { return part_.device; }
    [[nodiscard]] Team& team() const { return part_.team; }
    [[nodiscard]] Precision precision() const { return precision_; }
    [[nodiscard]] IndexRange own() const { return own_; }
    [[nodiscard]] IndexRange reach() const { return reach_; }
    /// The most ghosts on either side.
    [[nodiscard]] int margin() const { return std::max(own_.begin - reach_.begin, reach_.end - own_.end); }
    [[nodiscard]] const Halo& halo() const { return *halo_; }

    // Zeros.
    [[nodiscard]] ScalarArray array() const { return array(precision_); }
    [[nodiscard]] ScalarArray array(Precision precision) const {
        return {device(), precision, static_cast<std::size_t>(own_.size()), 0, own_.begin};
    }
    [[nodiscard]] ScalarArray ghosted_array() const { return ghosted_array(precision_); }
    [[nodiscard]] ScalarArray ghosted_array(Precision precision) const {
        return {device(), precision, static_cast<std::size_t>(own_.size()),
                static_cast<std::size_t>(margin()), own_.begin};
    }
    /// With the own ones of some values.
    [[nodiscard]] ScalarArray array_of(const Slab<double>& values) const;

    /// Over some of the own slots.
    [[nodiscard]] Launch launch(IndexRange slots, int cost, bool backwards = false) const {
        return {.items = slots.size() / lanes_,
                .backwards = backwards,
                .cost = cost,
                .first = slots.begin / lanes_};
    }
    [[nodiscard]] Launch launch(int cost) const { return launch(own_, cost); }
    /// Collective: its totals are those of all parts.
    [[nodiscard]] Launch summing_launch(int cost) const;

    // Collective. These renew the ghosts.
    void exchange(std::span<const HaloRows> rows) const;
    void exchange(const void* array) const { exchange(std::array{rows_of(array)}); }
    void copy(void* to, const void* from) const;
    /// `compute` queues the kernels that write the rows at some own slots, and is called until all have been.
    void produce(std::span<const HaloRows> rows, const std::function<void(IndexRange)>& compute) const;
    void produce(const void* array, const std::function<void(IndexRange)>& compute) const {
        produce(std::array{rows_of(array)}, compute);
    }

    /// Collective. The value at any slot of the row that starts at `first`.
    [[nodiscard]] double value_at(const ScalarArray& array, Slot slot, std::size_t first = 0) const;

private:
    [[nodiscard]] HaloRows rows_of(const void* array) const {
        return {const_cast<void*>(array), scalar_bytes(precision_)};
    }

    Part part_;
    Precision precision_;
    int lanes_;
    IndexRange own_;
    IndexRange reach_;
    std::shared_ptr<Halo> halo_;
};

/// Collective. A part's share of the nodes, with the ghosts that an operator's `reach_of` asks for.
template <class Operator>
Share take_share(const Part& part, Precision precision, const Sites& nodes, const Operator& couplings) {
    const IndexRange own = take_slots(part, nodes);
    return {part, precision, own, couplings.reach_of(own)};
}

/// What `summary.json` says of how a run was split.
struct PartsSummary {
    int count = 1;
    HaloExchange halo = HaloExchange::direct;
    std::int64_t most_slots = 0;  ///< that one part owns
    std::int64_t most_sent = 0;   ///< slots, by one part in each exchange
};

/// Collective.
PartsSummary summarise_parts(const Share& share);

}  // namespace tecido
