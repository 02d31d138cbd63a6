#pragma once

#include "device/kernels/scalar.hpp"

namespace tecido::kernel {

struct Vec {
    double at[3];

    TECIDO_INLINE double& operator[](int axis) { return at[axis]; }
    TECIDO_INLINE double operator[](int axis) const { return at[axis]; }
};

TECIDO_INLINE Vec operator+(const Vec& a, const Vec& b) { return {{a[0] + b[0], a[1] + b[1], a[2] + b[2]}}; }
TECIDO_INLINE Vec operator-(const Vec& a, const Vec& b) { return {{a[0] - b[0], a[1] - b[1], a[2] - b[2]}}; }
TECIDO_INLINE Vec operator*(double factor, const Vec& a) {
    return {{factor * a[0], factor * a[1], factor * a[2]}};
}
TECIDO_INLINE double inner(const Vec& a, const Vec& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
TECIDO_INLINE double norm(const Vec& a) { return square_root(inner(a, a)); }
TECIDO_INLINE Vec along(int axis, double length = 1) {
    return {{axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0}};
}

/// A zone is a bit for each region that covers it.
constexpr int outside = -1;

/// Lengths are in mm.
struct CloudNode {
    Vec position;
    Vec normal;  ///< of the surface that it lies on, from `zone` to `beyond`; zero if there is none
    double spacing;
    int zone;
    int beyond;            ///< the same zone, another at an interface, or `outside`
    signed char faces[3];  ///< -1 or 1 on a side of the box

    [[nodiscard]] TECIDO_INLINE int face_count() const {
        return faces[0] * faces[0] + faces[1] * faces[1] + faces[2] * faces[2];
    }
    [[nodiscard]] TECIDO_INLINE bool is_on_surface() const { return beyond != zone; }
    [[nodiscard]] TECIDO_INLINE bool is_on_boundary() const { return beyond == outside || face_count() > 0; }
    /// A node on an interface belongs to two zones.
    [[nodiscard]] TECIDO_INLINE int sides() const { return is_on_surface() && beyond != outside ? 2 : 1; }
    [[nodiscard]] TECIDO_INLINE int zone_of(int side) const { return side == 0 ? zone : beyond; }
};

/// Stands for any zone in a search.
constexpr int any_zone = -2;

struct Search {
    Vec centre;
    double spacing;
    int zone;
};

/// Nodes sorted into cubic cells, with x fastest.
struct CloudData {
    const CloudNode* nodes;
    Index count;
    int dimension;
    Vec origin;
    double cell_size;
    int cells[3];
    Offset* first;  ///< of each cell in `members`, and the end
    Index* members;
};

}  // namespace tecido::kernel
