#pragma once

#include <functional>
#include <vector>

#include "base/index_range.hpp"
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

    /// For `count` nodes in the first slots.
    static Numbering packed(std::int64_t count, int width) {
        return {static_cast<Slot>((count + width - 1) / width * width), 0, width};
    }
    [[nodiscard]] unsigned packed_members(std::int64_t count, int segment) const {
        return (1U << std::min<std::int64_t>(segment_width, count - std::int64_t{segment} * segment_width)) -
               1;
    }
};

/// Some sites, in the order of their slots.
struct SiteBatch {
    int index = 0;
    std::vector<Slot> slots;
    std::vector<Site> sites;
};

/// The nodes of a domain, or the elements of a mesh, each in a slot.
class Sites {
public:
    virtual ~Sites() = default;

    [[nodiscard]] virtual Numbering numbering() const = 0;
    /// A bit for each slot of a segment that is in use.
    [[nodiscard]] virtual unsigned members(int segment) const = 0;
    [[nodiscard]] virtual Site site(Slot slot) const = 0;

    [[nodiscard]] Point position_mm(Slot slot) const { return site(slot).position_mm; }
    [[nodiscard]] virtual bool is_used(Slot slot) const;

    static constexpr Slot batch_slots = 1 << 12;
    [[nodiscard]] int batches() const { return (numbering().owned - 1) / batch_slots + 1; }
    /// Shows all sites to `visit`, on several threads at once.
    void for_each_batch(const std::function<void(const SiteBatch&)>& visit) const;

    /// The slots, in order, where a condition holds.
    [[nodiscard]] std::vector<Slot> select(const Field& where) const;
};

/// Widens a range of slots to whole segments, within the owned slots.
IndexRange whole_segments(IndexRange slots, const Sites& sites);

/// Those of some sites that lie in a range of whole segments.
class SitesWithin final : public Sites {
public:
    SitesWithin(const Sites& all, IndexRange slots)
        : all_(all), slots_(slots), width_(all.numbering().segment_width) {}

    [[nodiscard]] Numbering numbering() const override { return all_.numbering(); }
    [[nodiscard]] unsigned members(int segment) const override {
        return slots_.contains(segment * width_) ? all_.members(segment) : 0;
    }
    [[nodiscard]] Site site(Slot slot) const override { return all_.site(slot); }

private:
    const Sites& all_;
    IndexRange slots_;
    int width_;
};

/// `count` sites in the first slots.
class SiteList final : public Sites {
public:
    SiteList(int count, std::function<Site(Slot)> site) : count_(count), site_(std::move(site)) {}

    [[nodiscard]] Numbering numbering() const override { return Numbering::packed(count_, 8); }
    [[nodiscard]] unsigned members(int segment) const override {
        return numbering().packed_members(count_, segment);
    }
    [[nodiscard]] Site site(Slot slot) const override { return site_(slot); }

private:
    int count_;
    std::function<Site(Slot)> site_;
};

}  // namespace tecido
