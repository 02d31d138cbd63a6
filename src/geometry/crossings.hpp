#pragma once

// Where the surfaces between zones lie. They are found by bisection, so only the zone at each point matters.

#include "geometry/facet.hpp"

namespace tecido {

/// A field's values at many points, on all threads.
std::vector<double> values_at_points(const Field& field, std::span<const Point> points_mm);

/// For each line, the share of its length at which the zone of its start ends. It is 1 if that never ends.
std::vector<double> find_crossings(const Field& zones, std::span<const std::array<Point, 2>> lines_mm,
                                   int halvings);

/// Where the wall lies that an outer face of a voxel stands for.
struct WallPoint {
    Point position_mm;
    double reach = 0.5;  ///< from the voxel's centre, in spacings
    Vector slopes = {};  ///< of the wall along the face's normal, by the other axes

    /// The cosine between the wall's normal and the face's.
    [[nodiscard]] double facing() const { return 1 / std::hypot(1, length_of(slopes)); }
};

/// `is_inside` is a formula of the position.
std::vector<WallPoint> find_walls(const Field& is_inside, std::span<const Facet> faces, double spacing_mm,
                                  int dimension);

}  // namespace tecido
