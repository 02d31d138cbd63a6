#include "discretize/ventricles/face_distances.hpp"

#include "geometry/nearest_points.hpp"

namespace tecido {

// Only a sample of the nodes search for their nearest point. All then pass theirs on to their neighbours,
// which is many times quicker.
std::vector<float> distances_from(const Wall& wall, std::span<const int> faces) {
    constexpr int nodes_together = 1 << 16;
    std::vector<float> distances_mm(wall.nodes(), HUGE_VALF);
    if (faces.empty()) return distances_mm;
    std::vector<int> nearest(wall.nodes(), -1);
    std::vector<Point> points_mm;
    for (const int number : faces) {
        const WallFace& face = wall.faces[number];
        for (const int node : std::span(face.nodes).first(face.size)) {
            if (nearest[node] >= 0) continue;
            nearest[node] = static_cast<int>(points_mm.size());
            points_mm.push_back(wall.is_of_voxels ? face.centre_mm : wall.sites[node].position_mm);
        }
    }
    const bool is_large = wall.nodes() > nodes_together;
    const int point_stride = is_large ? 5 : 1;
    std::vector<Point> sought_mm;
    for (std::size_t point = 0; point < points_mm.size(); point += point_stride)
        sought_mm.push_back(points_mm[point]);
    const PointTree tree(sought_mm);
    const auto search = [&](int stride) {
        parallel_ranges(wall.nodes(), 4096, [&](std::int64_t begin, std::int64_t end) {
            NearPoints near;
            for (std::int64_t node = begin; node < end; node += stride) {
                if (nearest[node] >= 0) continue;
                tree.find(wall.sites[node].position_mm, 1, near);
                nearest[node] = point_stride * static_cast<int>(near.points[0]);
            }
        });
    };
    const auto square_to = [&](int node, int point) {
        if (point < 0) return HUGE_VAL;
        const Vector offset_mm = difference(wall.sites[node].position_mm, points_mm[point]);
        return dot(offset_mm, offset_mm);
    };
    search(is_large ? 97 : 1);
    std::vector<int> earlier;
    for (int pass = 0; pass < 4; ++pass) {
        earlier = nearest;
        parallel_ranges(wall.nodes(), nodes_together, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t at = begin; at < end; ++at) {
                const auto node = static_cast<int>(pass % 2 == 0 ? at : begin + end - 1 - at);
                double least = square_to(node, nearest[node]);
                for (const int other : wall.neighbours[node]) {
                    const int point = other >= begin && other < end ? nearest[other] : earlier[other];
                    if (point == nearest[node]) continue;
                    if (const double square = square_to(node, point); square < least) {
                        least = square;
                        nearest[node] = point;
                    }
                }
            }
        });
    }
    search(1);
    for_each_row({0, wall.nodes()}, [&](int node) {
        distances_mm[node] = static_cast<float>(std::sqrt(square_to(node, nearest[node])));
    });
    return distances_mm;
}

}  // namespace tecido
