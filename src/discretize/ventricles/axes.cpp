#include "discretize/ventricles/axes.hpp"

#include <numbers>

namespace tecido {

namespace {

auto distance_from(const Point& from) {
    return [from](const Point& point) { return length_of(difference(point, from)); };
}

/// The base of two ventricles has its centre off the left one's axis, so depth is counted from its nearest
/// point.
Point find_cavity_tip(const Wall& wall, const VentricleSurfaces& surfaces) {
    std::vector<Point> base_mm;
    for (std::size_t at = 0; at < surfaces.base.size(); at += 1 + surfaces.base.size() / 500)
        base_mm.push_back(wall.faces[surfaces.base[at]].centre_mm);
    std::vector<double> depths_mm(surfaces.endocardium.size());
    for_each_row({0, static_cast<int>(depths_mm.size())}, [&](int at) {
        double least = HUGE_VAL;
        for (const Point& point_mm : base_mm) {
            const Vector offset_mm = difference(wall.faces[surfaces.endocardium[at]].centre_mm, point_mm);
            least = std::min(least, dot(offset_mm, offset_mm));
        }
        depths_mm[at] = std::sqrt(least);
    });
    const double deepest_mm = std::ranges::max(depths_mm);
    std::vector<int> tip;
    for (std::size_t at = 0; at < depths_mm.size(); ++at) {
        if (depths_mm[at] >= 0.95 * deepest_mm) tip.push_back(surfaces.endocardium[at]);
    }
    return wall.centroid_of(tip);
}

void find_apex(const Wall& wall, const VentricleSurfaces& surfaces, const Landmarks& given,
               VentricleAxes& axes) {
    if (!surfaces.apical_cut.empty()) {
        axes.tip_mm = surfaces.apical_opening_mm;
        const Vector down = unit_across(difference(axes.tip_mm, axes.base_mm), {}).value_or(Vector{});
        double beyond_mm = 0;
        for (const Point& point_mm : wall.centres_of(surfaces.apical_cut))
            beyond_mm = std::max(beyond_mm, dot(difference(point_mm, axes.tip_mm), down));
        add_times(axes.tip_mm, std::min(beyond_mm, 3 * wall.lattice_spacing_mm()), down);
        axes.apex_mm = given.apex_mm.value_or(axes.tip_mm);
        return;
    }
    axes.tip_mm = find_cavity_tip(wall, surfaces);
    const Vector axis = unit_across(difference(axes.tip_mm, axes.cavity_mm), {}).value_or(Vector{0, 0, -1});
    const double size_mm = wall.size_mm();
    const auto off_axis = [&](const Point& point) {
        const Vector from_tip = difference(point, axes.tip_mm);
        return dot(from_tip, axis) < 0 ? length_of(from_tip) + size_mm : length_of(cross(from_tip, axis));
    };
    const std::vector<Point> outside_mm = wall.centres_of(surfaces.epicardium);
    axes.apex_mm = given.apex_mm ? std::ranges::min(outside_mm, {}, distance_from(*given.apex_mm))
                                 : std::ranges::min(outside_mm, {}, off_axis);
    if (given.apex_mm)
        axes.tip_mm =
            std::ranges::min(wall.centres_of(surfaces.endocardium), {}, distance_from(axes.apex_mm));
}

/// The centre of the largest label beside a single ventricle, which is the right one's blood.
std::optional<Point> find_right_pool(const Wall& wall, const VentricleSurfaces& surfaces,
                                     const VentricleAxes& axes, const Vector& up,
                                     const ImageBearings& image) {
    const auto off_axis_mm = [&](const Point& point_mm) {
        return length_of(cross(difference(point_mm, axes.cavity_mm), up));
    };
    double radius_mm = 0;
    for (const int face : surfaces.epicardium)
        radius_mm += off_axis_mm(wall.faces[face].centre_mm) * wall.faces[face].area_mm2;
    radius_mm /= wall.area_of(surfaces.epicardium);
    ImageBearings::Label best{{}, 0.3 * std::pow(radius_mm, 3)};
    std::optional<Point> found;
    for (const ImageBearings::Label& label : image.labels) {
        const double height_mm = std::abs(dot(difference(label.centre_mm, axes.cavity_mm), up));
        const double beside = off_axis_mm(label.centre_mm) / radius_mm;
        if (beside > 1.02 && beside < 2.2 && height_mm < radius_mm && label.volume_mm3 > best.volume_mm3)
            found = (best = label).centre_mm;
    }
    return found;
}

}  // namespace

VentricleAxes find_axes(const Wall& wall, const VentricleSurfaces& surfaces, const Landmarks& given) {
    VentricleAxes axes{.centre_mm = wall.centroid_of(surfaces.epicardium),
                       .base_mm = wall.centroid_of(surfaces.base),
                       .cavity_mm = wall.centroid_of(surfaces.endocardium),
                       .has_right_ventricle = !surfaces.right_endocardium.empty()};
    find_apex(wall, surfaces, given, axes);
    const Vector up = unit_across(difference(axes.cavity_mm, axes.apex_mm), {}).value_or(Vector{0, 0, 1});
    const auto towards = [&](const Point& point_mm) {
        return unit_across(difference(point_mm, axes.cavity_mm), up);
    };
    // Slices are shown as seen from the apex, so a stack that runs the other way is a mirror image.
    const std::optional<Vector>& sight = given.image.line_of_sight;
    if (given.is_mirrored.value_or(sight && dot(*sight, up) < -0.8 * length_of(*sight))) axes.handedness = -1;
    const std::optional<Point> septum_mm =
        given.septum_mm ? given.septum_mm : find_right_pool(wall, surfaces, axes, up, given.image);
    if (axes.has_right_ventricle) {
        axes.rightwards = difference(wall.centroid_of(surfaces.right_endocardium), axes.cavity_mm);
    } else if (const std::optional<Vector> septum = septum_mm ? towards(*septum_mm) : std::nullopt) {
        axes.rightwards = *septum;
    } else if (const std::optional<Vector> aorta =
                   surfaces.aorta_mm ? towards(*surfaces.aorta_mm) : std::nullopt) {
        // The aorta lies over the anteroseptal segment, 30 degrees ahead of the septum's middle.
        axes.rightwards = times(std::numbers::sqrt3 / 2, *aorta);
        add_times(axes.rightwards, -0.5 * axes.handedness, cross(up, *aorta));
    } else {
        const Vector axis = difference(axes.apex_mm, axes.base_mm);
        axes.rightwards = std::abs(axis[0]) > 0.9 * length_of(axis) ? Vector{0, -1, 0} : Vector{-1, 0, 0};
        if (given.image.is_ras) axes.rightwards = times(-1, axes.rightwards);
        axes.is_rightwards_assumed = true;
    }
    return axes;
}

}  // namespace tecido
