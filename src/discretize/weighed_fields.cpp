#include "discretize/weighed_fields.hpp"

#include "base/large_vector.hpp"

namespace tecido {

std::vector<Slab<float>> apply_conductances(std::span<const SiteValues> fields, const Sites& nodes,
                                            const Discretisation& tissue, const DiffusionOperator& rates,
                                            IndexRange slots) {
    constexpr std::size_t at_once = 4;
    using Values = std::array<double, at_once>;
    if (fields.empty()) return {};
    const IndexRange reach = whole_segments(rates.reach_of(slots).around(slots), nodes);
    LargeVector<Values> values(reach.size());
    std::vector results(fields.size(), Slab<float>(slots));
    for (std::size_t first = 0; first < fields.size(); first += at_once) {
        const std::size_t count = std::min(at_once, fields.size() - first);
        SitesWithin(nodes, reach).for_each_batch([&](const SiteBatch& batch) {
            for (std::size_t field = 0; field < at_once; ++field) {
                const std::vector<double> own = field < count ? fields[first + field](batch.sites)
                                                              : std::vector<double>(batch.sites.size());
                for (std::size_t at = 0; at < own.size(); ++at)
                    values[batch.slots[at] - reach.begin][field] = own[at];
            }
        });
        parallel_ranges(slots.size(), Sites::batch_slots, [&](std::int64_t begin, std::int64_t end) {
            SparseRow row;
            for (auto slot = static_cast<Slot>(slots.begin + begin); slot < slots.begin + end;
                 ++slot, row.clear()) {
                if (!nodes.is_used(slot)) continue;
                rates.append_row(slot, tissue.mass_uF(slot), row);
                const Values& centre = values[slot - reach.begin];
                Values sums = {};
                for (const auto& [neighbour, conductance_mS] : row) {
                    for (std::size_t field = 0; field < at_once; ++field)
                        sums[field] +=
                            conductance_mS * (values[neighbour - reach.begin][field] - centre[field]);
                }
                for (std::size_t field = 0; field < count; ++field)
                    results[first + field][slot] = static_cast<float>(sums[field]);
            }
        });
    }
    return results;
}

}  // namespace tecido
