#include "studies/induction/lesion.hpp"

#include <numeric>
#include <set>
#include <unordered_map>

#include "base/host.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "geometry/vectors.hpp"
#include "studies/induction/minimum_cut.hpp"

namespace tecido {

namespace {

using Bin = std::array<std::int64_t, 3>;

Bin bin_of(const Point& point_mm, double width_mm) {
    return {std::llround(point_mm[0] / width_mm), std::llround(point_mm[1] / width_mm),
            std::llround(point_mm[2] / width_mm)};
}

/// The tissue, opened along the isochrone of one phase. Nodes that are joined within a small cube are one
/// vertex.
class OpenedTissue {
public:
    OpenedTissue(const Substrate& substrate, const ReentryCircuit& circuit, double phase)
        : substrate_(substrate), circuit_(circuit), phase_(phase), vertices_(circuit.phases.size(), -1) {
        const double width_mm = substrate.protocol.lesion_radius_mm / 2;
        std::vector<Slot> members;
        for (const Slot first : substrate.cells) {
            if (vertices_[first] >= 0 || std::isnan(circuit.phases[first])) continue;
            const Bin bin = bin_of(position_mm(first), width_mm);
            vertices_[first] = count_;
            for (members = {first}; !members.empty();) {
                const Slot slot = members.back();
                members.pop_back();
                for (const Slot other : substrate.graph.neighbours[slot]) {
                    if (vertices_[other] >= 0 || !(std::abs(jump(slot, other)) < 0.5) ||
                        bin_of(position_mm(other), width_mm) != bin)
                        continue;
                    vertices_[other] = count_;
                    members.push_back(other);
                }
            }
            ++count_;
        }
    }

    /// The weight of the least cut, and points on it.
    [[nodiscard]] std::pair<std::int64_t, std::vector<Point>> cut() const {
        const int dimension = dimension_of(substrate_.prepared->settings().anatomy);
        std::unordered_map<std::int64_t, std::int64_t> weights;
        for_each_edge([&](int one, int other, Slot from, Slot to) {
            const double length = length_of(difference(position_mm(from), position_mm(to))) /
                                  substrate_.geometry().spacing_mm();
            weights[std::int64_t{std::min(one, other)} * count_ + std::max(one, other)] +=
                1 + std::llround(100 * std::pow(length, dimension - 1));
        });
        MinimumCut network(count_);
        for (const auto& [pair, weight] : weights)
            network.join(static_cast<int>(pair / count_), static_cast<int>(pair % count_), weight);
        std::pair<std::int64_t, std::vector<Point>> found = {network.cut(source, sink), {}};
        for_each_edge([&](int one, int other, Slot from, Slot to) {
            if (network.is_with_source(one) != network.is_with_source(other))
                found.second.insert(found.second.end(), {position_mm(from), position_mm(to)});
        });
        return found;
    }

private:
    static constexpr int source = 0;
    static constexpr int sink = 1;

    [[nodiscard]] Point position_mm(Slot slot) const { return substrate_.geometry().position_mm(slot); }
    /// Over a half across the isochrone, from the side that the wave reaches first after it. NaN if a node
    /// has no phase.
    [[nodiscard]] double jump(Slot from, Slot to) const {
        return std::fmod(circuit_.phases[to] + 1 - phase_, 1) -
               std::fmod(circuit_.phases[from] + 1 - phase_, 1);
    }

    void for_each_edge(const auto& visit) const {
        for (const Slot from : substrate_.cells) {
            for (const Slot to : substrate_.graph.neighbours[from]) {
                if (vertices_[from] < 0 || vertices_[to] < 0) continue;
                if (const double own = jump(from, to); own >= 0.5) {
                    visit(source, vertices_[from], from, to);
                    visit(vertices_[to], sink, from, to);
                } else if (own > -0.5 && vertices_[from] < vertices_[to]) {
                    visit(vertices_[from], vertices_[to], from, to);
                }
            }
        }
    }

    const Substrate& substrate_;
    const ReentryCircuit& circuit_;
    double phase_;
    std::vector<int> vertices_;  ///< by slot
    int count_ = 2;
};

/// Centres such that every point is within some reach of one. Each in turn covers the most.
std::vector<Point> cover(std::span<const Point> all_mm, double reach_mm) {
    std::vector<Point> points_mm;
    std::set<Bin> taken;
    std::ranges::copy_if(all_mm, std::back_inserter(points_mm), [&](const Point& point_mm) {
        return taken.insert(bin_of(point_mm, reach_mm / 4)).second;
    });
    std::vector<Point> centres_mm;
    while (!points_mm.empty()) {
        const auto covers = [&](const Point& centre_mm) {
            return [&, centre_mm](const Point& point_mm) {
                return length_of(difference(point_mm, centre_mm)) <= reach_mm;
            };
        };
        // Working inwards from one end leaves no scraps between the lesions.
        std::vector<Point> near_mm;
        std::ranges::copy_if(points_mm, std::back_inserter(near_mm), covers(std::ranges::min(points_mm)));
        centres_mm.push_back(std::ranges::max(near_mm, {}, [&](const Point& centre_mm) {
            return std::ranges::count_if(points_mm, covers(centre_mm));
        }));
        std::erase_if(points_mm, covers(centres_mm.back()));
    }
    return centres_mm;
}

}  // namespace

std::vector<Point> propose_lesions(const Substrate& substrate, const ReentryCircuit& circuit) {
    // The cut must also part the isochrone from its own image in the tissue that only follows the circuit.
    // That costs nothing if the wave is then in the isthmus, late in the cycle.
    constexpr std::array phases = {0.92, 0.8, 0.65, 0.3};
    std::array<std::pair<std::int64_t, std::vector<Point>>, phases.size()> cuts;
    parallel_ranges(phases.size(), 1, [&](std::int64_t at, std::int64_t) {
        cuts.at(at) = OpenedTissue(substrate, circuit, phases.at(at)).cut();
    });
    const auto least = std::ranges::min_element(
        cuts, {}, [](const auto& cut) { return cut.first > 0 ? static_cast<double>(cut.first) : HUGE_VAL; });
    return cover(least->second, 0.75 * substrate.protocol.lesion_radius_mm);
}

}  // namespace tecido
