#pragma once

// When a wave reaches a node from a base of up to three neighbours.

#include "device/kernels/scalar.hpp"
#include "physics/eikonal/kernels/wave_data.hpp"

namespace tecido::kernel {

TECIDO_INLINE Triple operator+(Triple a, Triple b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
TECIDO_INLINE Triple operator-(Triple a, Triple b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
TECIDO_INLINE Triple operator*(float factor, Triple a) { return {factor * a.x, factor * a.y, factor * a.z}; }
TECIDO_INLINE Triple operator*(const Metric& m, Triple a) {
    return {m.xx * a.x + m.xy * a.y + m.xz * a.z, m.xy * a.x + m.yy * a.y + m.yz * a.z,
            m.xz * a.x + m.yz * a.y + m.zz * a.z};
}
TECIDO_INLINE float inner(Triple a, Triple b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
TECIDO_INLINE float root_of(float square) { return square_root(greater(square, 0.0F)); }
TECIDO_INLINE float travel_time(const Metric& metric, Triple step) {
    return root_of(inner(step, metric * step));
}

/// The slope of a wave that has come straight from the end of `back`.
TECIDO_INLINE Triple slope_from(const Metric& metric, Triple back) {
    const float time = travel_time(metric, back);
    return (time > 0 ? -1 / time : 0) * (metric * back);
}

struct Base {
    Triple steps[3];  ///< from the node
    Arrival arrivals[3];
};

/// The quickest straight way from a base, if the time is linear over it.
struct Ray {
    float time;
    float weights[3];  ///< of the corners, where it starts
};

/// The products of a base's steps in a metric.
struct Gram {
    float of[3][3];

    TECIDO_INLINE Gram(const Metric& metric, const Triple* steps) {
        TECIDO_UNROLL
        for (int row = 0; row < 3; ++row) {
            const Triple image = metric * steps[row];
            TECIDO_UNROLL
            for (int column = 0; column < 3; ++column)
                of[row][column] = column < row ? of[column][row] : inner(image, steps[column]);
        }
    }
};

/// Lowers the best ray to any from the edge between two corners, or from the first of them alone.
template <int A, int B>
TECIDO_INLINE void try_edge(const Gram& gram, const float* times, Ray& best) {
    if (times[A] >= best.time && times[B] >= best.time) return;
    const float along = gram.of[A][B] - gram.of[A][A];
    const float length = gram.of[B][B] - gram.of[A][B] - along;
    const float rise = times[B] - times[A];
    float share = rise < 0 ? 1 : 0;
    if (const float room = magnitude(rise) < 0.5F * never ? length - rise * rise : 0; room > 1e-6F * length) {
        const float time = root_of((gram.of[A][A] * length - along * along) / room);
        share = lesser(greater(-(along + rise * time) / length, 0.0F), 1.0F);
    }
    const float time = (share < 1 ? times[A] + share * rise : times[B]) +
                       root_of(gram.of[A][A] + share * (2 * along + share * length));
    if (!(time < best.time)) return;
    best = {time, {0, 0, 0}};
    best.weights[A] = 1 - share;
    best.weights[B] = share;
}

/// Whether a plane wave through all three corners reaches the node from between them.
TECIDO_INLINE bool try_triangle(const Gram& gram, const float* times, Ray& ray) {
    if (greater(times[0], greater(times[1], times[2])) >= never) return false;
    const float au = gram.of[0][1] - gram.of[0][0];
    const float av = gram.of[0][2] - gram.of[0][0];
    const float uu = gram.of[1][1] - gram.of[0][1] - au;
    const float vv = gram.of[2][2] - gram.of[0][2] - av;
    const float uv = gram.of[1][2] - gram.of[0][1] - av;
    const float area = uu * vv - uv * uv;
    if (!(area > 1e-6F * uu * vv)) return false;
    const float per_area = 1 / area;
    const float rise_u = times[1] - times[0];
    const float rise_v = times[2] - times[0];
    const float slope_u = (vv * rise_u - uv * rise_v) * per_area;
    const float slope_v = (uu * rise_v - uv * rise_u) * per_area;
    const float room = 1 - slope_u * rise_u - slope_v * rise_v;
    if (!(room > 1e-6F)) return false;
    const float foot_u = (vv * au - uv * av) * per_area;
    const float foot_v = (uu * av - uv * au) * per_area;
    const float time = root_of((gram.of[0][0] - foot_u * au - foot_v * av) / room);
    const float u = -foot_u - time * slope_u;
    const float v = -foot_v - time * slope_v;
    if (!(u >= 0 && v >= 0 && u + v <= 1)) return false;
    ray = {times[0] + u * rise_u + v * rise_v +
               root_of(gram.of[0][0] + u * (2 * au + u * uu + 2 * v * uv) + v * (2 * av + v * vv)),
           {1 - u - v, u, v}};
    return true;
}

/// Its time is `limit` if there is none before that.
TECIDO_INLINE Ray quickest_ray(const Gram& gram, const float* times, float limit) {
    Ray ray{limit, {0, 0, 0}};
    if (try_triangle(gram, times, ray)) return ray;
    try_edge<0, 1>(gram, times, ray);
    try_edge<1, 2>(gram, times, ray);
    try_edge<2, 0>(gram, times, ray);
    return ray;
}

TECIDO_INLINE Ray quickest_ray(const Metric& metric, const Base& base, float limit) {
    const float times[3] = {base.arrivals[0].time, base.arrivals[1].time, base.arrivals[2].time};
    return quickest_ray(Gram(metric, base.steps), times, limit);
}

/// A ray from a base over which the time is quadratic.
struct BentRay {
    float start;  ///< the time at the base
    float travel;
    Triple back;
    float weights[3];
};

/// The second derivative of the time along each edge of a base, which the slopes at its ends give. Each edge
/// has the number of the corner that it lacks.
struct Bends {
    float of[3];

    TECIDO_INLINE explicit Bends(const Base& base) {
        TECIDO_UNROLL
        for (int edge = 0; edge < 3; ++edge) {
            const Triple one = base.arrivals[(edge + 1) % 3].slope;
            const Triple other = base.arrivals[(edge + 2) % 3].slope;
            const Triple along = base.steps[(edge + 1) % 3] - base.steps[(edge + 2) % 3];
            of[edge] = inner(one, one) * inner(other, other) > 0 ? inner(one - other, along) : 0;
        }
    }
};

TECIDO_INLINE BentRay bend_ray(const Metric& metric, const Base& base, const Bends& bends,
                               const float* weights) {
    BentRay ray{0, 0, {0, 0, 0}, {weights[0], weights[1], weights[2]}};
    // Counted from one corner, the time does not feel that the weights' sum is rounded.
    const float first = lesser(base.arrivals[0].time, lesser(base.arrivals[1].time, base.arrivals[2].time));
    float sag = 0;
    TECIDO_UNROLL
    for (int corner = 0; corner < 3; ++corner) {
        ray.start += weights[corner] * (base.arrivals[corner].time - first);
        ray.back = ray.back + weights[corner] * base.steps[corner];
        sag += 0.5F * bends.of[corner] * weights[(corner + 1) % 3] * weights[(corner + 2) % 3];
    }
    ray.travel = travel_time(metric, ray.back);
    // So a node always comes after some corner, and no loop of nodes can lower itself. Where two waves meet,
    // the time has a ridge that no parabola fits.
    ray.start = first + (ray.start - greater(lesser(sag, 0.5F * ray.travel), -0.05F * ray.travel));
    return ray;
}

/// A linear time takes every front for flat, and errs by several percent around sources and corners. This
/// gives the front its curvature, and moves the ray's start once to suit that.
TECIDO_INLINE BentRay refine_ray(const Metric& metric, const Base& base, const Ray& linear) {
    const Bends bends(base);
    float times[3];
    TECIDO_UNROLL
    for (int corner = 0; corner < 3; ++corner) {
        const int next = (corner + 1) % 3;
        const int last = (corner + 2) % 3;
        times[corner] = base.arrivals[corner].time - 0.5F * (linear.weights[next] * bends.of[last] +
                                                             linear.weights[last] * bends.of[next]);
    }
    const BentRay first = bend_ray(metric, base, bends, linear.weights);
    const BentRay moved =
        bend_ray(metric, base, bends, quickest_ray(Gram(metric, base.steps), times, never).weights);
    return moved.start + moved.travel < first.start + first.travel ? moved : first;
}

}  // namespace tecido::kernel
