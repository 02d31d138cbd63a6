#include "geometry/fibrosis.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace tecido {

namespace {

/// A lattice point as one number. The lattice repeats after two million points.
std::int64_t lattice_number(const Point& indices) {
    std::int64_t number = 0;
    for (const double index : indices)
        number = number << 21 | (static_cast<std::int64_t>(std::clamp(index, -1e15, 1e15)) & 0x1FFFFF);
    return number;
}

/// A weighted sum of normal numbers at the 27 nearest lattice points, by quadratic B-splines, scaled
/// so that it is itself standard normal at every point.
double smooth_normal(const CounterRandom& random, const Point& position) {
    Point nearest = {};
    std::array<std::array<double, 3>, 3> weights{};
    for (int axis = 0; axis < 3; ++axis) {
        nearest[axis] = std::round(position[axis]);
        const double t = position[axis] - nearest[axis];
        weights[axis] = {0.5 * (0.5 - t) * (0.5 - t), 0.75 - t * t, 0.5 * (0.5 + t) * (0.5 + t)};
    }
    double sum = 0;
    double variance = 0;
    for (int point = 0; point < 27; ++point) {
        const std::array steps = {point % 3, point / 3 % 3, point / 9};
        const double weight = weights[0][steps[0]] * weights[1][steps[1]] * weights[2][steps[2]];
        sum += weight * random.normal(lattice_number(
                            {nearest[0] + steps[0], nearest[1] + steps[1], nearest[2] + steps[2]}));
        variance += weight * weight;
    }
    return sum / std::sqrt(variance);
}

Point in_units_of(const Point& size_mm, const Point& position_mm) {
    return {position_mm[0] / size_mm[0], position_mm[1] / size_mm[1], position_mm[2] / size_mm[2]};
}

}  // namespace

Source diffuse_noise(std::uint64_t seed, Grain grain) {
    return [random = CounterRandom(seed, "diffuse fibrosis"), grain = std::move(grain)](const Site& site) {
        return random.uniform(grain(site));
    };
}

Grain box_grain(const Point& size_mm) {
    return [size_mm](const Site& site) {
        Point indices = in_units_of(size_mm, site.position_mm);
        // A node on the face between two boxes falls on the same side whatever the rounding.
        for (double& index : indices) index = std::floor(index + 1e-9);
        return lattice_number(indices);
    };
}

Source patchy_noise(std::uint64_t seed, const Point& size_mm) {
    return [random = CounterRandom(seed, "patchy fibrosis"), size_mm](const Site& site) {
        // At a fraction of a third, a patch is about two lattice steps across.
        Point position = in_units_of(size_mm, site.position_mm);
        for (double& coordinate : position) coordinate *= 2;
        return 0.5 * std::erfc(-smooth_normal(random, position) / std::numbers::sqrt2);
    };
}

}  // namespace tecido
