#include "render/pictures/canvas.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/files.hpp"
#include "render/pictures/lettering.hpp"
#include "render/pictures/png.hpp"

namespace tecido {

namespace {

constexpr double smallest_text_px = 9;

/// Raises each pixel's `ink` to the share of it that a line of the given radius covers.
void cover(const CanvasSegment& segment, double radius_px, int width, int height, std::vector<float>& ink) {
    const auto [from, to] = segment;
    const double dx = to.x - from.x;
    const double dy = to.y - from.y;
    const double length_squared = dx * dx + dy * dy;
    const double reach = radius_px + 0.5;
    const auto pixel = [](double position, int count) {
        return static_cast<int>(std::clamp<double>(position, 0, count - 1));
    };

    const int last_row = pixel(std::max(from.y, to.y) + reach, height);
    for (int row = pixel(std::min(from.y, to.y) - reach, height); row <= last_row; ++row) {
        const double y = row + 0.5 - from.y;
        // Only the stretch within reach of this row matters, so a diagonal costs its length, not its box.
        const double enters = dy == 0 ? 0 : dx * std::clamp((y - reach) / dy, 0.0, 1.0);
        const double leaves = dy == 0 ? dx : dx * std::clamp((y + reach) / dy, 0.0, 1.0);
        const int first_column = pixel(from.x + std::min(enters, leaves) - reach, width);
        const int last_column = pixel(from.x + std::max(enters, leaves) + reach, width);
        for (int column = first_column; column <= last_column; ++column) {
            float& covered = ink[static_cast<std::size_t>(row) * width + column];
            if (covered >= 1) continue;
            const double x = column + 0.5 - from.x;
            const double along =
                length_squared > 0 ? std::clamp((x * dx + y * dy) / length_squared, 0.0, 1.0) : 0.0;
            const double off_x = x - along * dx;
            const double off_y = y - along * dy;
            covered = std::max(covered, static_cast<float>(reach - std::sqrt(off_x * off_x + off_y * off_y)));
        }
    }
}

}  // namespace

Colour mix(Colour from, Colour to, double share) {
    const auto channel = [share](int a, int b) {
        return static_cast<std::uint8_t>(std::lrint(a + share * (b - a)));
    };
    return {channel(from.red, to.red), channel(from.green, to.green), channel(from.blue, to.blue)};
}

Colour viridis(double fraction) {
    // Evenly spaced samples of the map by Nathaniel Smith, Stéfan van der Walt and Eric Firing (CC0).
    static constexpr std::array<std::uint32_t, 17> anchors = {
        0x440154, 0x48186a, 0x472d7b, 0x424086, 0x3b528b, 0x33638d, 0x2c728e, 0x26828e, 0x21918c,
        0x1fa088, 0x28ae80, 0x3fbc73, 0x5ec962, 0x84d44b, 0xaddc30, 0xd8e219, 0xfde725};
    const double position = (fraction > 0 ? std::min(fraction, 1.0) : 0.0) * (anchors.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(position), anchors.size() - 2);
    return mix(rgb(anchors[below]), rgb(anchors[below + 1]), position - static_cast<double>(below));
}

Colour curve_colour(std::size_t index) {
    // Masataka Okabe and Kei Ito's palette less its faint yellow, four of Paul Tol's, and a grey.
    static constexpr std::array<std::uint32_t, 12> palette = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                                              0xe69f00, 0x56b4e9, 0x000000, 0x882255,
                                                              0x999933, 0x332288, 0xddcc77, 0x999999};
    return rgb(palette[index % palette.size()]);
}

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, paper_colour) {}

void Canvas::paint(int x, int y, Colour colour, double opacity) {
    if (x < 0 || y < 0 || x >= width_ || y >= height_ || opacity <= 0) return;
    Colour& pixel = pixels_[static_cast<std::size_t>(y) * width_ + x];
    pixel = opacity >= 1 ? colour : mix(pixel, colour, opacity);
}

void Canvas::fill(const PixelBox& box, Colour colour) {
    for (int y = box.top; y < box.bottom(); ++y) {
        for (int x = box.left; x < box.right(); ++x) paint(x, y, colour);
    }
}

void Canvas::outline(const PixelBox& box, Colour colour) {
    fill({box.left - 1, box.top - 1, box.width + 2, 1}, colour);
    fill({box.left - 1, box.bottom(), box.width + 2, 1}, colour);
    fill({box.left - 1, box.top, 1, box.height}, colour);
    fill({box.right(), box.top, 1, box.height}, colour);
}

void Canvas::stroke(std::span<const CanvasSegment> segments, double width_px, Colour colour, double opacity) {
    std::vector<float> ink(pixels_.size());
    for (const CanvasSegment& segment : segments) cover(segment, width_px / 2, width_, height_, ink);
    for (std::size_t i = 0; i < ink.size(); ++i) {
        if (ink[i] > 0) pixels_[i] = mix(pixels_[i], colour, opacity * std::min(ink[i], 1.0F));
    }
}

void Canvas::write(int x, int y, std::string_view text, const TextStyle& style) {
    double size_px = style.size_px;
    while (size_px > smallest_text_px && text_width_px(text, size_px) > style.room_px) size_px -= 0.5;
    const Lettering lettering = render_text(text, size_px);
    const int before_anchor = style.anchor == TextAnchor::start    ? 0
                              : style.anchor == TextAnchor::middle ? lettering.width / 2
                                                                   : lettering.width;
    for (int row = 0; row < lettering.height; ++row) {
        for (int column = 0; column < lettering.width; ++column) {
            const int along = column - before_anchor;
            const int across = row - lettering.height / 2;
            paint(x + (style.upwards ? across : along), y + (style.upwards ? -along : across), ink_colour,
                  lettering.coverage[row * lettering.width + column] / 255.0);
        }
    }
}

void Canvas::save_png(const std::filesystem::path& path) const {
    static_assert(sizeof(Colour) == 3);
    write_file_atomically(path, encode_png(pixels_.data(), width_, height_));
}

}  // namespace tecido
