#include "geometry/cloud/point_survey.hpp"

#include <algorithm>
#include <numbers>

#include "base/host.hpp"

namespace tecido {

namespace {

using std::numbers::pi;

Vector unit(const Vector& vector) { return times(1 / length_of(vector), vector); }

void for_each_point(std::size_t count, const std::function<void(int, NearPoints&)>& work) {
    parallel_ranges(static_cast<std::int64_t>(count), 1 << 10, [&](std::int64_t begin, std::int64_t end) {
        NearPoints near;
        for (auto point = static_cast<int>(begin); point < end; ++point) work(point, near);
    });
}

/// The normal of the plane that best fits the directions to a boundary point's neighbours. Directions rather
/// than positions make the sides of an edge count alike. The guess stays if they leave the plane open.
Vector fit_normal(std::span<const Point> points_mm, std::span<const Vector> guesses, int point, int dimension,
                  const NearPoints& near) {
    const Vector& guess = guesses[point];
    const Vector across = unit(cross(guess, std::abs(guess[2]) < 0.7 ? Vector{0, 0, 1} : Vector{1, 0, 0}));
    const Vector up = cross(guess, across);
    double weights = 0;
    Vector sum = {};
    std::array<Vector, 2> moments = {};
    for (std::size_t at = 1; at < near.points.size(); ++at) {
        if (dot(guesses[near.points[at]], guess) < 0.35) continue;
        const Vector way = unit(difference(points_mm[near.points[at]], points_mm[point]));
        const Vector local = {dot(way, across), dot(way, up), dot(way, guess)};
        const double weight = std::pow(1 - near.squares[at] / near.squares.back(), 2);
        weights += weight;
        add_times(sum, weight, local);
        for (int axis = 0; axis < 2; ++axis) add_times(moments[axis], weight * local[axis], local);
    }
    if (weights == 0) return guess;
    for (int axis = 0; axis < 2; ++axis) add_times(moments[axis], -sum[axis] / weights, sum);
    if (dimension == 2) moments[1] = {0, weights, 0};
    // The moments are two directions within the plane.
    const Vector local = cross(moments[0], moments[1]);
    if (local[2] < 0.01 * weights * weights) return guess;
    Vector normal = times(local[2], guess);
    add_times(normal, local[0], across);
    add_times(normal, local[1], up);
    return unit(normal);
}

}  // namespace

int spanned_dimension(std::span<const Point> points) {
    std::vector<Vector> axes;
    const auto remainder = [&](const Point& point) {
        Vector offset = difference(point, points[0]);
        for (const Vector& axis : axes) add_times(offset, -dot(offset, axis), axis);
        return offset;
    };
    const auto distance = [&](const Point& point) { return length_of(remainder(point)); };
    const double extent = distance(std::ranges::max(points, {}, distance));
    while (axes.size() < 3) {
        const Point furthest = std::ranges::max(points, {}, distance);
        if (distance(furthest) <= 2e-5 * extent) break;
        axes.push_back(unit(remainder(furthest)));
    }
    return static_cast<int>(axes.size());
}

PointSurvey::PointSurvey(std::span<const Point> points_mm, int dimension)
    : points_mm_(points_mm),
      dimension_(dimension),
      neighbours_(dimension == 2 ? 22 : 40),
      tree_(points_mm),
      spacings_mm_(points_mm.size()),
      inwards_(points_mm.size()),
      originals_(points_mm.size()) {
    for_each_point(points_mm.size(), [&](int point, NearPoints& near) { examine(point, near); });
}

void PointSurvey::examine(int point, NearPoints& near) {
    tree_.find(points_mm_[point], neighbours_, near);
    const double square = near.squares.back();
    originals_[point] = point;
    double weights = 0;
    Vector sum_mm = {};
    for (std::size_t at = 0; at < near.points.size(); ++at) {
        const auto other = static_cast<int>(near.points[at]);
        if (near.squares[at] <= 1e-12 * square) originals_[point] = std::min(originals_[point], other);
        // Fading weights keep the shells of a lattice from showing.
        const double weight = 1 - near.squares[at] / square;
        weights += weight;
        add_times(sum_mm, weight, difference(points_mm_[other], points_mm_[point]));
    }
    const double radius_mm = std::sqrt(square);
    inwards_[point] = times(1 / (weights * radius_mm), sum_mm);
    // For halves, quarters and eighths of a ball, the filled share falls in step with the middle's shift.
    const double filled = std::max(0.1, 1 - (dimension_ == 2 ? 1.5 : 1.62) * length_of(inwards_[point]));
    const double ball = dimension_ == 2 ? pi / 2 : 8 * pi / 15;
    spacings_mm_[point] = radius_mm * std::pow(filled * ball / weights, 1.0 / dimension_);
}

std::optional<std::array<int, 2>> PointSurvey::first_repeat() const {
    for (int point = 0; point < std::ssize(originals_); ++point) {
        if (originals_[point] != point) return std::array{point, originals_[point]};
    }
    return std::nullopt;
}

/// Rolls a ball round the point, away from whichever neighbour is deepest in it, until it is empty.
Vector PointSurvey::find_opening(int point, NearPoints& near) const {
    const double diameter_mm = (dimension_ == 2 ? 4.4 : 3.6) * spacings_mm_[point];
    Vector way = {};
    // The nearest few rule out most points.
    for (const int count : {neighbours_, 4 * neighbours_}) {
        tree_.find(points_mm_[point], count, near);
        if (count == neighbours_) {
            for (const std::uint32_t other : near.points)
                add_times(way, 1, difference(points_mm_[point], points_mm_[other]));
            if (length_of(way) < 1e-6 * diameter_mm) return {};
            way = unit(way);
        }
        for (int roll = 0;; ++roll) {
            double deepest = 0;
            Vector towards = {};
            for (std::size_t at = 1; at < near.points.size(); ++at) {
                const Vector offset_mm = difference(points_mm_[near.points[at]], points_mm_[point]);
                const double distance_mm = std::sqrt(near.squares[at]);
                const double depth = dot(offset_mm, way) / distance_mm - distance_mm / diameter_mm;
                if (depth <= deepest) continue;
                deepest = depth;
                towards = times(1 / distance_mm, offset_mm);
            }
            if (deepest == 0) break;
            add_times(way, -deepest - 0.02, towards);
            if (roll == 20 || length_of(way) < 1e-6) return {};
            way = unit(way);
        }
    }
    return way;
}

std::vector<Vector> PointSurvey::find_normals() const {
    std::vector<Vector> normals(points_mm_.size());
    for_each_point(normals.size(),
                   [&](int point, NearPoints& near) { normals[point] = find_opening(point, near); });

    std::vector<Point> outer_mm;
    std::vector<Vector> fitted;
    for (std::size_t point = 0; point < normals.size(); ++point) {
        if (normals[point] == Vector{}) continue;
        outer_mm.push_back(points_mm_[point]);
        fitted.push_back(normals[point]);
    }
    if (outer_mm.empty()) return normals;
    const PointTree tree(outer_mm);
    // Better normals tell the sides apart better.
    for (int round = 0; round < 3; ++round) {
        const std::vector<Vector> guesses = fitted;
        for_each_point(fitted.size(), [&](int point, NearPoints& near) {
            tree.find(outer_mm[point], dimension_ == 2 ? 5 : 14, near);
            fitted[point] = fit_normal(outer_mm, guesses, point, dimension_, near);
        });
    }
    auto next = fitted.begin();
    for (Vector& normal : normals) {
        if (normal != Vector{}) normal = *next++;
    }
    return normals;
}

}  // namespace tecido
