#include "render/pictures/ecg_paper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/files.hpp"
#include "formats/vtk/vtk_appended.hpp"

namespace tecido {

namespace {

/// Draws the same into pixels and into SVG.
class TwinCanvas {
public:
    TwinCanvas(int width, int height)
        : pixels_(width, height),
          svg_(fmt::format("<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0} {1}\" "
                           "font-family=\"sans-serif\">\n"
                           "<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
                           width, height)) {}

    void line(std::span<const CanvasPoint> points, double width_px, Colour colour) {
        std::vector<CanvasSegment> segments;
        svg_ += fmt::format(
            R"(<polyline fill="none" stroke-linejoin="round" stroke="#{:02x}{:02x}{:02x}" stroke-width="{}" points=")",
            colour.red, colour.green, colour.blue, width_px);
        for (std::size_t at = 0; at < points.size(); ++at) {
            if (at > 0) segments.push_back({points[at - 1], points[at]});
            svg_ += fmt::format("{:.1f},{:.1f} ", points[at].x, points[at].y);
        }
        svg_ += "\"/>\n";
        pixels_.stroke(segments, width_px, colour);
    }

    void write(int x, int y, const std::string& text) {
        constexpr double size_px = 16;
        pixels_.write(x, y, text, {size_px, TextAnchor::start});
        svg_ += fmt::format("<text x=\"{}\" y=\"{}\" font-size=\"{}\">{}</text>\n", x, y + 6, size_px,
                            xml_escape(text));
    }

    void save(const std::filesystem::path& png, const std::filesystem::path& svg) const {
        pixels_.save_png(png);
        write_file_atomically(svg, svg_ + "</svg>\n");
    }

private:
    Canvas pixels_;
    std::string svg_;
};

}  // namespace

void write_ecg_paper(const std::filesystem::path& png, const std::filesystem::path& svg,
                     const EcgPaper& paper) {
    constexpr int square_px = 20;
    constexpr double square_ms = 40;
    constexpr int top_px = 60;
    const int leads = std::min(static_cast<int>(paper.leads.size()), 24);
    double low_mV = 0;
    double high_mV = 1e-9;
    for (const EcgPaper::Trace& trace : paper.traces) {
        for (const std::vector<double>& lead : trace.leads_mV) {
            low_mV = std::min(low_mV, std::ranges::min(lead));
            high_mV = std::max(high_mV, std::ranges::max(lead));
        }
    }
    const double square_mV = 0.1 * std::exp2(std::ceil(std::log2((high_mV - low_mV) / 2.4)));
    const auto in_fives = [](double squares) { return 5 * static_cast<int>(std::ceil(squares / 5)); };
    const int above = in_fives(high_mV / square_mV);
    const int high = above + in_fives(-low_mV / square_mV);
    const int wide =
        in_fives(static_cast<double>(paper.traces[0].leads_mV[0].size()) * paper.step_ms / square_ms + 2);
    const int columns = std::min(leads, 4);
    const int rows = (leads + columns - 1) / columns;
    const int right_px = columns * wide * square_px;
    const int bottom_px = top_px + rows * high * square_px;
    TwinCanvas canvas(std::max(right_px + 1, 640), bottom_px + 1);
    for (const bool is_bold : {false, true}) {
        const Colour colour = rgb(is_bold ? 0xF0A8A8 : 0xFBE0E0);
        const int step_px = square_px * (is_bold ? 5 : 1);
        for (int x = 0; x <= right_px; x += step_px)
            canvas.line(std::array<CanvasPoint, 2>{{{x + 0.5, top_px}, {x + 0.5, bottom_px + 1.0}}}, 1,
                        colour);
        for (int y = top_px; y <= bottom_px; y += step_px)
            canvas.line(std::array<CanvasPoint, 2>{{{0, y + 0.5}, {right_px + 1.0, y + 0.5}}}, 1, colour);
    }
    for (int lead = 0; lead < leads; ++lead) {
        const int left = lead % columns * wide * square_px;
        const int top = top_px + lead / columns * high * square_px;
        canvas.write(left + 8, top + 14, paper.leads[lead]);
        for (const EcgPaper::Trace& trace : paper.traces) {
            std::vector<CanvasPoint> points;
            for (const double value_mV : trace.leads_mV[lead])
                points.push_back(
                    {left + square_px * (1 + static_cast<double>(points.size()) * paper.step_ms / square_ms),
                     top + square_px * (above - value_mV / square_mV)});
            canvas.line(points, trace.width_px, trace.colour);
        }
    }
    canvas.write(8, 16,
                 fmt::format("{}: from {} ms, in small squares of 40 ms by {:g} mV", paper.title,
                             paper.first_ms, square_mV));
    std::string last;
    for (int x = 8; const EcgPaper::Trace& trace : paper.traces) {
        if (std::exchange(last, trace.name) == trace.name) continue;
        canvas.line(std::array<CanvasPoint, 2>{{{x + 0.0, 42}, {x + 24.0, 42}}}, trace.width_px,
                    trace.colour);
        canvas.write(x + 30, 42, trace.name);
        x += 140;
    }
    canvas.save(png, svg);
}

}  // namespace tecido
