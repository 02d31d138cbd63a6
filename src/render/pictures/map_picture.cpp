#include "render/pictures/map_picture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "geometry/vectors.hpp"
#include "render/pictures/axes.hpp"
#include "render/pictures/isolines.hpp"
#include "render/pictures/lettering.hpp"
#include "render/pictures/map_layout.hpp"

namespace tecido {

namespace {

constexpr Colour missing_colour = rgb(0xb4b4b4);

constexpr Colour scar_colour = rgb(0x6b5548);

Colour colour_at(ColourMap map, double fraction) {
    if (map == ColourMap::viridis) return viridis(fraction);
    // The rainbow runs from red to purple, as in clinical activation maps.
    static const std::array<std::vector<std::uint32_t>, 3> stops = {
        {{0xe41a1c, 0xff8c00, 0xffe600, 0x2dbe3c, 0x00c8dc, 0x1e50e6, 0x9628c8},
         {0x2166ac, 0x92c5de, 0xf0f0f0, 0xf4a582, 0xb2182b},
         {0x141414, 0xebebeb}}};
    const std::vector<std::uint32_t>& own = stops.at(static_cast<std::size_t>(map) - 1);
    const double place =
        (fraction > 0 ? std::min(fraction, 0.9999) : 0) * static_cast<double>(own.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return mix(rgb(own[below]), rgb(own[below + 1]), place - std::floor(place));
}

bool is_tissue(const MapPanel& panel, std::size_t voxel) {
    return panel.inside.empty() || panel.inside[voxel] != 0;
}

constexpr double isoline_width_px = 1.1;
constexpr double isoline_opacity = 0.75;

struct VoxelRun {
    std::int64_t first, end;
};

/// The voxels whose centres lie in a pixel or, where voxels are larger, the one under its centre.
VoxelRun voxels_under(std::int64_t pixel, std::int64_t pixels, std::int64_t voxels) {
    if (voxels <= pixels) {
        const std::int64_t voxel = (2 * pixel + 1) * voxels / (2 * pixels);
        return {voxel, voxel + 1};
    }
    return {(pixel * voxels + pixels / 2) / pixels, ((pixel + 1) * voxels + pixels / 2) / pixels};
}

/// Averages rather than picks, so that structures thinner than a pixel still show.
Colour colour_of(const MapPanel& panel, ColourMap map, const AxisScale& scale, VoxelRun columns,
                 VoxelRun rows) {
    double sum = 0, known = 0, tissue = 0, all = 0, darkness = 0, scar = 0;
    for (std::int64_t row = rows.first; row < rows.end; ++row) {
        for (std::int64_t column = columns.first; column < columns.end; ++column) {
            const std::size_t voxel = row * panel.columns + column;
            ++all;
            if (!is_tissue(panel, voxel)) continue;
            ++tissue;
            if (!panel.shade.empty()) darkness += 1 - panel.shade[voxel];
            scar += panel.values[voxel] == scar_value ? 1 : 0;
            if (!std::isfinite(panel.values[voxel])) continue;
            ++known;
            sum += panel.values[voxel];
        }
    }
    if (tissue == 0) return paper_colour;
    const Colour of_cells =
        known > 0 ? mix(missing_colour, colour_at(map, scale.fraction(sum / known)), known / (tissue - scar))
                  : missing_colour;
    const Colour colour = mix(of_cells, scar_colour, scar / tissue);
    return mix(paper_colour, mix(colour, rgb(0), darkness / tissue), tissue / all);
}

bool has_break(const MapPanel& panel, VoxelRun columns, VoxelRun rows) {
    if (panel.breaks.empty()) return false;
    for (std::int64_t row = rows.first; row < rows.end; ++row) {
        for (std::int64_t column = columns.first; column < columns.end; ++column) {
            if (panel.breaks[row * panel.columns + column] != 0) return true;
        }
    }
    return false;
}

/// Continues the slope of a line of `count` values, `stride` apart, for the half step to its two ends.
void extrapolate_ends(float* line, std::size_t count, std::size_t stride) {
    const std::size_t last = (count - 1) * stride;
    line[0] = std::lerp(line[stride], line[2 * stride], -0.5F);
    line[last] = std::lerp(line[last - stride], line[last - 2 * stride], -0.5F);
}

struct LatticeLine {
    std::size_t voxel;
    VoxelRun run;  ///< the voxels that it stands for
};

std::vector<LatticeLine> pick_lines(int voxels, int start_px, int length_px,
                                    std::vector<double>& positions_px) {
    const int count = std::min(voxels, std::abs(length_px));
    std::vector<LatticeLine> lines(1);
    positions_px.push_back(start_px);
    for (int i = 0; i < count; ++i) {
        const auto voxel = static_cast<std::size_t>((i + 0.5) * voxels / count);
        lines.push_back({voxel, voxels_under(i, count, voxels)});
        positions_px.push_back(start_px + (static_cast<double>(voxel) + 0.5) / voxels * length_px);
    }
    lines.push_back({static_cast<std::size_t>(voxels - 1)});
    positions_px.push_back(start_px + length_px);
    return lines;
}

/// The values at voxel centres, at most one a pixel, and on the frame so that isolines reach it.
ValueLattice lattice_of(const MapPanel& panel, const PixelBox& frame) {
    ValueLattice lattice;
    const std::vector<LatticeLine> columns = pick_lines(panel.columns, frame.left, frame.width, lattice.x_px);
    for (const LatticeLine& row : pick_lines(panel.rows, frame.bottom(), -frame.height, lattice.y_px)) {
        for (const LatticeLine& column : columns) {
            const std::size_t voxel = row.voxel * panel.columns + column.voxel;
            const bool is_hole = !is_tissue(panel, voxel) || panel.values[voxel] == scar_value ||
                                 has_break(panel, column.run, row.run);
            lattice.values.push_back(is_hole ? NAN : panel.values[voxel]);
        }
    }
    const std::size_t width = lattice.x_px.size();
    const std::size_t height = lattice.y_px.size();
    for (std::size_t row = 0; row < height; ++row) extrapolate_ends(&lattice.values[row * width], width, 1);
    for (std::size_t column = 0; column < width; ++column)
        extrapolate_ends(&lattice.values[column], height, width);
    return lattice;
}

/// Light on the dark part of the colour map and dark on the light part.
Colour isoline_colour(Colour under) {
    return 0.3 * under.red + 0.59 * under.green + 0.11 * under.blue < 148 ? paper_colour : ink_colour;
}

std::vector<double> contour_levels(const Axis& values, const MapPicture& picture) {
    constexpr int most_levels = 200;
    std::vector<double> levels;
    if (!picture.contour_spacing)
        std::ranges::transform(values.ticks, std::back_inserter(levels), &AxisTick::value);
    if (!picture.contour_spacing) return levels;
    const double spacing = *picture.contour_spacing * std::ceil((values.scale.end - values.scale.start) /
                                                                *picture.contour_spacing / most_levels);
    for (int index = 0; index <= most_levels; ++index) {
        if (const double level = spacing * (std::ceil(values.scale.start / spacing) + index);
            level < values.scale.end)
            levels.push_back(level);
    }
    return levels;
}

void draw_lines(Canvas& canvas, const PixelBox& frame, const MapPanel& panel, const MapLines& lines,
                const Point& middle_mm) {
    const auto project = [&](const std::array<double, 3>& point_mm) {
        const auto along = [&](int axis, const std::array<double, 2>& range) {
            return AxisScale{range[0], range[1]}.fraction(
                std::inner_product(point_mm.begin(), point_mm.end(), panel.axes.at(axis).begin(), 0.0));
        };
        return CanvasPoint{frame.left + along(0, panel.x_range) * frame.width,
                           frame.bottom() - along(1, panel.y_range) * frame.height};
    };
    const Vector towards_eye = cross(panel.axes[0], panel.axes[1]);
    const double width_px = std::max(
        lines.width_px, lines.width_mm * frame.width / std::abs(panel.x_range[1] - panel.x_range[0]));
    for (const bool is_far : {true, false}) {
        std::vector<CanvasSegment> segments;
        for (const auto& [from, to] : lines.segments_mm) {
            if (is_far == (!panel.shade.empty() && dot(difference(from, middle_mm), towards_eye) < -1e-6))
                segments.push_back({project(from), project(to)});
        }
        // What has a true size lets the map show through.
        if (!is_far && width_px == lines.width_px) canvas.stroke(segments, width_px + 2.5, paper_colour);
        canvas.stroke(segments, width_px, rgb(lines.colour),
                      is_far                      ? 0.25
                      : width_px > lines.width_px ? 0.55
                                                  : 1);
    }
}

/// Fills a frame with a panel's colours, and adds any isolines.
void draw_field(Canvas& canvas, const PixelBox& frame, const MapPanel& panel, const Axis& values,
                const MapPicture& picture) {
    for (int y = 0; y < frame.height; ++y) {
        const VoxelRun rows = voxels_under(y, frame.height, panel.rows);
        for (int x = 0; x < frame.width; ++x) {
            const VoxelRun columns = voxels_under(x, frame.width, panel.columns);
            canvas.paint(frame.left + x, frame.bottom() - 1 - y,
                         colour_of(panel, picture.colours, values.scale, columns, rows));
        }
    }
    if (!picture.contours) return;
    const ValueLattice lattice = lattice_of(panel, frame);
    for (const double level : contour_levels(values, picture)) {
        canvas.stroke(trace_isoline(lattice, level), isoline_width_px,
                      isoline_colour(colour_at(picture.colours, values.scale.fraction(level))),
                      isoline_opacity);
    }
}

constexpr int widest_picture_px = 1200;
constexpr int narrowest_picture_px = 1000;
constexpr int tallest_panels_px = 860;
constexpr int panel_title_px = 28;
constexpr int panel_gap_px = 18;

constexpr int bar_gap_px = 14;
constexpr int bar_width_px = 22;
constexpr int shortest_bar_px = 200;
constexpr int tallest_bar_px = 520;
constexpr int key_row_px = 24;
constexpr int legend_text_at_px = bar_width_px + 8;
constexpr int longest_legend_text_px = 170;

bool has_y_axis(const MapPanel& panel) { return panel.rows > 1 || !panel.y_label.empty(); }

AxisScale scale_of(const std::array<double, 2>& range) { return {range[0], range[1]}; }

void check_sizes(const MapPicture& picture) {
    const auto consistent = [](const MapPanel& panel) {
        const std::size_t voxels = static_cast<std::size_t>(panel.columns) * panel.rows;
        const auto fits = [voxels](const auto& optional) {
            return optional.empty() || optional.size() == voxels;
        };
        return panel.columns > 0 && panel.rows > 0 && panel.values.size() == voxels && fits(panel.inside) &&
               fits(panel.shade) && fits(panel.breaks);
    };
    if (picture.panels.empty() || picture.panels.size() > 3 ||
        !std::ranges::all_of(picture.panels, consistent)) {
        throw std::invalid_argument("a map needs one to three panels, each with columns * rows values");
    }
}

void draw_frame(Canvas& canvas, const PixelBox& frame, const MapPanel& panel) {
    if (panel.annotate) return panel.annotate(canvas, frame);
    canvas.outline(frame, ink_colour);
    canvas.write(frame.left + frame.width / 2, frame.top - panel_title_px / 2 - 1, panel.title,
                 {.size_px = label_text_px, .room_px = frame.width + 4 * panel_gap_px});
    draw_bottom_axis(canvas, frame, Axis::horizontal(scale_of(panel.x_range), frame.width), panel.x_label);
    if (has_y_axis(panel)) {
        const Axis y_axis = Axis::vertical(scale_of(panel.y_range), frame.height);
        draw_side_axis(canvas, frame, y_axis, panel.y_label, AxisSide::left, y_axis.breadth_px());
    }
}

void draw_colour_bar(Canvas& canvas, const PixelBox& bar, const Axis& values, const MapPicture& picture) {
    for (int y = 0; y < bar.height; ++y) {
        canvas.fill({bar.left, bar.bottom() - 1 - y, bar.width, 1},
                    colour_at(picture.colours, (y + 0.5) / bar.height));
    }
    canvas.outline(bar, ink_colour);
    draw_side_axis(canvas, bar, values, picture.value_label, AxisSide::right, values.breadth_px());
}

void draw_legend(Canvas& canvas, int left, int top, const std::string& label, Colour colour) {
    const PixelBox sample{left, top, bar_width_px, 16};
    canvas.fill(sample, colour);
    canvas.outline(sample, ink_colour);
    canvas.write(left + legend_text_at_px, top + sample.height / 2, label,
                 {.size_px = tick_text_px, .anchor = TextAnchor::start, .room_px = longest_legend_text_px});
}

/// Leaves `key_px` free on the right for the colour bar and the legend.
MapLayout lay_out(const MapPicture& picture, int key_px) {
    PanelMargins margins{12, 0, panel_gap_px, bottom_axis_px + panel_gap_px};
    std::vector<PanelExtent> extents;
    for (const MapPanel& panel : picture.panels) {
        extents.push_back({std::abs(panel.x_range[1] - panel.x_range[0]),
                           has_y_axis(panel) ? std::abs(panel.y_range[1] - panel.y_range[0]) : 0});
        if (!panel.title.empty()) margins.top_px = panel_title_px;
        if (has_y_axis(panel)) {
            // The tallest possible axis has the finest ticks, hence the longest numbers.
            const Axis y_axis = Axis::vertical(scale_of(panel.y_range), tallest_panels_px);
            margins.left_px = std::max(margins.left_px, y_axis.breadth_px());
        }
    }
    return arrange_panels(extents, margins, widest_picture_px - 2 * picture_margin_px - key_px,
                          tallest_panels_px);
}

}  // namespace

void write_map_picture(const std::filesystem::path& png, const MapPicture& picture) {
    check_sizes(picture);
    ValueBounds bounds;
    bool any_missing = false;
    bool any_scar = false;
    for (const MapPanel& panel : picture.panels) {
        for (std::size_t voxel = 0; voxel < panel.values.size(); ++voxel) {
            if (!is_tissue(panel, voxel)) continue;
            bounds.include(panel.values[voxel]);
            any_missing = any_missing || std::isnan(panel.values[voxel]);
            any_scar = any_scar || panel.values[voxel] == scar_value;
        }
    }

    // The key is the colour bar above the legend, each only if it has something to explain.
    std::vector<std::pair<std::string, Colour>> legend;
    if (any_missing) legend.emplace_back(picture.missing_label, missing_colour);
    if (any_scar) legend.emplace_back("scar", scar_colour);
    for (const MapLines& lines : picture.lines) legend.emplace_back(lines.label, rgb(lines.colour));
    int legend_text_px = 0;
    for (const auto& entry : legend)
        legend_text_px =
            std::clamp(text_width_px(entry.first, tick_text_px), legend_text_px, longest_legend_text_px);
    const int bar_room_px = bar_width_px + Axis::vertical(bounds.scale(), tallest_bar_px).breadth_px();
    const int key_px =
        bar_gap_px + std::max(bar_room_px, legend.empty() ? 0 : legend_text_at_px + legend_text_px);
    const int legend_px = legend.empty() ? 0 : 16 + key_row_px * static_cast<int>(legend.size());

    const MapLayout layout = lay_out(picture, key_px);
    const int width = std::max(layout.width_px + key_px + 2 * picture_margin_px, narrowest_picture_px);
    const int left = (width - layout.width_px - key_px) / 2;
    const int top = title_height_px(picture.title);
    const int frames_top = layout.frames.front().top;
    const int frames_height = layout.height_px - bottom_axis_px - panel_gap_px - frames_top;
    const int bar_height =
        bounds.empty() ? 0 : std::clamp(frames_height - legend_px, shortest_bar_px, tallest_bar_px);
    const int spare_px = frames_height - bar_height - legend_px;
    const PixelBox bar{left + layout.width_px + bar_gap_px, top + frames_top + std::max(spare_px / 2, 0),
                       bar_width_px, bar_height};
    // Panels lower than the key are centred beside it, with their axes.
    const int panels_top = top + std::max((-spare_px - bottom_axis_px) / 2, 0);
    const Axis values{bounds.scale(), bounds.scale().ticks(std::clamp(bar_height / 22.0, 2.0, 12.0))};

    Canvas canvas(width,
                  std::max(panels_top + layout.height_px, bar.bottom() + legend_px + picture_margin_px));
    draw_title(canvas, picture.title);
    for (std::size_t i = 0; i < picture.panels.size(); ++i) {
        PixelBox frame = layout.frames[i];
        frame.left += left;
        frame.top += panels_top;
        draw_field(canvas, frame, picture.panels[i], values, picture);
        for (const MapLines& lines : picture.lines)
            draw_lines(canvas, frame, picture.panels[i], lines, picture.middle_mm);
        draw_frame(canvas, frame, picture.panels[i]);
    }
    if (!bounds.empty()) draw_colour_bar(canvas, bar, values, picture);
    for (int row = 0; const auto& [label, colour] : legend)
        draw_legend(canvas, bar.left, bar.bottom() + key_row_px * ++row, label, colour);
    canvas.save_png(png);
}

}  // namespace tecido
