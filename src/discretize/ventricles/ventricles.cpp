#include "discretize/ventricles/ventricles.hpp"

#include <algorithm>

#include "discretize/ventricles/laplace.hpp"

namespace tecido {

namespace {

struct Frame {
    Vector fibre;
    Vector sheet;
};

/// Where the vector has no such part, as on the apex, any direction across will do.
Vector direction_across(const Vector& vector, const Vector& unit) {
    if (const std::optional<Vector> found = unit_across(vector, unit)) return *found;
    return unit_across({1, 0, 0}, unit).value_or(Vector{0, 1, 0});
}

Vector unit_of(const Vector& vector) { return direction_across(vector, {}); }

Vector mixed(double first_weight, const Vector& first, double second_weight, const Vector& second) {
    Vector sum = times(first_weight, first);
    add_times(sum, second_weight, second);
    return sum;
}

Frame apply_rule(const FibreRule& rule, double depth, const Vector& outwards, const Vector& to_base) {
    const Vector across = unit_of(outwards);
    const Vector upwards = direction_across(to_base, across);
    const double helix = std::lerp(rule.helix[0], rule.helix[1], depth);
    const double tilt = std::lerp(rule.sheet_angle[0], rule.sheet_angle[1], depth);
    const Vector fibre = mixed(std::cos(helix), cross(upwards, across), std::sin(helix), upwards);
    return {fibre, mixed(std::cos(tilt), across, std::sin(tilt), cross(across, fibre))};
}

/// A direction's sign means nothing, so the two are first made to agree.
Vector blend(double first_weight, const Vector& first, double second_weight, const Vector& second) {
    return mixed(first_weight, first, std::copysign(second_weight, dot(first, second)), second);
}

std::vector<int> joined(std::vector<int> first, const std::vector<int>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

VentricleAxes find_axes(const Wall& wall, const VentricleSurfaces& surfaces, std::optional<Point> apex_mm) {
    const auto distance_from = [](const Point& from) {
        return [from](const Point& point) { return length_of(difference(point, from)); };
    };
    const std::vector<Point> cavity_mm = centres_of(wall, surfaces.endocardium);
    const std::vector<Point> base_mm = centres_of(wall, surfaces.base);
    VentricleAxes axes{centroid_of(wall, surfaces.epicardium), centroid_of(wall, surfaces.base)};
    // The base of two ventricles has its centre off the left one's axis, so depth is counted from its nearest
    // point.
    const auto depth = [&](const Point& point) {
        double nearest_mm = std::numeric_limits<double>::infinity();
        for (std::size_t at = 0; at < base_mm.size(); at += 1 + base_mm.size() / 500)
            nearest_mm = std::min(nearest_mm, distance_from(point)(base_mm[at]));
        return nearest_mm;
    };
    std::vector<double> depths_mm(cavity_mm.size());
    std::ranges::transform(cavity_mm, depths_mm.begin(), depth);
    const double deepest_mm = std::ranges::max(depths_mm);
    std::vector<int> tip;
    for (std::size_t at = 0; at < depths_mm.size(); ++at) {
        if (depths_mm[at] >= 0.95 * deepest_mm) tip.push_back(surfaces.endocardium[at]);
    }
    const Point tip_mm = centroid_of(wall, tip);
    const Vector axis = unit_of(difference(tip_mm, centroid_of(wall, surfaces.endocardium)));
    const auto off_axis = [&](const Point& point) {
        const Vector from_tip = difference(point, tip_mm);
        return dot(from_tip, axis) < 0 ? length_of(from_tip) + deepest_mm : length_of(cross(from_tip, axis));
    };
    const std::vector<Point> outside_mm = centres_of(wall, surfaces.epicardium);
    axes.apex_mm = apex_mm ? std::ranges::min(outside_mm, {}, distance_from(*apex_mm))
                           : std::ranges::min(outside_mm, {}, off_axis);
    if (!surfaces.right_endocardium.empty())
        axes.rightwards = difference(centroid_of(wall, surfaces.right_endocardium),
                                     centroid_of(wall, surfaces.endocardium));
    return axes;
}

}  // namespace

Ventricles::Potential::Potential(const Wall& wall, std::span<const int> ones, std::span<const int> zeros)
    : values(solve_laplace(wall, ones, zeros)), gradients(gradient_of(wall, values)) {}

std::pair<double, Vector> Ventricles::Potential::mean(std::span<const int> nodes) const {
    std::pair<double, Vector> mean = {};
    if (values.empty()) return mean;
    const double weight = 1 / static_cast<double>(nodes.size());
    for (const int node : nodes) {
        mean.first += weight * std::clamp(values[node], 0.0, 1.0);
        add_times(mean.second, weight, gradients[node]);
    }
    return mean;
}

Ventricles::Ventricles(const Wall& wall, const VentricleSurfaces& surfaces, const FibreRule& rule,
                       std::optional<Point> apex_mm)
    : rule_(rule), axes_(find_axes(wall, surfaces, apex_mm)) {
    const double radius_mm = 0.04 * length_of(difference(axes_.base_mm, axes_.apex_mm));
    std::vector<int> apex = surfaces.epicardium;
    std::erase_if(apex, [&](int face) {
        return length_of(difference(wall.faces[face].centre_mm, axes_.apex_mm)) > radius_mm;
    });
    base_ = {wall, surfaces.base, apex};
    epicardium_ = {wall, surfaces.epicardium, joined(surfaces.endocardium, surfaces.right_endocardium)};
    if (axes_.rightwards)
        right_ = {wall, surfaces.right_endocardium, joined(surfaces.endocardium, surfaces.epicardium)};
}

Ventricles::Local Ventricles::at(std::span<const int> nodes) const {
    const Vector to_base = base_.mean(nodes).second;
    const auto [outer, to_outer] = epicardium_.mean(nodes);
    const auto [right, to_right] = right_.mean(nodes);
    // The septum is the left ventricle's wall, with the right cavity in the place of the epicardium.
    const Vector from_left = mixed(1, to_outer, 1, to_right);
    const Frame left_wall = apply_rule(rule_, std::min(1.0, outer + right), from_left, to_base);
    if (right_.values.empty()) return {outer, 0, left_wall.fibre, left_wall.sheet};

    // Where the walls meet, each counts by the flux that crosses it.
    const Frame right_wall = apply_rule(rule_, outer, to_outer, to_base);
    const double left_flux = length_of(from_left);
    const double right_flux = std::min(length_of(to_outer), length_of(to_right));
    const double share = right_flux * right_flux / (left_flux * left_flux + right_flux * right_flux + 1e-30);
    const Vector fibre = unit_of(blend(1 - share, left_wall.fibre, share, right_wall.fibre));
    return {outer, std::lerp(right / std::max({1 - outer, right, 1e-3}), 1.0, share), fibre,
            direction_across(blend(1 - share, left_wall.sheet, share, right_wall.sheet), fibre)};
}

double Ventricles::apicobasal(const Point& point_mm) const {
    const Vector axis = difference(axes_.base_mm, axes_.apex_mm);
    return dot(difference(point_mm, axes_.apex_mm), axis) / dot(axis, axis);
}

}  // namespace tecido
