#pragma once

#include <memory>

#include "geometry/interpolation/box_tree.hpp"
#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// A point, a segment, a triangle or a tetrahedron.
struct Simplex {
    std::array<int, 4> corners = {};
    int size = 1;
    int element = -1;  ///< of the mesh that it was cut from
};

/// Cuts an element into simplices, and adds them to a list.
void add_simplices(const Mesh& mesh, int element, std::vector<Simplex>& into);

/// Where a place lies, whatever the tissue's nodes. It may be used from several threads at once.
class PlaceShape {
public:
    /// There must be at least one piece. With `half_side_mm`, each point stands for a box around it.
    PlaceShape(std::vector<Point> points_mm, std::vector<Simplex> pieces, const Vector& half_side_mm = {});

    struct Nearest {
        int piece = -1;
        double distance_mm = HUGE_VAL;
    };
    /// Finds nothing further off than `reach_mm`. A piece that is likely to be near shortens the search.
    [[nodiscard]] Nearest nearest(const Point& point_mm, double reach_mm = HUGE_VAL, int guess = -1) const;
    [[nodiscard]] bool is_within(const Point& point_mm, double reach_mm) const;
    /// The point of a piece that is closest to another point.
    [[nodiscard]] Point foot_mm(int piece, const Point& point_mm) const;

    [[nodiscard]] const std::vector<Point>& points_mm() const { return points_mm_; }
    [[nodiscard]] const std::vector<Simplex>& pieces() const { return pieces_; }
    /// That of its highest pieces.
    [[nodiscard]] int dimension() const { return dimension_; }

private:
    std::vector<Point> points_mm_;
    std::vector<Simplex> pieces_;
    Vector half_side_mm_;
    int dimension_;
    BoxTree tree_;
};

using SharedShape = std::shared_ptr<const PlaceShape>;

/// A mesh's elements, or its points if it has none. There must be some.
SharedShape shape_of_mesh(const Mesh& mesh);

/// The length in mm of the straight line from a site to a shape.
Source straight_distance(SharedShape shape);

}  // namespace tecido
