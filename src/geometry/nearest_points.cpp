#include "geometry/nearest_points.hpp"

#include <algorithm>
#include <nanoflann.hpp>
#include <numeric>

#include "base/host.hpp"

namespace tecido {

namespace {

struct Cloud {
    std::span<const Point> points;

    [[nodiscard]] std::size_t kdtree_get_point_count() const { return points.size(); }
    [[nodiscard]] double kdtree_get_pt(std::size_t index, std::size_t axis) const {
        return points[index][axis];
    }
    template <class Box>
    bool kdtree_get_bbox(Box& /*box*/) const {
        return false;
    }
};

}  // namespace

Matching match_points(std::span<const Point> known, std::span<const Point> wanted) {
    Matching matching{std::vector<int>(wanted.size())};
    // Nodes at one place are told apart only by their order.
    if (std::ranges::equal(known, wanted)) {
        std::iota(matching.nearest.begin(), matching.nearest.end(), 0);
        return matching;
    }
    const Cloud cloud{known};
    const nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud, 3,
                                              std::uint32_t>
        tree(3, cloud);
    std::vector<double> squares(wanted.size());
    parallel_ranges(std::ssize(wanted), 1 << 12, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t at = begin; at < end; ++at) {
            std::uint32_t index = 0;
            tree.knnSearch(wanted[at].data(), 1, &index, &squares[at]);
            matching.nearest[at] = static_cast<int>(index);
        }
    });
    matching.furthest = std::sqrt(std::ranges::max(squares));
    return matching;
}

}  // namespace tecido
