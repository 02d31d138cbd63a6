#pragma once

#include "geometry/geometry.hpp"
#include "geometry/nearest_points.hpp"

namespace tecido {

struct SpatialCase;

/// Tells whether a point belongs to a lesion, though living tissue may be near it.
class ScarFinder {
public:
    /// Both must outlive it.
    ScarFinder(const SpatialCase& source, const Geometry& geometry);

    /// `living_mm` is the nearest node that is left, if one is in reach. Fibrosis covers a point only if
    /// there is none.
    [[nodiscard]] bool covers(const Point& point_mm, const std::optional<Point>& living_mm) const;

private:
    /// The nodes that there would be without any scar, at a point or on its way to another.
    [[nodiscard]] std::vector<Site> unscarred_sites(const Point& point_mm,
                                                    const std::optional<Point>& towards_mm) const;

    const SpatialCase& source_;
    const Geometry& geometry_;
    std::optional<PointTree> mesh_nodes_;
};

}  // namespace tecido
