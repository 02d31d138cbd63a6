#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

namespace tecido {

using Vector = std::array<double, 3>;

inline constexpr std::array<Vector, 3> unit_axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

inline double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double length_of(const Vector& a) { return std::sqrt(dot(a, a)); }
inline Vector difference(const Vector& a, const Vector& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Vector times(double factor, const Vector& a) { return {factor * a[0], factor * a[1], factor * a[2]}; }

inline Vector cross(const Vector& a, const Vector& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// `sum += factor * a`
inline void add_times(Vector& sum, double factor, const Vector& a) {
    for (int axis = 0; axis < 3; ++axis) sum[axis] += factor * a[axis];
}

/// The part of a vector across a unit one, made of unit length, if it has any.
inline std::optional<Vector> unit_across(Vector vector, const Vector& against) {
    const double given_length = length_of(vector);
    add_times(vector, -dot(vector, against), against);
    const double length = length_of(vector);
    return length > 1e-6 * given_length ? std::optional(times(1 / length, vector)) : std::nullopt;
}

/// The least box along the axes that holds some points.
struct PointBounds {
    Vector low = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    Vector high = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

    void include(const Vector& point) {
        for (int axis = 0; axis < 3; ++axis) {
            low[axis] = std::min(low[axis], point[axis]);
            high[axis] = std::max(high[axis], point[axis]);
        }
    }
    void include_box(const PointBounds& box) {
        include(box.low);
        include(box.high);
    }
};

/// The lowest and the highest corner of the box around some points.
inline std::array<Vector, 2> bounds_of(std::span<const Vector> points) {
    if (points.empty()) return {};
    PointBounds bounds;
    for (const Vector& point : points) bounds.include(point);
    return {bounds.low, bounds.high};
}

}  // namespace tecido
