#include "render/pictures/bullseye.hpp"

#include <numbers>

#include "base/host.hpp"
#include "discretize/ventricles/rotation.hpp"
#include "geometry/nearest_points.hpp"
#include "render/pictures/axes.hpp"
#include "render/pictures/lettering.hpp"

namespace tecido {

namespace {

constexpr int bullseye_pixels = 320;
/// From the centre to the panel's edge, in radii. The walls' names lie outside the disc.
constexpr double bullseye_half_width = 1.16;

Point place_of_pixel(std::int64_t pixel) {
    const auto along = [](std::int64_t index) {
        return (static_cast<double>(2 * index + 1) / bullseye_pixels - 1) * bullseye_half_width;
    };
    return {along(pixel % bullseye_pixels), along(pixel / bullseye_pixels), 0};
}

void draw_segments(Canvas& canvas, const PixelBox& frame, std::span<const double> means) {
    const auto at = [&](double apicobasal, double turns) -> CanvasPoint {
        const Point place = Bullseye::place_of(apicobasal, anterior_rotational + turns);
        return {frame.left + frame.width * (1 + place[0] / bullseye_half_width) / 2,
                frame.top + frame.height * (1 - place[1] / bullseye_half_width) / 2};
    };
    const auto write = [&](CanvasPoint point, const std::string& text, bool upwards = false) {
        canvas.write(static_cast<int>(point.x), static_cast<int>(point.y), text,
                     {.size_px = tick_text_px, .upwards = upwards});
    };
    const std::array borders = {1.0, aha_levels[2], aha_levels[1], aha_levels[0]};
    constexpr double sides = 180;
    std::vector<CanvasSegment> lines;
    std::vector<CanvasPoint> middles;
    for (std::size_t ring = 0; ring < borders.size(); ++ring) {
        for (int side = 0; side < sides; ++side)
            lines.push_back({at(borders.at(ring), side / sides), at(borders.at(ring), (side + 1) / sides)});
        const double sectors = std::array{6, 6, 4, 0}.at(ring);
        for (int sector = 0; sector < sectors; ++sector) {
            const double turns = (sector + 0.5) / sectors;
            lines.push_back({at(borders.at(ring), turns), at(borders.at(ring + 1), turns)});
            middles.push_back(at((borders.at(ring) + borders.at(ring + 1)) / 2, sector / sectors));
        }
    }
    middles.push_back(at(0, 0));
    canvas.stroke(lines, 1.6, ink_colour);
    for (std::size_t segment = 0; segment < middles.size(); ++segment) {
        if (std::isnan(means[segment])) continue;
        const std::string text =
            fmt::format("{:.{}g}", means[segment], std::abs(means[segment]) < 999 ? 3 : 4);
        const double half_px = text_width_px(text, tick_text_px) / 2.0 - 4;
        const auto [x, y] = middles[segment];
        canvas.stroke(std::array{CanvasSegment{{x - half_px, y}, {x + half_px, y}}}, 21, paper_colour, 0.85);
        write(middles[segment], text);
    }
    for (int side = 0; const char* name : {"anterior", "septal", "inferior", "lateral"}) {
        write(at(1.08, side / 4.0), name, side % 2 == 1);
        ++side;
    }
}

}  // namespace

Point Bullseye::place_of(double apicobasal, double rotational) {
    const double angle = 2 * std::numbers::pi * (rotational - anterior_rotational);
    return {-apicobasal * std::sin(angle), apicobasal * std::cos(angle), 0};
}

Bullseye::Bullseye(std::span<const Point> places, double reach)
    : nodes_a_pixel_(static_cast<int>(std::clamp<std::size_t>(places.size() / 1500, 6, 48))),
      nodes_(std::size_t{1} * bullseye_pixels * bullseye_pixels * nodes_a_pixel_, -1) {
    if (places.empty()) return;
    const PointTree tree(places);
    parallel_ranges(std::int64_t{bullseye_pixels} * bullseye_pixels, 1024,
                    [&](std::int64_t begin, std::int64_t end) {
                        NearPoints near;
                        for (std::int64_t pixel = begin; pixel < end; ++pixel) {
                            if (length_of(place_of_pixel(pixel)) > 1) continue;
                            tree.find(place_of_pixel(pixel), nodes_a_pixel_, near);
                            if (near.squares[0] < reach * reach)
                                std::ranges::copy(near.points, &nodes_[pixel * nodes_a_pixel_]);
                        }
                    });
}

MapPanel Bullseye::panel(std::span<const float> values, std::span<const double> means) const {
    MapPanel panel{
        .x_range = {-1, 1}, .y_range = {-1, 1}, .columns = bullseye_pixels, .rows = bullseye_pixels};
    for (int pixel = 0; pixel < bullseye_pixels * bullseye_pixels; ++pixel) {
        double sum = 0;
        double known = 0;
        for (const int node :
             std::span(nodes_).subspan(std::size_t{1} * pixel * nodes_a_pixel_, nodes_a_pixel_)) {
            if (node < 0 || std::isnan(values[node])) continue;
            sum += values[node];
            ++known;
        }
        panel.values.push_back(static_cast<float>(sum / known));
        panel.inside.push_back(length_of(place_of_pixel(pixel)) > 1 ? 0 : 1);
    }
    panel.annotate = [own = std::vector(means.begin(), means.end())](Canvas& canvas, const PixelBox& frame) {
        draw_segments(canvas, frame, own);
    };
    return panel;
}

}  // namespace tecido
