#include "physics/cardiac/beats/region_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/quantile.hpp"

namespace tecido {

RegionNodes::RegionNodes(const Geometry& geometry, const Zones& zones, std::size_t regions,
                         std::span<const std::uint8_t> is_bath)
    : slots_of_zone_(IndexLists::collect(static_cast<int>(zones.all().size()),
                                         [&](const auto& put) {
                                             for (Slot slot = 0; slot < geometry.numbering().owned; ++slot) {
                                                 if (geometry.is_used(slot) &&
                                                     (is_bath.empty() || is_bath[slot] == 0))
                                                     put(zones.zone_of(slot), slot);
                                             }
                                         })),
      zones_of_region_(1 + regions) {
    for (int zone = 0; zone < slots_of_zone_.size(); ++zone) {
        zones_of_region_[0].push_back(zone);
        for (const int region : zones.all()[zone].regions) zones_of_region_[1 + region].push_back(zone);
    }
}

std::vector<MapStatistics> RegionNodes::statistics(std::span<const float> by_slot) const {
    std::vector<MapStatistics> all;
    for (const std::vector<int>& zones : zones_of_region_) {
        MapStatistics& found = all.emplace_back();
        std::vector<float> values;
        for (const int zone : zones) found.nodes += std::ssize(slots_of_zone_[zone]);
        values.reserve(found.nodes);
        for (const int zone : zones) {
            for (const Slot slot : slots_of_zone_[zone]) {
                if (!std::isnan(by_slot[slot])) values.push_back(by_slot[slot]);
            }
        }
        found.measured = std::ssize(values);
        if (values.empty()) continue;
        const auto count = static_cast<double>(values.size());
        found.mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
        double squares = 0;
        for (const double value : values) squares += (value - found.mean) * (value - found.mean);
        found.deviation = std::sqrt(squares / count);
        found.lowest = std::ranges::min(values);
        found.highest = std::ranges::max(values);
        found.median = quantile(std::move(values), 0.5).value();
    }
    return all;
}

}  // namespace tecido
