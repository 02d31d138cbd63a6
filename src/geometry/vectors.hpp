#pragma once

#include <array>
#include <cmath>

namespace tecido {

using Vector = std::array<double, 3>;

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

}  // namespace tecido
