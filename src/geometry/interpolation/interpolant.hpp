#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "expr/field.hpp"

namespace tecido {

/// The lowest and the highest corner of a box.
using BoxCorners = std::array<Point, 2>;

/// How far outside its tissue an interpolant still gives a value.
inline constexpr double reach_in_spacings = 2;

/// Values that are known at some places, and so between them. One that is not finite marks no tissue.
struct Interpolant {
    /// Empty too far from the tissue. It may be called from several threads at once.
    std::function<std::optional<double>(const Point&)> at;
    BoxCorners bounds_mm;
};

/// Whether a box has no thickness along an axis. Its values are then constant along it.
inline bool lacks_axis(const BoxCorners& box, int axis) {
    double longest = 0;
    for (int each = 0; each < 3; ++each) longest = std::max(longest, box[1][each] - box[0][each]);
    return box[1][axis] - box[0][axis] <= 1e-9 * longest;
}

/// A point moved into a box along the axes that the box lacks.
inline Point flattened(Point point, const BoxCorners& box) {
    for (int axis = 0; axis < 3; ++axis) {
        if (lacks_axis(box, axis)) point[axis] = box[0][axis];
    }
    return point;
}

}  // namespace tecido
