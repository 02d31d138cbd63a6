#pragma once

#include <optional>

#include "geometry/mesh/shape_faces.hpp"

namespace tecido {

/// The point of an element that stands for some other point.
struct ElementPoint {
    double squared_distance;  ///< between the two
    double value;             ///< by the element's shape functions
};

/// The positions and the values of the nodes that elements refer to.
struct NodalValues {
    std::span<const Point> points;
    std::span<const double> values;
};

/// The point itself if a solid holds it, or its foot if that lies within a surface or a line.
std::optional<ElementPoint> point_within(const LooseElement& element, const NodalValues& nodal,
                                         const Point& point);

/// The element's closest point, which may be on a face, on an edge or at a corner.
ElementPoint closest_point(const LooseElement& element, const NodalValues& nodal, const Point& point);

}  // namespace tecido
