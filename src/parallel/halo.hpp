#pragma once

#include "device/transfers.hpp"
#include "parallel/part.hpp"

namespace tecido {

/// Rows of values by slot on a device, evenly spaced.
struct HaloRows {
    void* data;  ///< where slot 0 of the first row would be
    std::size_t item_bytes;
    std::size_t count = 1;
    std::size_t stride = 0;  ///< in items
};

/// Brings a part the values that it reads of the slots of others, which lie in one range on each side.
///
/// Values pass through an outbox, so their owner may go on at once. There are two, used in turn: a fellow's
/// message shows that it has emptied the one before.
class Halo {
public:
    /// Collective. `reach` holds all slots that the part reads.
    Halo(const Part& part, IndexRange own, IndexRange reach);

    [[nodiscard]] HaloExchange method() const { return method_; }
    /// The own slots that no other part reads.
    [[nodiscard]] IndexRange interior() const { return interior_; }
    [[nodiscard]] bool is_empty() const { return links_.empty(); }
    [[nodiscard]] std::size_t slots_sent() const { return sent_; }

    // Between these, kernels that leave the rows' edges and ghosts alone may be queued. They run beside the
    // exchange if it is in the side queue.
    void begin(std::span<const HaloRows> rows, Transfers::Queue queue);
    void end(std::span<const HaloRows> rows, Transfers::Queue queue);

private:
    /// Says where a fellow in the same process finds its values, and when.
    struct Notice {
        const std::byte* data;
        void* mark;
    };
    struct Link {
        int fellow;
        IndexRange sent;
        IndexRange received;
        Notice outgoing = {};
        Notice incoming = {};
    };

    void reserve(std::size_t slot_bytes);
    void post(std::size_t slot_bytes);

    Part part_;
    Transfers& transfers_;
    std::vector<Link> links_;
    std::size_t sent_ = 0;
    std::size_t received_ = 0;
    IndexRange interior_;
    HaloExchange method_;
    bool is_through_host_;
    std::size_t reserved_slot_bytes_ = 0;
    std::array<Buffer, 2> outboxes_;
    std::array<Transfers::Mark, 2> filled_;
    std::array<Buffer, 2> inboxes_;  ///< for messages from other processes
    Transfers::Mark handover_;
    std::size_t turn_ = 0;
};

}  // namespace tecido
