#pragma once

#include "geometry/voxels/myocyte_layout.hpp"

namespace tecido {

/// How myocytes are laid. The sizes are those that Barros et al. give for mouse ventricle.
struct MyocyteStatistics {
    double length_mm = 0.1209;
    double length_deviation_mm = 0.0278;
    double width_mm = 0.0183;
    double width_deviation_mm = 0.0035;
    /// The mean number of junctions between two neighbours: end to end, and the other two side by side.
    /// These are fitted to the study's speeds.
    double plicate = 0.7;
    double interplicate = 2;
    double combined_plicate = 1;
};

/// Fills a layout of known size with rows of myocytes along x, staggered like bricks, so that each
/// has six neighbours on average.
void lay_myocytes(MyocyteLayout& layout, const MyocyteStatistics& statistics, std::uint64_t seed);

/// Numbers the myocytes of a layout whose faces are known, and gives their count.
int number_myocytes(MyocyteLayout& layout);

}  // namespace tecido
