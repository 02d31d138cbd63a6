#include "geometry/zones.hpp"

#include <map>

namespace tecido {

Zones::Zones(const Sites& sites, const std::vector<Field>& regions) {
    if (regions.empty()) {
        zones_.emplace_back();
        return;
    }
    // Each region splits the zones that it touches; those left without nodes are then dropped.
    std::vector<std::vector<int>> covers(1);
    zone_of_slot_.resize(sites.numbering().owned);
    for (int region = 0; region < std::ssize(regions); ++region) {
        std::map<int, int> inner_part;
        for (const Slot slot : sites.select(regions[region])) {
            const auto [part, is_new] = inner_part.try_emplace(zone_of_slot_[slot], covers.size());
            if (is_new) {
                covers.push_back(covers[part->first]);
                covers.back().push_back(region);
            }
            zone_of_slot_[slot] = part->second;
        }
    }
    std::vector<int> final_index(covers.size(), -1);
    for (Slot slot = 0; slot < std::ssize(zone_of_slot_); ++slot) {
        if (!sites.is_used(slot)) continue;
        int& index = final_index[zone_of_slot_[slot]];
        if (index < 0) {
            index = static_cast<int>(zones_.size());
            zones_.push_back({covers[zone_of_slot_[slot]], slot});
        }
        zone_of_slot_[slot] = index;
    }
    if (zones_.size() == 1) zone_of_slot_ = {};
}

void Zones::for_each_part(const Sites& sites, const std::function<void(int, const SiteBatch&)>& visit) const {
    sites.for_each_batch([&](const SiteBatch& batch) {
        for (int zone = 0; zone < std::ssize(zones_); ++zone)
            visit(zone, batch.subset([&](std::size_t at) { return zone_of(batch.slots[at]) == zone; }));
    });
}

}  // namespace tecido
