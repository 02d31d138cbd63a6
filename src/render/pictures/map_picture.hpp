#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace tecido {

class Canvas;
struct PixelBox;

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
};

struct MapPicture {
    std::string title;
    std::string value_label;    ///< such as "activation time (ms)"
    std::string missing_label;  ///< what NaN means, such as "not activated"
    bool contours = false;      ///< isolines at the colour bar's ticks
    std::vector<MapPanel> panels;
};

/// Draws one to three panels to a common scale, beside one colour bar.
void write_map_picture(const std::filesystem::path& png, const MapPicture& picture);

}  // namespace tecido
