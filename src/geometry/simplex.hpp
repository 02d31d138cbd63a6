#pragma once

#include "geometry/vectors.hpp"

namespace tecido {

/// A line, a triangle or a tetrahedron in space, with its linear shape functions.
struct SimplexShape {
    SimplexShape(const Vector& origin, const Vector& one, const Vector& two, const Vector& three)
        : first(origin) {
        size =
            std::abs(span_edges(difference(one, first), difference(two, first), difference(three, first))) /
            6;
    }

    explicit SimplexShape(std::span<const Vector> corners) : first(corners[0]) {
        const Vector a = difference(corners[1], first);
        if (corners.size() == 2) {
            size = length_of(a);
            gradients[1] = times(1 / dot(a, a), a);
            gradients[0] = times(-1, gradients[1]);
        } else if (corners.size() == 3) {
            const Vector b = difference(corners[2], first);
            size = std::sqrt(span_edges(a, b, cross(a, b))) / 2;
            gradients[3] = {};
            gradients[0] = difference(times(-1, gradients[1]), gradients[2]);
        } else {
            *this = {first, corners[1], corners[2], corners[3]};
        }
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

private:
    /// Sets the gradients from the three edges at the first corner, and gives their determinant.
    double span_edges(const Vector& a, const Vector& b, const Vector& c) {
        const Vector normal = cross(a, b);
        const double determinant = dot(normal, c);
        const Vector one = times(1 / determinant, cross(b, c));
        const Vector two = times(1 / determinant, cross(c, a));
        const Vector three = times(1 / determinant, normal);
        gradients = {difference(difference(times(-1, one), two), three), one, two, three};
        return determinant;
    }
};

}  // namespace tecido
