#include "geometry/zones.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace tecido {

namespace {

using RegionBits = std::uint32_t;

/// By slot, a bit for each of a few regions that covers it.
std::vector<RegionBits> find_covers(const Sites& sites, std::span<const Field> regions) {
    std::vector<RegionBits> covers(sites.numbering().owned);
    sites.for_each_batch([&](const SiteBatch& batch) {
        for (std::size_t region = 0; region < regions.size(); ++region) {
            const std::vector<double> inside = regions[region].finite_at(batch.sites);
            for (std::size_t at = 0; at < inside.size(); ++at) {
                if (inside[at] != 0) covers[batch.slots[at]] |= RegionBits{1} << region;
            }
        }
    });
    return covers;
}

}  // namespace

Zones::Zones(const Sites& sites, const std::vector<Field>& regions) : zones_(1) {
    if (!regions.empty()) zone_of_slot_.resize(sites.numbering().owned);
    constexpr std::size_t at_once = std::numeric_limits<RegionBits>::digits;
    for (std::size_t first = 0; first < regions.size(); first += at_once) {
        const std::span<const Field> some =
            std::span(regions).subspan(first, std::min(at_once, regions.size() - first));
        const std::vector<RegionBits> covers = find_covers(sites, some);
        // The zones so far are split by these regions.
        std::vector<Zone> parts;
        std::map<std::pair<int, RegionBits>, int> known;
        auto part = known.end();
        for (Slot slot = 0; slot < std::ssize(covers); ++slot) {
            if (!sites.is_used(slot)) continue;
            const std::pair key{zone_of_slot_[slot], covers[slot]};
            if (part == known.end() || part->first != key) part = known.try_emplace(key, parts.size()).first;
            if (part->second == std::ssize(parts)) {
                parts.push_back({zones_[key.first].regions, slot});
                for (std::size_t region = 0; region < some.size(); ++region) {
                    if ((key.second >> region & 1U) != 0)
                        parts.back().regions.push_back(static_cast<int>(first + region));
                }
            }
            zone_of_slot_[slot] = part->second;
        }
        zones_ = std::move(parts);
    }
    if (zones_.size() == 1) zone_of_slot_ = std::vector<int>();
}

void Zones::for_each_part(const Sites& sites, const std::function<void(int, const SiteBatch&)>& visit) const {
    sites.for_each_batch([&](const SiteBatch& batch) {
        if (zone_of_slot_.empty() && !batch.slots.empty()) return visit(0, batch);
        std::map<int, SiteBatch> parts;
        for (std::size_t at = 0; at < batch.slots.size(); ++at) {
            SiteBatch& part = parts[zone_of(batch.slots[at])];
            part.index = batch.index;
            part.slots.push_back(batch.slots[at]);
            part.sites.push_back(batch.sites[at]);
        }
        for (const auto& [zone, part] : parts) visit(zone, part);
    });
}

}  // namespace tecido
