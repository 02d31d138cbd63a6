#pragma once

#include "base/large_vector.hpp"
#include "geometry/fitted/grading.hpp"
#include "geometry/simplex.hpp"

namespace tecido {

/// Triangles or tetrahedra that fill a shape, with no surface of it passing through any. They are those of a
/// graded lattice, cut along each surface in turn, so corners stay sharp and layers may be of any thinness.
struct FittedMesh {
    struct Element {
        std::array<int, 4> nodes;
        int cell = 0;  ///< of the lattice
        int zone = 0;
    };
    /// A face of an element on the boundary.
    struct Side {
        std::array<int, 3> nodes;
        int part = 0;
        std::array<float, 3> outwards = {};  ///< of unit length
    };

    CellLattice lattice;
    double spacing_mm = lattice.step_mm[0];  ///< that of most nodes
    std::vector<Point> points_mm;
    LargeVector<Element> elements;   ///< in the order of their cells
    std::vector<int> first_of_cell;  ///< among the elements, and the end
    std::vector<Side> sides;
    std::vector<std::vector<bool>> regions_of_zone;
    std::vector<std::vector<bool>> boundaries_of_part;

    [[nodiscard]] int corners() const { return lattice.dimension + 1; }
    [[nodiscard]] SimplexShape shape_of(std::span<const int> nodes) const {
        if (nodes.size() == 4)
            return {points_mm[nodes[0]], points_mm[nodes[1]], points_mm[nodes[2]], points_mm[nodes[3]]};
        std::array<Point, 4> corners_mm{};
        std::ranges::transform(nodes, corners_mm.begin(), [&](int node) { return points_mm[node]; });
        return SimplexShape(std::span(corners_mm).first(nodes.size()));
    }
    [[nodiscard]] std::span<const int> nodes_of(const Element& element) const {
        return std::span(element.nodes).first(corners());
    }
    [[nodiscard]] Point centre_mm(std::span<const int> nodes) const;
    /// The shape functions at a point, or at one close to it within the element.
    [[nodiscard]] std::array<double, 4> weights_in(const Element& element, const Point& point_mm) const;
    /// The element that holds a point, or nearly does. Null if none is near.
    [[nodiscard]] const Element* locate(const Point& point_mm) const;
};

/// Makes the mesh of a shape, and then finer ones.
class MeshFitter {
public:
    explicit MeshFitter(FittedShape shape);

    [[nodiscard]] const FittedShape& shape() const { return shape_; }
    /// Where the shape has more detail than its first mesh.
    [[nodiscard]] const std::optional<Point>& unresolved_mm() const { return grading_.unresolved_mm; }
    [[nodiscard]] FittedMesh fit() const;
    /// See `grade_by_errors`. A shape's own points stay as they are.
    bool refine(const FittedMesh& last, std::span<const float> errors, double factor);

private:
    FittedShape shape_;
    ShapeSurfaces surfaces_;
    Grading grading_;
    std::size_t most_graded_nodes_;
};

}  // namespace tecido
