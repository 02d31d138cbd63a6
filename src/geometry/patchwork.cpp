#include "geometry/patchwork.hpp"

#include <algorithm>
#include <mutex>

namespace tecido {

bool Patchwork::is_absent() const { return std::ranges::none_of(by_zone, &std::optional<Field>::has_value); }

std::optional<double> Patchwork::uniform_value() const {
    std::optional<double> common;
    for (const std::optional<Field>& field : by_zone) {
        if (field && !field->is_uniform()) return std::nullopt;
        const double value = field ? field->finite_at(std::array<Site, 1>{})[0] : 0;
        if (common.value_or(value) != value) return std::nullopt;
        common = value;
    }
    return common;
}

std::vector<double> Patchwork::values(const Sites& sites, const Zones& zones, IndexRange slots) const {
    std::vector<double> by_slot(slots.size());
    zones.for_each_part(SitesWithin(sites, slots), [&](int zone, const SiteBatch& part) {
        if (!by_zone[zone]) return;
        const std::vector<double> own = by_zone[zone]->finite_at(part.sites);
        for (std::size_t at = 0; at < own.size(); ++at) by_slot[part.slots[at] - slots.begin] = own[at];
    });
    return by_slot;
}

Patchwork::Range Patchwork::range(const Sites& sites, const Zones& zones, bool is_non_negative) const {
    Range range;
    std::mutex merging;
    const auto include = [&](const std::optional<Field>& field, std::span<const Site> some) {
        if (!field || some.empty()) return;
        const std::vector<double> own = field->finite_at(some);
        const auto [lowest, highest] = std::ranges::minmax_element(own);
        if (is_non_negative && *lowest < 0) {
            throw InputError(
                field->place(), "it is negative{}. Give 0 or more.",
                field->is_uniform() ? "" : " at " + format_point(some[lowest - own.begin()].position_mm));
        }
        const std::scoped_lock lock(merging);
        range = {std::min(range.lowest, *lowest), std::max(range.highest, *highest)};
    };
    if (std::ranges::all_of(by_zone, [](const auto& field) { return !field || field->is_uniform(); })) {
        for (const std::optional<Field>& field : by_zone) include(field, std::array<Site, 1>{});
    } else {
        zones.for_each_part(sites,
                            [&](int zone, const SiteBatch& part) { include(by_zone[zone], part.sites); });
    }
    return range;
}

}  // namespace tecido
