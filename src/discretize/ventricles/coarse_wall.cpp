#include "discretize/ventricles/coarse_wall.hpp"

namespace tecido {

CoarseWall::CoarseWall(const WallLattice& lattice, const std::function<bool(int cell)>& is_inside)
    : Wall(wall_of(lattice.shape(is_inside))), lattice_(lattice), near_node_(node_of_site) {
    constexpr int layers = 4;
    std::vector<int> front;
    front.reserve(faces.size());
    for (const WallFace& face : faces) front.push_back(static_cast<int>(sites[face.nodes[0]].node));
    for (int layer = 0; layer < layers; ++layer) {
        for (const int from : std::exchange(front, {})) {
            for (const int step : lattice.steps()) {
                const int cell = from + step;
                if (near_node_[cell] >= 0) continue;
                near_node_[cell] = near_node_[from];
                if (!lattice.is_on_border(cell)) front.push_back(cell);
            }
        }
    }
}

double CoarseWall::value_at(std::span<const float> values, const Point& point_mm) const {
    double sum = 0;
    double weights = 0;
    interpolate(point_mm, [&](int node, double weight) {
        if (std::isnan(values[node])) return;
        sum += weight * values[node];
        weights += weight;
    });
    return sum / weights;
}

}  // namespace tecido
