#pragma once

#include <span>
#include <vector>

#include "expr/field.hpp"

namespace tecido {

struct Matching {
    std::vector<int> nearest;  ///< for each wanted point
    double furthest = 0;       ///< the greatest distance between two that are matched
};

/// Finds the nearest of `known`, which is not empty, to each of `wanted`.
Matching match_points(std::span<const Point> known, std::span<const Point> wanted);

}  // namespace tecido
