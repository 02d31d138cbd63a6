#include "studies/induction/lesion.hpp"

#include <map>
#include <set>
#include <utility>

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

/// Every way around a circuit crosses the isochrone at which its cycle starts again, and any surface that
/// this can be moved to. The least of those is found as in the unwrapping of phases: by minimum cuts, each of
/// which adds a cycle to the phases on one side.
class Seam {
public:
    Seam(const Substrate& substrate, const ReentryCircuit& circuit)
        : substrate_(substrate), circuit_(circuit), vertices_(circuit.phases.size(), -1) {
        gather_vertices();
        const int dimension = dimension_of(substrate.prepared->settings().anatomy);
        for_each_edge([&](const Link& link, Slot from, Slot to) {
            const double length =
                length_of(difference(position_mm(from), position_mm(to))) / substrate.geometry().spacing_mm();
            weights_[link] += 1 + std::llround(100 * std::pow(length, dimension - 1));
        });
    }

    void tighten() {
        for (std::int64_t least = weight();;) {
            const auto source = static_cast<int>(cycles_.size());
            MinimumCut network(source + 2);
            for (const auto& [link, own] : weights_) {
                const auto [one, other, wraps] = link;
                if (const int gap = gap_of(link); gap == 0) {
                    network.join(one, other, own);
                } else {
                    network.join(source, gap > 0 ? one : other, own);
                    network.join(gap > 0 ? other : one, source + 1, own);
                }
            }
            network.cut(source, source + 1);
            for (int vertex = 0; vertex < source; ++vertex)
                cycles_[vertex] += static_cast<int>(network.is_with_source(vertex));
            if (const std::int64_t before = std::exchange(least, weight()); least >= before) return;
        }
    }

    [[nodiscard]] std::vector<Point> points_mm() const {
        std::vector<Point> found;
        for_each_edge([&](const Link& link, Slot from, Slot to) {
            if (gap_of(link) != 0) found.insert(found.end(), {position_mm(from), position_mm(to)});
        });
        return found;
    }

private:
    /// Two vertices, and the whole cycles by which the second's phase is the higher.
    using Link = std::array<int, 3>;

    [[nodiscard]] Point position_mm(Slot slot) const { return substrate_.geometry().position_mm(slot); }
    [[nodiscard]] bool has_phase(Slot slot) const { return !std::isnan(circuit_.phases[slot]); }
    [[nodiscard]] int wraps(Slot from, Slot to) const {
        return static_cast<int>(std::lround(circuit_.phases[to] - circuit_.phases[from]));
    }
    [[nodiscard]] int gap_of(const Link& link) const { return link[2] + cycles_[link[1]] - cycles_[link[0]]; }

    [[nodiscard]] std::int64_t weight() const {
        std::int64_t sum = 0;
        for (const auto& [link, own] : weights_) sum += own * std::abs(gap_of(link));
        return sum;
    }

    /// Nodes that are joined within a small cube, and not across the seam, are one vertex.
    void gather_vertices() {
        const double width_mm = substrate_.protocol.lesion_radius_mm / 2;
        for (const Slot first : substrate_.cells) {
            if (vertices_[first] >= 0 || !has_phase(first)) continue;
            const Bin bin = bin_of(position_mm(first), width_mm);
            vertices_[first] = static_cast<int>(cycles_.size());
            cycles_.push_back(0);
            for (std::vector<Slot> members = {first}; !members.empty();) {
                const Slot slot = members.back();
                members.pop_back();
                for (const Slot other : substrate_.graph.neighbours[slot]) {
                    if (vertices_[other] >= 0 || !has_phase(other) || wraps(slot, other) != 0 ||
                        bin_of(position_mm(other), width_mm) != bin)
                        continue;
                    vertices_[other] = vertices_[first];
                    members.push_back(other);
                }
            }
        }
    }

    void for_each_edge(const auto& visit) const {
        for (const Slot from : substrate_.cells) {
            for (const Slot to : substrate_.graph.neighbours[from]) {
                if (vertices_[from] >= 0 && vertices_[from] < vertices_[to])
                    visit(Link{vertices_[from], vertices_[to], wraps(from, to)}, from, to);
            }
        }
    }

    const Substrate& substrate_;
    const ReentryCircuit& circuit_;
    std::vector<int> vertices_;  ///< by slot
    std::vector<int> cycles_;    ///< that have been added, by vertex
    std::map<Link, std::int64_t> weights_;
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
    Seam seam(substrate, circuit);
    seam.tighten();
    return cover(seam.points_mm(), 0.75 * substrate.protocol.lesion_radius_mm);
}

}  // namespace tecido
