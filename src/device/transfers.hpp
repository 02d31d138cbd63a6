#pragma once

#include "device/device.hpp"

namespace tecido {

/// Some rows of bytes, each a pitch after the last.
struct Copy {
    void* to;
    const void* from;
    std::size_t bytes;
    std::size_t rows = 1;
    std::size_t to_pitch = 0;
    std::size_t from_pitch = 0;
};

/// Copies that the host does not wait for. A CPU makes them at once, and so has nothing to order.
class Transfers {
public:
    /// Kernels run in the main queue. The other runs beside it.
    enum class Queue { main, side };
    /// A point in a queue. Any device of the process may wait for it.
    using Mark = std::shared_ptr<void>;

    virtual ~Transfers() = default;

    /// Memory of the host that all devices reach quickly.
    virtual Buffer allocate_on_host(std::size_t bytes) = 0;
    /// Either end may be on the host or on any device.
    virtual void copy(Queue queue, const Copy& copy) = 0;

    virtual Mark make_mark() { return {}; }
    virtual void set(Queue /*queue*/, void* /*mark*/) {}
    /// What is queued from now on waits for the mark, as it was last set.
    virtual void await(Queue /*queue*/, void* /*mark*/) {}
    /// The host waits for it.
    virtual void reach(void* /*mark*/) {}
};

}  // namespace tecido
