#pragma once

#include <array>
#include <vector>

namespace tecido {

/// How pictures show a geometry that is not flat.
struct MapViews {
    /// Of voxels. With `shapes`, only a whole box is sliced.
    enum class Surface { never, shapes, always };

    Surface surface = Surface::never;
    std::vector<std::array<double, 3>> directions;  ///< towards the viewers; by default the geometry's own
    std::array<double, 3> up = {0, 0, 1};
};

}  // namespace tecido
