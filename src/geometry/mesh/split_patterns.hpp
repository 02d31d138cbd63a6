#pragma once

#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// How one shape is cut into children of half its size.
struct SplitPattern {
    struct Child {
        Shape shape;
        std::vector<int> points;  ///< at its corners
    };

    /// Each is the mean of some of the parent's corners, with one bit for each.
    std::vector<unsigned> points;
    std::vector<Child> children;
};

/// A tetrahedron's inner octahedron is cut from the middle of edge 0-1 to that of edge 2-3.
const SplitPattern& split_pattern(Shape shape);

}  // namespace tecido
