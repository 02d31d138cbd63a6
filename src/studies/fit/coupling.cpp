#include "studies/fit/coupling.hpp"

#include <cmath>

#include "geometry/nearest_points.hpp"
#include "physics/eikonal/kernels/arrival.hpp"

namespace tecido {

Coupling::Coupling(std::span<const Point> nodes_mm) : each_(std::min<std::size_t>(19, nodes_mm.size())) {
    // It brings human ventricles closest to their reaction-eikonal beats.
    constexpr double width_mm = 1.9;
    const PointTree tree(nodes_mm);
    for (NearPoints near; const Point& node_mm : nodes_mm) {
        tree.find(node_mm, static_cast<int>(each_), near);
        for (std::size_t at = 0; at < each_; ++at)
            neighbours_.push_back({near.points[at], static_cast<float>(std::exp(-near.squares[at] /
                                                                                (2 * width_mm * width_mm)))});
    }
}

std::vector<float> Coupling::apd90s_ms(std::span<const float> activation_ms,
                                       std::span<const float> alone_ms) const {
    std::vector<float> coupled_ms(alone_ms.begin(), alone_ms.end());
    for (std::size_t node = 0; node < coupled_ms.size(); ++node) {
        if (activation_ms[node] >= kernel::never) continue;
        float sum_ms = 0;
        float weights = 0;
        for (const auto [other, weight] : std::span(neighbours_).subspan(node * each_, each_)) {
            if (activation_ms[other] >= kernel::never) continue;
            sum_ms += weight * (activation_ms[other] + alone_ms[other]);
            weights += weight;
        }
        coupled_ms[node] = sum_ms / weights - activation_ms[node];
    }
    return coupled_ms;
}

}  // namespace tecido
