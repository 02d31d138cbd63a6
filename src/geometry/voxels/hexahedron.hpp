#pragma once

#include "geometry/vectors.hpp"

namespace tecido {

/// A voxel whose corners have moved. The bits of a corner's number are its steps along x, y and z. Lengths
/// are in spacings, from the voxel's own centre.
struct Hexahedron {
    std::array<Vector, 8> corners;

    static constexpr Vector cube_corner(int which) {
        return {(which & 1) - 0.5, (which >> 1 & 1) - 0.5, (which >> 2) - 0.5};
    }

    /// The integral of a corner's shape function times the outward normal, over its face across an axis.
    [[nodiscard]] Vector face_share(int corner, int axis) const {
        const int first = 1 << (axis + 1) % 3;
        const int second = 1 << (axis + 2) % 3;
        const auto edge = [&](int from, int bit) {
            return difference(corners[from | bit], corners[from & ~bit]);
        };
        // The normal is linear, so its value a third of the way along both edges gives the integral.
        Vector along = edge(corner, first);
        Vector across = edge(corner, second);
        add_times(along, 0.5, edge(corner ^ second, first));
        add_times(across, 0.5, edge(corner ^ first, second));
        return times(((corner >> axis & 1) == 1 ? 1.0 : -1.0) / 9, cross(along, across));
    }

    /// The mean gradients of the trilinear shape functions, which are exact for a linear field.
    struct Means {
        std::array<Vector, 8> gradients = {};
        double volume = 0;
    };
    [[nodiscard]] Means means() const {
        // The derivatives of the position at the centre: along each axis, and along the two others at once.
        std::array<Vector, 3> edges = {};
        std::array<Vector, 3> twists = {};
        const auto edge_weight = [](int corner, int axis) { return cube_corner(corner)[axis] / 2; };
        const auto twist_weight = [](int corner, int axis) {
            return 2 * cube_corner(corner)[(axis + 1) % 3] * cube_corner(corner)[(axis + 2) % 3];
        };
#pragma GCC unroll 24
        for (int term = 0; term < 24; ++term) {
            add_times(edges[term % 3], edge_weight(term / 3, term % 3), corners[term / 3]);
            add_times(twists[term % 3], twist_weight(term / 3, term % 3), corners[term / 3]);
        }
        // A shape function's integrated gradient is the volume's derivative by the place of its corner.
        Means found;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
            const int next = (axis + 1) % 3;
            const int last = (axis + 2) % 3;
            Vector by_edge = cross(edges[next], edges[last]);
            add_times(by_edge, 1.0 / 12, cross(twists[last], twists[next]));
            Vector by_twist = times(1.0 / 12, cross(twists[last], edges[next]));
            add_times(by_twist, 1.0 / 12, cross(edges[last], twists[next]));
            found.volume += (dot(by_edge, edges[axis]) + dot(by_twist, twists[axis])) / 3;
#pragma GCC unroll 8
            for (int corner = 0; corner < 8; ++corner) {
                add_times(found.gradients[corner], edge_weight(corner, axis), by_edge);
                add_times(found.gradients[corner], twist_weight(corner, axis), by_twist);
            }
        }
        for (Vector& gradient : found.gradients) gradient = times(1 / found.volume, gradient);
        return found;
    }

    /// Of the corners, for the value at a point of the voxel as it was. They too are exact for a linear
    /// field.
    [[nodiscard]] std::array<double, 8> weights_at(Vector point, const Means& own) const {
        std::array<double, 8> weights = {};
        for (int corner = 0; corner < 8; ++corner) {
            const Vector side = cube_corner(corner);
            weights[corner] = (0.5 + 2 * side[0] * point[0]) * (0.5 + 2 * side[1] * point[1]) *
                              (0.5 + 2 * side[2] * point[2]);
        }
        for (int corner = 0; corner < 8; ++corner) add_times(point, -weights[corner], corners[corner]);
        for (int corner = 0; corner < 8; ++corner) weights[corner] += dot(own.gradients[corner], point);
        return weights;
    }
};

}  // namespace tecido
