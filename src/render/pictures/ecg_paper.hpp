#pragma once

#include <string>

#include "render/pictures/canvas.hpp"

namespace tecido {

/// One beat of some leads, with several traces laid over each other.
struct EcgPaper {
    struct Trace {
        std::string name;
        Colour colour;
        double width_px;
        std::vector<std::vector<double>> leads_mV;
    };

    std::string title;
    double first_ms = 0;
    double step_ms = 1;
    std::vector<std::string> leads;
    std::vector<Trace> traces;  ///< the last lies on top
};

/// A small square is 40 ms wide, and 0.1 mV high unless the leads are unusually large or small.
void write_ecg_paper(const std::filesystem::path& png, const std::filesystem::path& svg,
                     const EcgPaper& paper);

}  // namespace tecido
