#include "geometry/nearest_points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/host.hpp"
#include "geometry/cloud/point_tree.hpp"

namespace tecido {

Matching match_points(std::span<const Point> known, std::span<const Point> wanted) {
    Matching matching{std::vector<int>(wanted.size())};
    // Nodes at one place are told apart only by their order.
    if (std::ranges::equal(known, wanted)) {
        std::iota(matching.nearest.begin(), matching.nearest.end(), 0);
        return matching;
    }
    const PointTree tree(known);
    std::vector<double> squares(wanted.size());
    parallel_ranges(std::ssize(wanted), 1 << 12, [&](std::int64_t begin, std::int64_t end) {
        NearPoints near;
        for (std::int64_t at = begin; at < end; ++at) {
            tree.find(wanted[at], 1, near);
            // No point is found if every distance overflows.
            matching.nearest[at] = near.points.empty() ? 0 : static_cast<int>(near.points[0]);
            squares[at] = near.points.empty() ? std::numeric_limits<double>::max() : near.squares[0];
        }
    });
    matching.furthest = std::sqrt(std::ranges::max(squares));
    return matching;
}

}  // namespace tecido
