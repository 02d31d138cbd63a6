#pragma once

#include "geometry/sites.hpp"

namespace tecido {

/// The parts into which some regions, which may overlap, cut a domain.
class Zones {
public:
    struct Zone {
        std::vector<int> regions;  ///< those that cover it, in order
        Slot first_slot = 0;
    };

    /// Each region is a condition.
    Zones(const Sites& sites, const std::vector<Field>& regions);

    /// For sites that know their zones. These need not be in the order of their first slots.
    static Zones from_labels(std::vector<Zone> zones, std::vector<int> zone_of_slot) {
        Zones result;
        result.zones_ = std::move(zones);
        result.zone_of_slot_ = std::move(zone_of_slot);
        return result;
    }

    /// Only zones that hold nodes, in the order of their first slots.
    [[nodiscard]] const std::vector<Zone>& all() const { return zones_; }
    [[nodiscard]] int zone_of(Slot slot) const { return zone_of_slot_.empty() ? 0 : zone_of_slot_[slot]; }

    /// Shows all sites to `visit`, some of one zone at a time, on several threads at once.
    void for_each_part(const Sites& sites,
                       const std::function<void(int zone, const SiteBatch&)>& visit) const;

private:
    Zones() = default;

    std::vector<Zone> zones_;
    std::vector<int> zone_of_slot_;  ///< empty if there is one zone
};

}  // namespace tecido
