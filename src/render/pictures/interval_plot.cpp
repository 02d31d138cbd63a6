#include "render/pictures/interval_plot.hpp"

#include <algorithm>
#include <cmath>

#include "render/pictures/axes.hpp"

namespace tecido {

void write_interval_plot(const std::filesystem::path& png, IntervalPlot plot) {
    constexpr int row_px = 28;
    constexpr int side_px = 190;
    constexpr int frame_px = 680;
    constexpr std::size_t most_rows = 200;
    plot.rows.resize(std::min(plot.rows.size(), most_rows));
    std::ranges::stable_sort(plot.rows, {}, [](const IntervalPlot::Row& row) {
        return std::isnan(row.middle) ? -HUGE_VAL : row.middle;
    });
    ValueBounds bounds;
    for (const double mark : plot.marks) bounds.include(mark);
    for (const IntervalPlot::Row& row : plot.rows) {
        bounds.include(row.low);
        bounds.include(row.high);
    }
    const PixelBox frame{side_px, title_height_px(plot.title), frame_px,
                         row_px * static_cast<int>(plot.rows.size() + 1)};
    const Axis axis = Axis::horizontal(bounds.scale(0.05), frame_px);
    Canvas canvas(frame_px + 2 * side_px, frame.bottom() + bottom_axis_px + picture_margin_px);
    draw_title(canvas, plot.title);
    draw_grid(canvas, frame, axis, {{0, 1}, {}});
    for (const double mark : plot.marks) {
        if (std::isfinite(mark))
            canvas.fill({static_cast<int>(axis.x_px(frame, mark)), frame.top, 1, frame.height}, ink_colour);
    }
    for (int y = frame.top; const IntervalPlot::Row& row : plot.rows) {
        y += row_px;
        canvas.write(
            frame.left - 10, y, row.name,
            {.size_px = tick_text_px, .anchor = TextAnchor::end, .room_px = side_px - picture_margin_px});
        canvas.write(frame.right() + 10, y, row.remark,
                     {.size_px = tick_text_px, .anchor = TextAnchor::start});
        if (!std::isfinite(row.middle + row.low + row.high)) continue;
        const auto point = [&](double value) {
            return CanvasPoint{axis.x_px(frame, value), static_cast<double>(y)};
        };
        canvas.stroke(std::array{CanvasSegment{point(row.low), point(row.high)}}, 3,
                      curve_colour(row.colour));
        canvas.stroke(std::array{CanvasSegment{point(row.middle), point(row.middle)}}, 11,
                      curve_colour(row.colour));
    }
    canvas.outline(frame, ink_colour);
    draw_bottom_axis(canvas, frame, axis, plot.x_label);
    canvas.save_png(png);
}

}  // namespace tecido
