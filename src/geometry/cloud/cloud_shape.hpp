#pragma once

#include <memory>

#include "expr/field.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

/// The user's own points, in their order. In 2D every z is 0.
struct PointCloud {
    int dimension = 3;
    std::vector<Point> points_mm;
    std::vector<Vector> normals;                ///< outwards and of unit length; zero at inner points
    std::vector<double> spacings_mm;            ///< the side of the square or cube that a point stands for
    std::vector<std::array<int, 4>> simplices;  ///< if the points came as a mesh of those alone
};

/// A box with a lattice of nodes from side to side.
struct CloudBox {
    int dimension = 2;
    Point origin_mm = {};
    Point size_mm = {};
    double spacing_mm = 1;  ///< along each axis, the nearest step that fits the size is taken
    double jitter = 0;      ///< the radius, in spacings, within which a node is moved
    std::uint64_t seed = 1;

    [[nodiscard]] double points_along(int axis) const {
        return axis < dimension ? std::round(size_mm[axis] / spacing_mm) + 1 : 1;
    }
    [[nodiscard]] double lattice_points() const {
        return points_along(0) * points_along(1) * points_along(2);
    }
};

/// A cloud as a case describes it.
struct CloudShape {
    CloudBox box;                              ///< of the user's points, their bounds and median spacing
    std::shared_ptr<const PointCloud> points;  ///< the user's own, if any
    Place place;                               ///< of the spacing, or of the file
};

}  // namespace tecido
