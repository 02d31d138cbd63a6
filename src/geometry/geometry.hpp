#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "expr/field.hpp"

namespace tecido {

/// The place of a node in arrays. Slots may be more than nodes, and in another order than the user's.
using Slot = int;

/// Slots 0 to `owned` - 1 are advanced here. Ghost slots lie to either side of them; operators may
/// read those, but never write them.
struct Numbering {
    Slot owned = 0;
    Slot ghosts_each_side = 0;
    /// Slots are padded, and assigned to kernels, in segments of this many.
    int segment_width = 8;

    [[nodiscard]] int segments() const { return owned / segment_width; }
};

/// Some nodes, in the order of their slots.
struct NodeBatch {
    int index = 0;
    std::vector<Slot> slots;
    std::vector<Point> points_mm;

    /// The nodes for whose position in this batch `keep` holds.
    [[nodiscard]] NodeBatch subset(const std::function<bool(std::size_t)>& keep) const;
};

/// Where the nodes of a domain are.
class Geometry {
public:
    virtual ~Geometry() = default;

    [[nodiscard]] virtual int dimension() const = 0;
    [[nodiscard]] virtual std::int64_t nodes() const = 0;
    [[nodiscard]] virtual Numbering numbering() const = 0;
    /// A bit for each slot of a segment that holds a node.
    [[nodiscard]] virtual unsigned members(int segment) const = 0;
    [[nodiscard]] virtual Point position_mm(Slot slot) const = 0;
    /// In a tie, the first in the user's order. Empty for a point far outside the domain.
    [[nodiscard]] virtual std::optional<Slot> nearest(const Point& point_mm) const = 0;
    /// The usual distance between neighbouring nodes.
    [[nodiscard]] virtual double spacing_mm() const = 0;

    [[nodiscard]] bool holds_node(Slot slot) const;

    static constexpr Slot batch_slots = 1 << 14;
    [[nodiscard]] int batches() const { return (numbering().owned - 1) / batch_slots + 1; }
    /// Shows all nodes to `visit`, on several threads at once.
    void for_each_batch(const std::function<void(const NodeBatch&)>& visit) const;

    /// The slots, in order, of the nodes where a condition holds.
    [[nodiscard]] std::vector<Slot> select(const Field& where) const;
};

}  // namespace tecido
