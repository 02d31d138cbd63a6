#pragma once

#include <span>

#include "expr/field.hpp"
#include "render/pictures/map_picture.hpp"

namespace tecido {

/// The left ventricle as a disc, seen from its apex: anterior is at the top, and the septum on the left.
class Bullseye {
public:
    /// In the unit disc.
    static Point place_of(double apicobasal, double rotational);

    /// Each pixel shows the mean of the nodes nearest to it, and nothing if none is within `reach`.
    Bullseye(std::span<const Point> places, double reach);

    /// `values` are by place. Each of the 17 segments is labelled with its mean.
    [[nodiscard]] MapPanel panel(std::span<const float> values, std::span<const double> means) const;

private:
    int nodes_a_pixel_;
    std::vector<int> nodes_;  ///< pixel after pixel; -1 where there is none
};

}  // namespace tecido
