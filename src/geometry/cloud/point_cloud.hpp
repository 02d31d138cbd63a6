#pragma once

#include "expr/field.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

/// The user's own points, in their order. In 2D every z is 0.
struct PointCloud {
    int dimension = 3;
    std::vector<Point> points_mm;
    std::vector<Vector> normals;      ///< outwards and of unit length; zero at inner points
    std::vector<double> spacings_mm;  ///< the side of the square or cube that a point stands for
};

}  // namespace tecido
