#pragma once

#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// The faces of a mesh as triangles, with their cracks welded and a cap over every opening that remains.
/// Every edge then belongs to an even number of a shell's triangles, so a ray leaves each shell that it
/// enters.
struct ClosedSurface {
    /// Nodes on the rims of cracks are welded if they lie within `crack_mm`.
    ClosedSurface(const Mesh& mesh_mm, double crack_mm);

    std::vector<Point> points_mm;
    std::vector<std::array<int, 3>> triangles;  ///< the caps come last
    std::size_t first_cap = 0;
    std::vector<int> shell_of_node;  ///< the same number for the nodes of one connected piece
    Point on_widest_rim_mm = {};

    [[nodiscard]] bool has_caps() const { return first_cap < triangles.size(); }
    [[nodiscard]] bool is_watertight() const { return first_cap > 0 && !has_caps(); }
};

}  // namespace tecido
