#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace tecido {

class Canvas;
struct PixelBox;

/// Stands for scar among the values of a map.
inline constexpr float scar_value = std::numeric_limits<float>::infinity();

enum class ColourMap : std::uint8_t { viridis, rainbow, blue_red, grey };

/// One slice or view of a field. A single row without a `y_label`, such as a cable, is drawn without a y
/// axis.
struct MapPanel {
    std::string title;
    std::string x_label, y_label;
    std::array<double, 2> x_range, y_range;  ///< the slice's outer edges
    int columns, rows;
    /// Row by row from `y_range[0]`, which is drawn at the bottom. NaN in the tissue means "never happened".
    std::vector<float> values;
    std::vector<std::uint8_t> inside;  ///< 1 for tissue; empty if all is tissue
    std::vector<float> shade = {};     ///< from 0 for black to 1 for the bar's own colour; empty if all are 1
    std::vector<std::uint8_t> breaks = {};  ///< 1 where no isoline may pass; empty if there is no such place
    /// If given, it draws in place of the frame and the axes.
    std::function<void(Canvas&, const PixelBox& frame)> annotate = {};
    /// What a position in mm is multiplied by to give its place along x and y. They are 0 if it has none.
    std::array<std::array<double, 3>, 2> axes = {};
};

/// Lines that are drawn over all panels, whatever lies in front of them.
struct MapLines {
    std::string label;
    std::uint32_t colour;
    double width_px;
    std::vector<std::array<std::array<double, 3>, 2>> segments_mm;  ///< one with equal ends is a dot
    double width_mm = 0;  ///< takes the place of `width_px` where it is wider
};

struct MapPicture {
    std::string title;
    std::string value_label;    ///< such as "activation time (ms)"
    std::string missing_label;  ///< what NaN means, such as "not activated"
    bool contours = false;      ///< isolines at the colour bar's ticks
    std::vector<MapPanel> panels;
    ColourMap colours = ColourMap::viridis;
    std::optional<double> contour_spacing = {};  ///< in place of the ticks
    std::vector<MapLines> lines = {};
    /// In a view of a surface, the lines beyond this point are faint.
    std::array<double, 3> middle_mm = {};
};

/// Draws one to three panels to a common scale, beside one colour bar.
void write_map_picture(const std::filesystem::path& png, const MapPicture& picture);

}  // namespace tecido
