#include "geometry/mesh/shape_functions.hpp"

#include <numbers>

namespace tecido {

namespace {

/// With gradients along the reference element's own axes.
using Rule = std::vector<ShapeSample>;

Rule simplex_rule(int dimension) {
    ShapeSample sample{.weight = dimension == 3 ? 1.0 / 6 : 1.0 / dimension};
    for (int corner = 0; corner <= dimension; ++corner) sample.values[corner] = 1.0 / (dimension + 1);
    for (int axis = 0; axis < dimension; ++axis) {
        sample.gradients[0][axis] = -1;
        sample.gradients[axis + 1][axis] = 1;
    }
    return {sample};
}

/// `corners` gives the element's corner at each corner of the unit square or cube, with x fastest.
Rule cube_rule(int dimension, const std::array<int, 8>& corners) {
    Rule rule;
    for (int point = 0; point < 1 << dimension; ++point) {
        ShapeSample sample{.weight = 1.0 / (1 << dimension)};
        for (int vertex = 0; vertex < 1 << dimension; ++vertex) {
            Vector factors = {1, 1, 1};
            for (int axis = 0; axis < dimension; ++axis)
                factors[axis] =
                    0.5 + (((point ^ vertex) >> axis & 1) == 0 ? 0.5 : -0.5) * std::numbers::inv_sqrt3;
            const double value = factors[0] * factors[1] * factors[2];
            sample.values[corners[vertex]] += value;
            for (int axis = 0; axis < dimension; ++axis)
                sample.gradients[corners[vertex]][axis] +=
                    ((vertex >> axis & 1) * 2 - 1) * value / factors[axis];
        }
        rule.push_back(sample);
    }
    return rule;
}

const Rule& rule_of(Shape shape) {
    static const std::array rules = {simplex_rule(1),
                                     simplex_rule(2),
                                     cube_rule(2, {0, 1, 3, 2}),
                                     simplex_rule(3),
                                     cube_rule(3, {0, 1, 3, 2, 4, 4, 4, 4}),
                                     cube_rule(3, {0, 1, 2, 2, 3, 4, 5, 5}),
                                     cube_rule(3, {0, 1, 3, 2, 4, 5, 7, 6})};
    return rules[static_cast<int>(shape)];
}

/// Turns the tangents along the reference axes into the gradients of those axes' coordinates, and
/// gives the ratio of sizes.
double invert(std::array<Vector, 3>& tangents, int dimension) {
    const auto [a, b, given_c] = tangents;
    if (dimension == 1) {
        tangents[0] = times(1 / dot(a, a), a);
        return length_of(a);
    }
    const Vector normal = cross(a, b);
    const Vector c = dimension == 2 ? times(1 / length_of(normal), normal) : given_c;
    const double volume = dot(normal, c);
    tangents = {times(1 / volume, cross(b, c)), times(1 / volume, cross(c, a)), times(1 / volume, normal)};
    return std::abs(volume);
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the samples in use are set, for speed
ElementSamples::ElementSamples(const Mesh& mesh, int element) : corners_(corner_count(mesh.shapes[element])) {
    const std::span<const int> nodes = mesh.corners_of(element);
    const int dimension = dimension_of(mesh.shapes[element]);
    Vector first_side = {};
    for (const ShapeSample& reference : rule_of(mesh.shapes[element])) {
        std::array<Vector, 3> axes = {};
        for (std::size_t corner = 1; corner < nodes.size(); ++corner) {
            const Vector offset = difference(mesh.points[nodes[corner]], mesh.points[nodes[0]]);
            for (int axis = 0; axis < dimension; ++axis)
                add_times(axes[axis], reference.gradients[corner][axis], offset);
        }
        const Vector side =
            dimension == 3 ? Vector{dot(cross(axes[0], axes[1]), axes[2]), 0, 0} : cross(axes[0], axes[1]);
        if (count_ == 0) first_side = side;
        is_twisted_ = is_twisted_ || dot(side, first_side) < 0;
        const double ratio = invert(axes, dimension);
        if (!std::isnormal(ratio)) continue;
        ShapeSample& sample = samples_[count_++];
        sample.weight = reference.weight * ratio;
        sample.values = reference.values;
        for (std::size_t corner = 0; corner < nodes.size(); ++corner) {
            sample.gradients[corner] = {};
            for (int axis = 0; axis < dimension; ++axis)
                add_times(sample.gradients[corner], reference.gradients[corner][axis], axes[axis]);
        }
    }
}

double ElementSamples::thickness() const {
    double steepest = 0;
    for (const ShapeSample& sample : all()) {
        for (std::size_t corner = 0; corner < corners_; ++corner)
            steepest = std::max(steepest, dot(sample.gradients[corner], sample.gradients[corner]));
    }
    return count_ == 0 ? 0 : 1 / std::sqrt(steepest);
}

double ElementSamples::size() const {
    double sum = 0;
    for (const ShapeSample& sample : all()) sum += sample.weight;
    return sum;
}

}  // namespace tecido
