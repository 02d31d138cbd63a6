#include "render/pictures/mesh_views.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/host.hpp"
#include "geometry/vectors.hpp"
#include "render/pictures/mesh_skin.hpp"
#include "render/pictures/view_raster.hpp"

namespace tecido {

namespace {

constexpr std::array axis_letters{'x', 'y', 'z'};
/// Views have about twice the pixels along each side that a picture gives them, which smooths their outlines.
constexpr double pixels_of_all_views = 1.5e6;
constexpr double longest_side_px = 2000;
constexpr double shortest_view_side_px = 96;
constexpr int border_px = 14;
constexpr float line_radius_px = 2.9F;
/// A mesh is flat along an axis if it spans less than this share of its longest side.
constexpr double flatness = 1e-5;
/// A view with less than this share covered shows a surface edge on.
constexpr double least_cover = 0.005;

/// How positions along an axis become pixels. All views share it.
struct ViewAxis {
    double low_mm = 0, high_mm = 0;
    double px_per_mm = 0;  ///< 0 if the mesh is flat along it
    int pixels = 1;

    [[nodiscard]] bool is_flat() const { return px_per_mm == 0; }
    [[nodiscard]] float to_px(double mm) const {
        return is_flat() ? 0.5F
                         : static_cast<float>(std::clamp((mm - low_mm) * px_per_mm, 0.0, 1.0 * pixels));
    }
};

using ViewAxes = std::array<ViewAxis, 3>;

ViewAxes bounding_axes(const Mesh& mesh, const MeshSkin& skin) {
    // Beyond this, areas would overflow.
    constexpr double farthest_mm = 1e30;
    ViewAxes axes;
    if (skin.triangles.empty() && skin.lines.empty()) return axes;
    const std::vector<bool> is_shown = skin.shown_nodes(mesh.nodes());
    axes.fill({farthest_mm, -farthest_mm});
    for (int node = 0; node < mesh.nodes(); ++node) {
        for (int axis = 0; axis < 3 && is_shown[node]; ++axis) {
            const double mm = std::clamp(mesh.points[node][axis], -farthest_mm, farthest_mm);
            axes[axis].low_mm = std::min(axes[axis].low_mm, mm);
            axes[axis].high_mm = std::max(axes[axis].high_mm, mm);
        }
    }
    return axes;
}

/// All axes get one scale, except that a side too short to see is stretched.
ViewAxes choose_axes(const Mesh& mesh, const MeshSkin& skin) {
    ViewAxes axes = bounding_axes(mesh, skin);
    Vector sides_mm;
    for (int axis = 0; axis < 3; ++axis) sides_mm[axis] = axes[axis].high_mm - axes[axis].low_mm;
    const double longest_mm = std::ranges::max(sides_mm);
    const auto is_spanned = [&](double side_mm) { return side_mm > std::max(flatness * longest_mm, 1e-30); };
    const auto dimension = std::ranges::count_if(sides_mm, is_spanned);
    const double area_mm2 = dot(sides_mm, {sides_mm[1], sides_mm[2], sides_mm[0]});
    const int border = dimension == 3 || (dimension == 2 && !skin.lines.empty()) ? border_px : 0;
    for (int axis = 0; axis < 3; ++axis) {
        if (!is_spanned(sides_mm[axis])) continue;
        const double px_per_mm = std::min(longest_side_px / longest_mm,
                                          std::sqrt(pixels_of_all_views / std::max(area_mm2, 1e-100)));
        const double side_px = std::round(std::max(sides_mm[axis] * px_per_mm, shortest_view_side_px));
        const double border_mm = border * sides_mm[axis] / side_px;
        axes[axis] = {axes[axis].low_mm - border_mm, axes[axis].high_mm + border_mm, side_px / sides_mm[axis],
                      static_cast<int>(side_px) + 2 * border};
    }
    return axes;
}

/// The axes that run across and up each view. A flat one goes up a cable's view.
std::vector<std::array<int, 2>> choose_views(const ViewAxes& axes) {
    std::array order = {0, 1, 2};
    std::ranges::stable_partition(order, [&](int axis) { return !axes[axis].is_flat(); });
    if (axes[order[2]].is_flat()) return {{order[0], order[1]}};
    return {{0, 1}, {0, 2}, {1, 2}};
}

MapPanel frame_view(const ViewAxes& axes, int across, int up) {
    const auto range_mm = [&](int axis) {
        const double widening_mm = axes[axis].is_flat() ? 0.5 : 0;
        return std::array{axes[axis].low_mm - widening_mm, axes[axis].high_mm + widening_mm};
    };
    const int normal = 3 - across - up;
    return {.title = axes[normal].is_flat()
                         ? ""
                         : fmt::format("seen from {}{}", normal == 1 ? "−" : "+", axis_letters[normal]),
            .x_label = fmt::format("{} (mm)", axis_letters[across]),
            .y_label = axes[up].is_flat() ? "" : fmt::format("{} (mm)", axis_letters[up]),
            .x_range = range_mm(across),
            .y_range = range_mm(up),
            .columns = axes[across].pixels,
            .rows = axes[up].pixels,
            .axes = {unit_axes.at(across), unit_axes.at(up)}};
}

std::vector<std::array<int, 2>> sides_of(const std::vector<std::array<int, 3>>& triangles) {
    std::vector<std::array<int, 2>> sides;
    for (const auto& [a, b, c] : triangles) sides.insert(sides.end(), {{a, b}, {b, c}, {c, a}});
    return sides;
}

/// The mean of the triangles' shortest sides, from a sample of them.
double element_size_px(const MeshSkin& skin, std::span<const ViewPoint> points) {
    const auto distance = [&](int a, int b) {
        return std::hypot(points[a].x - points[b].x, points[a].y - points[b].y,
                          points[a].height - points[b].height);
    };
    double sum = 0, count = 0;
    for (std::size_t at = 0; at < skin.triangles.size(); at += 1 + skin.triangles.size() / 1000, ++count) {
        const auto [a, b, c] = skin.triangles[at];
        sum += std::min({distance(a, b), distance(b, c), distance(c, a)});
    }
    return count > 0 ? sum / count : 0;
}

MeshViews::View make_view(const Mesh& mesh, const MeshSkin& skin, const ViewAxes& axes, int across, int up) {
    const int normal = 3 - across - up;
    // With x across and z up, an unmirrored view is from -y.
    const float towards_viewer = normal == 1 ? -1 : 1;
    std::vector<ViewPoint> points;
    points.reserve(mesh.points.size());
    for (const Point& point : mesh.points) {
        points.push_back({axes[across].to_px(point[across]), axes[up].to_px(point[up]),
                          towards_viewer * axes[normal].to_px(point[normal])});
    }
    MapPanel panel = frame_view(axes, across, up);
    const float radius_px = panel.rows == 1 ? 0 : line_radius_px;
    ViewRaster raster(panel.columns, panel.rows);
    raster.draw_triangles(skin.triangles, points);
    const auto uncovered = static_cast<double>(std::ranges::count_if(raster.blends, &NodeBlend::is_empty));
    if (uncovered > (1 - least_cover) * panel.columns * panel.rows)
        raster.draw_lines(sides_of(skin.triangles), points, radius_px);
    raster.draw_lines(skin.lines, points, radius_px);

    for (const NodeBlend& blend : raster.blends) panel.inside.push_back(blend.is_empty() ? 0 : 1);
    const bool is_flat = axes[normal].is_flat();
    if (!is_flat || (panel.rows > 1 && !skin.lines.empty()))
        add_relief(panel, raster, element_size_px(skin, points));
    if (is_flat) panel.shade = {};
    return {std::move(panel), std::move(raster.blends)};
}

MeshViews::View view_from(const Mesh& mesh, const MeshSkin& skin, const Vector& direction, const Vector& up) {
    const Vector towards = times(1 / length_of(direction), direction);
    const bool looks_along_up = length_of(cross(up, towards)) < 0.05 * length_of(up);
    const Vector across =
        cross(!looks_along_up ? up : unit_axes.at(std::abs(towards[1]) < 0.9 ? 1 : 2), towards);
    const Vector right = times(1 / length_of(across), across);
    const Vector upwards = cross(towards, right);
    Mesh turned;
    for (const Point& point : mesh.points)
        turned.points.push_back({dot(point, right), dot(point, upwards), dot(point, towards)});
    MeshViews::View view = make_view(turned, skin, choose_axes(turned, skin), 0, 1);
    // Adding 0 takes the sign from a zero.
    const auto rounded = [&](int axis) { return std::round(100 * towards[axis]) / 100 + 0.0; };
    view.panel.title = fmt::format("seen from ({:g}, {:g}, {:g})", rounded(0), rounded(1), rounded(2));
    view.panel.x_label = view.panel.y_label = "mm";
    view.panel.axes = {right, upwards};
    return view;
}

void add_value(MapPanel& panel, const NodeBlend& blend, std::span<const float> values) {
    double sum = 0, known = 0, scar = 0;
    for (int corner = 0; corner < 3; ++corner) {
        if (blend.weights[corner] == 0) continue;
        const double value = values[blend.nodes[corner]];
        scar += value == scar_value ? blend.weights[corner] : 0;
        if (!std::isfinite(value)) {
            // The other corners give a colour, but no true slope.
            panel.breaks[panel.values.size()] = 1;
        } else {
            sum += blend.weights[corner] * value;
            known += blend.weights[corner];
        }
    }
    panel.values.push_back(known >= 0.5 ? static_cast<float>(sum / known) : scar > 0.25 ? scar_value : NAN);
}

}  // namespace

MeshViews::MeshViews(const Mesh& mesh_mm, const std::vector<bool>& drawn, const MapViews& wanted)
    : nodes_(mesh_mm.points.size()) {
    if (!drawn.empty() && drawn.size() != mesh_mm.shapes.size())
        throw std::invalid_argument("a mesh's views need to know of each element whether it is drawn");
    const MeshSkin skin = skin_of(mesh_mm, drawn);
    const ViewAxes axes = choose_axes(mesh_mm, skin);
    const std::vector<std::array<int, 2>> planes = choose_views(axes);
    const bool is_turned = !wanted.directions.empty() && planes.size() > 1;
    views_.resize(is_turned ? wanted.directions.size() : planes.size());
    parallel_ranges(std::ssize(views_), 1, [&](std::int64_t view, std::int64_t) {
        views_[view] = is_turned ? view_from(mesh_mm, skin, wanted.directions[view], wanted.up)
                                 : make_view(mesh_mm, skin, axes, planes[view][0], planes[view][1]);
    });
}

std::vector<MapPanel> MeshViews::panels(std::span<const float> values_by_node) const {
    if (values_by_node.size() < nodes_)
        throw std::invalid_argument("a mesh's views need a value for each node");
    std::vector<MapPanel> panels;
    for (const View& view : views_) {
        MapPanel& panel = panels.emplace_back(view.panel);
        panel.breaks.resize(view.blends.size());
        panel.values.reserve(view.blends.size());
        for (const NodeBlend& blend : view.blends) add_value(panel, blend, values_by_node);
    }
    return panels;
}

}  // namespace tecido
