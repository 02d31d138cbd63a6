#pragma once

#include "geometry/vectors.hpp"

namespace tecido {

/// A line, a triangle or a tetrahedron in space, with its linear shape functions.
struct SimplexShape {
    explicit SimplexShape(std::span<const Vector> corners) : first(corners[0]) {
        const Vector a = difference(corners[1], first);
        if (corners.size() == 2) {
            size = length_of(a);
            gradients[1] = times(1 / dot(a, a), a);
        } else {
            const Vector b = difference(corners[2], first);
            const Vector normal = cross(a, b);
            const Vector c = corners.size() == 4 ? difference(corners[3], first) : normal;
            const double determinant = dot(normal, c);
            size = corners.size() == 4 ? std::abs(determinant) / 6 : std::sqrt(determinant) / 2;
            gradients[1] = times(1 / determinant, cross(b, c));
            gradients[2] = times(1 / determinant, cross(c, a));
            if (corners.size() == 4) gradients[3] = times(1 / determinant, normal);
        }
        for (int corner = 1; corner < 4; ++corner) add_times(gradients[0], -1, gradients[corner]);
    }

    /// The shape functions at a point, which are 0 for the corners that it lacks.
    [[nodiscard]] std::array<double, 4> weights_at(const Vector& point) const {
        const Vector from_first = difference(point, first);
        std::array<double, 4> weights = {1};
        for (int corner = 0; corner < 4; ++corner) weights[corner] += dot(gradients[corner], from_first);
        return weights;
    }

    Vector first;
    double size = 0;  ///< its length, area or volume
    std::array<Vector, 4> gradients = {};
};

}  // namespace tecido
