#pragma once

#include <cstdint>
#include <vector>

#include "expr/field.hpp"

namespace tecido {

enum class FaceKind : std::uint8_t { membrane, cytoplasm, plicate, interplicate, combined_plicate };

/// A sheet of square volumes, and what lies between them.
struct MyocyteLayout {
    int columns = 1;
    int rows = 1;
    Point origin_mm = {};
    double spacing_mm = 1;
    /// Of each volume, with x fastest: its faces towards +x and +y. The sheet's edge is membrane.
    std::vector<FaceKind> east;
    std::vector<FaceKind> north;
    std::vector<int> myocyte;  ///< of each volume; those joined by cytoplasm have the same number
};

}  // namespace tecido
