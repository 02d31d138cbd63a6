#include "geometry/interpolation/element_point.hpp"

#include <algorithm>
#include <limits>

#include "geometry/vectors.hpp"

namespace tecido {

namespace {

constexpr int most_iterations = 25;

bool is_simplex(Shape shape) { return corner_count(shape) == dimension_of(shape) + 1; }

/// The functions that ElementSamples has at its quadrature points, at any point of the reference element.
struct ShapeValues {
    std::array<double, most_corners> values;
    std::array<Vector, most_corners> slopes;  ///< along the reference axes
};

ShapeValues shape_values(Shape shape, const Vector& reference) {
    const auto [u, v, w] = reference;
    if (is_simplex(shape))
        return {{1 - u - v - w, u, v, w}, {{{-1, -1, -1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    ShapeValues result = shape == Shape::prism
                             ? ShapeValues{{1 - u - v, u, v}, {{{-1, -1, 0}, {1, 0, 0}, {0, 1, 0}}}}
                             : ShapeValues{{(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v},
                                           {{{v - 1, u - 1, 0}, {1 - v, -u, 0}, {v, u, 0}, {-v, 1 - u, 0}}}};
    if (shape == Shape::quadrilateral) return result;
    // The others are that base drawn up along w, to a face like it or to a single apex.
    const int base = shape == Shape::prism ? 3 : 4;
    for (int corner = 0; corner < base; ++corner) {
        const double value = result.values[corner];
        const Vector slope = result.slopes[corner];
        const int above = shape == Shape::pyramid ? base : base + corner;
        result.values[corner] = (1 - w) * value;
        result.slopes[corner] = {(1 - w) * slope[0], (1 - w) * slope[1], -value};
        result.values[above] += w * value;
        add_times(result.slopes[above], 1, {w * slope[0], w * slope[1], value});
    }
    return result;
}

/// The move along the tangents that comes closest to `gap`. It is not finite if they have collapsed.
Vector move_towards(const Vector& gap, const std::array<Vector, 3>& tangents, int dimension) {
    const auto& [a, b, third] = tangents;
    if (dimension == 1) return {dot(gap, a) / dot(a, a), 0, 0};
    const Vector normal = cross(a, b);
    const Vector c = dimension == 2 ? normal : third;
    return times(1 / dot(normal, c),
                 {dot(gap, cross(b, c)), dot(gap, cross(c, a)), dimension == 2 ? 0 : dot(gap, normal)});
}

using Weights = std::array<double, most_corners>;

/// The shape functions at a point, by Newton's method. Some are negative if it lies outside.
Weights weights_at(const LooseElement& element, std::span<const Point> points, const Point& point) {
    const int dimension = dimension_of(element.shape);
    const Point& first = points[element.nodes[0]];
    Vector reference = is_simplex(element.shape) ? Vector{} : Vector{0.4, 0.4, 0.4};
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
        const ShapeValues shape = shape_values(element.shape, reference);
        Vector gap = difference(point, first);
        std::array<Vector, 3> tangents = {};
        for (int corner = 1; corner < corner_count(element.shape); ++corner) {
            const Vector offset = difference(points[element.nodes[corner]], first);
            add_times(gap, -shape.values[corner], offset);
            for (int axis = 0; axis < dimension; ++axis)
                add_times(tangents[axis], shape.slopes[corner][axis], offset);
        }
        const Vector move = move_towards(gap, tangents, dimension);
        if (!std::isfinite(dot(move, move))) break;
        add_times(reference, 1, move);
        if (is_simplex(element.shape) || dot(move, move) < 1e-20) break;
    }
    return shape_values(element.shape, reference).values;
}

std::optional<ElementPoint> weighted_point(const LooseElement& element, const Weights& weights,
                                           const NodalValues& nodal, const Point& point) {
    // Summing differences keeps a uniform value exact.
    const int first = element.nodes[0];
    Vector gap = difference(nodal.points[first], point);
    double change = 0;
    for (int corner = 0; corner < corner_count(element.shape); ++corner) {
        if (!(weights[corner] >= -1e-10)) return std::nullopt;
        const int node = element.nodes[corner];
        add_times(gap, weights[corner], difference(nodal.points[node], nodal.points[first]));
        change += weights[corner] * (nodal.values[node] - nodal.values[first]);
    }
    return ElementPoint{dot(gap, gap), nodal.values[first] + change};
}

}  // namespace

std::optional<ElementPoint> point_within(const LooseElement& element, const NodalValues& nodal,
                                         const Point& point) {
    return weighted_point(element, weights_at(element, nodal.points, point), nodal, point);
}

ElementPoint closest_point(const LooseElement& element, const NodalValues& nodal, const Point& point) {
    Weights weights = weights_at(element, nodal.points, point);
    ElementPoint best = {std::numeric_limits<double>::infinity(), 0};
    if (element.shape == Shape::line) {
        weights = {std::clamp(weights[0], 0.0, 1.0), std::clamp(weights[1], 0.0, 1.0)};
    }
    if (const std::optional<ElementPoint> within = weighted_point(element, weights, nodal, point))
        return *within;

    const int corners = corner_count(element.shape);
    const auto consider = [&](std::span<const int> ring) {
        LooseElement side = {std::array{Shape::line, Shape::triangle, Shape::quadrilateral}[ring.size() - 2]};
        // Only a side that faces the point can be closest: in a simplex, one opposite a negative weight.
        int opposite = corners * (corners - 1) / 2;
        for (std::size_t at = 0; at < ring.size(); ++at) {
            side.nodes[at] = element.nodes[ring[at]];
            opposite -= ring[at];
        }
        if (is_simplex(element.shape) && weights[opposite] >= 0) return;
        const ElementPoint found = closest_point(side, nodal, point);
        if (found.squared_distance < best.squared_distance) best = found;
    };
    for (const std::vector<int>& ring : face_rings(element.shape)) consider(ring);
    for (int corner = 0; corner < corners && dimension_of(element.shape) == 2; ++corner)
        consider(std::array{corner, (corner + 1) % corners});
    return best;
}

}  // namespace tecido
