#pragma once

// The bases around a node. Each stencil gives:
//   arrive(arrivals, known), the earliest arrival that the neighbours allow, if it can be before `known`
//   neighbours(), and neighbour(index), which is -1 where there is none

#include "physics/eikonal/kernels/arrival.hpp"

namespace tecido::kernel {

class CubeStencil {
public:
    TECIDO_INLINE CubeStencil(const MediumData& medium, Index slot)
        : medium_(medium),
          slot_(slot),
          open_(medium.open[slot]),
          rows_(medium.rows + static_cast<Offset>(slot >> medium.segment_shift) * cube_rows) {}

    [[nodiscard]] TECIDO_INLINE static int neighbours() { return cube_nodes; }
    [[nodiscard]] TECIDO_INLINE Index neighbour(int index) const {
        return (open_ >> index & 1U) != 0 ? slot_ + rows_[index / 3] + index % 3 - 1 : -1;
    }

    [[nodiscard]] TECIDO_INLINE Arrival arrive(const Arrival* arrivals, const Metric* metrics,
                                               float known) const {
        const Metric metric = metrics[medium_.metric_step == 0 ? 0 : slot_];
        const int nearest = find_quickest_neighbour(arrivals, metric, known);
        if (nearest < 0) return {never};
        // The time over the cube has one valley for each wave, so it is enough to walk down from there.
        const CubeTriangles& triangles = *medium_.triangles;
        Ray best{never};
        int found = 0;
        unsigned long long tried = 0;
        unsigned long long around = triangles.around[nearest];
        while ((around & ~tried) != 0) {
            const int triangle = lowest_bit(around & ~tried);
            tried |= 1ULL << triangle;
            const Ray ray = quickest_ray(metric, base_of(arrivals, triangle), best.time);
            if (!(ray.time < best.time)) continue;
            best = ray;
            found = triangle;
            unsigned long long beside = ~0ULL;
            TECIDO_UNROLL
            for (int corner = 0; corner < 3; ++corner) {
                if (ray.weights[corner] > 0) beside &= triangles.around[triangles.corners[triangle][corner]];
            }
            around = beside;
        }
        const BentRay ray = refine_ray(metric, base_of(arrivals, found), best);
        return {ray.start + mean_travel(metrics, found, ray), slope_from(metric, ray.back)};
    }

private:
    [[nodiscard]] TECIDO_INLINE Triple step_to(int index) const {
        const int x = index % 3 - 1;
        const int y = index / 3 % 3 - 1;
        const int z = index / 9 - 1;
        return medium_.spacing * Triple{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
    }

    /// -1 if none comes before `known`.
    [[nodiscard]] TECIDO_INLINE int find_quickest_neighbour(const Arrival* arrivals, const Metric& metric,
                                                            float known) const {
        float least = never;
        int nearest = -1;
        TECIDO_UNROLL
        for (int index = 0; index < cube_nodes; ++index) {
            const Index other = neighbour(index);
            const float start = other < 0 ? never : arrivals[other].time;
            if (!(start < lesser(known, least))) continue;
            const float time = start + travel_time(metric, step_to(index));
            nearest = time < least ? index : nearest;
            least = lesser(least, time);
        }
        return nearest;
    }

    [[nodiscard]] TECIDO_INLINE Base base_of(const Arrival* arrivals, int triangle) const {
        Base base;
        TECIDO_UNROLL
        for (int corner = 0; corner < 3; ++corner) {
            const int index = medium_.triangles->corners[triangle][corner];
            const Index other = neighbour(index);
            base.steps[corner] = step_to(index);
            base.arrivals[corner] = other < 0 ? Arrival{never} : arrivals[other];
        }
        return base;
    }

    /// Where the velocity varies smoothly, half of the ray lies in the tissue of the base.
    [[nodiscard]] TECIDO_INLINE float mean_travel(const Metric* metrics, int triangle,
                                                  const BentRay& ray) const {
        constexpr float smooth_change = 0.25F;
        if (medium_.metric_step == 0) return ray.travel;
        float change = 0;
        TECIDO_UNROLL
        for (int corner = 0; corner < 3; ++corner) {
            if (!(ray.weights[corner] > 0)) continue;
            const Index other = neighbour(medium_.triangles->corners[triangle][corner]);
            const float there = travel_time(metrics[other], ray.back);
            if (magnitude(there - ray.travel) < smooth_change * lesser(there, ray.travel))
                change += ray.weights[corner] * (there - ray.travel);
        }
        return ray.travel + 0.5F * change;
    }

    const MediumData& medium_;
    Index slot_;
    unsigned open_;
    const Index* rows_;
};

class MeshStencil {
public:
    TECIDO_INLINE MeshStencil(const MediumData& medium, Index slot)
        : medium_(medium), slot_(slot), first_(medium.first_neighbour[slot]) {}

    [[nodiscard]] TECIDO_INLINE int neighbours() const {
        return static_cast<int>(medium_.first_neighbour[slot_ + 1] - first_);
    }
    [[nodiscard]] TECIDO_INLINE Index neighbour(int index) const {
        return medium_.neighbours[first_ + index];
    }

    [[nodiscard]] TECIDO_INLINE Arrival arrive(const Arrival* arrivals, const Metric* metrics,
                                               float known) const {
        const Triple centre = medium_.points[slot_].position;
        const Offset end = medium_.first_facet[slot_ + 1];
        Ray best{never};
        Offset found = -1;
        for (Offset at = medium_.first_facet[slot_]; at < end; ++at) {
            const Facet facet = medium_.facets[at];
            const Base base = base_of(arrivals, facet, centre);
            const Metric metric = metrics[facet.metric];
            const float start =
                lesser(base.arrivals[0].time, lesser(base.arrivals[1].time, base.arrivals[2].time));
            if (!(start < lesser(known, best.time)) || metric.xx == 0) continue;
            const Ray ray = quickest_ray(metric, base, best.time);
            if (!(ray.time < best.time)) continue;
            best = ray;
            found = at;
        }
        if (found < 0) return {never};
        const Facet facet = medium_.facets[found];
        const BentRay ray = refine_ray(metrics[facet.metric], base_of(arrivals, facet, centre), best);
        return {ray.start + ray.travel, slope_from(metrics[facet.metric], ray.back)};
    }

private:
    [[nodiscard]] TECIDO_INLINE Base base_of(const Arrival* arrivals, const Facet& facet,
                                             Triple centre) const {
        Base base;
        TECIDO_UNROLL
        for (int corner = 0; corner < 3; ++corner) {
            const Index other = facet.corners[corner];
            base.steps[corner] = medium_.points[other < 0 ? slot_ : other].position - centre;
            base.arrivals[corner] = other < 0 ? Arrival{never} : arrivals[other];
        }
        return base;
    }

    const MediumData& medium_;
    Index slot_;
    Offset first_;
};

}  // namespace tecido::kernel
