#pragma once

#include "geometry/geometry.hpp"

namespace tecido {

/// The parts into which some regions, which may overlap, cut a domain.
class Zones {
public:
    struct Zone {
        std::vector<int> regions;  ///< those that cover it, in order
        Slot first_slot = 0;
    };

    /// Each region is a condition.
    Zones(const Geometry& geometry, const std::vector<Field>& regions);

    /// Only zones that hold nodes, in the order of their first slots.
    [[nodiscard]] const std::vector<Zone>& all() const { return zones_; }
    [[nodiscard]] int zone_of(Slot slot) const { return zone_of_slot_.empty() ? 0 : zone_of_slot_[slot]; }

private:
    std::vector<Zone> zones_;
    std::vector<int> zone_of_slot_;  ///< empty if there is one zone
};

}  // namespace tecido
