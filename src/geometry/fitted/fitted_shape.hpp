#pragma once

#include "geometry/cloud/cloud_shape.hpp"
#include "geometry/fitted/surface_set.hpp"

namespace tecido {

/// A place in a lattice, in cells or in steps of its finest level.
using LatticeIndex = std::array<int, 3>;

/// A box of equal cells, in two or three dimensions.
struct CellLattice {
    int dimension = 3;
    Point origin_mm = {};
    Vector step_mm = {};
    LatticeIndex cells = {1, 1, 1};

    [[nodiscard]] Point position_mm(const LatticeIndex& index, double scale = 1) const {
        Point point_mm = origin_mm;
        for (int axis = 0; axis < dimension; ++axis) point_mm[axis] += index[axis] * scale * step_mm[axis];
        return point_mm;
    }
    [[nodiscard]] std::array<Point, 2> bounds_mm() const { return {origin_mm, position_mm(cells)}; }
    [[nodiscard]] std::int64_t cell_count() const { return std::int64_t{cells[0]} * cells[1] * cells[2]; }
    [[nodiscard]] std::int64_t number_of(const LatticeIndex& cell) const {
        return cell[0] + std::int64_t{cells[0]} * (cell[1] + std::int64_t{cells[1]} * cell[2]);
    }
    [[nodiscard]] LatticeIndex cell_at(std::int64_t number) const {
        return {static_cast<int>(number % cells[0]), static_cast<int>(number / cells[0] % cells[1]),
                static_cast<int>(number / cells[0] / cells[1])};
    }
    [[nodiscard]] LatticeIndex cell_near(const Point& point_mm) const {
        LatticeIndex cell = {};
        for (int axis = 0; axis < dimension; ++axis)
            cell[axis] = static_cast<int>(
                std::clamp((point_mm[axis] - origin_mm[axis]) / step_mm[axis], 0.0, cells[axis] - 1.0));
        return cell;
    }
    /// The lattice whose cells are this one's corners.
    [[nodiscard]] CellLattice of_corners() const {
        return {
            dimension, origin_mm, step_mm, {cells[0] + 1, cells[1] + 1, dimension == 3 ? cells[2] + 1 : 1}};
    }
};

/// Calls `visit` for each index from `low` to `high` along the lattice's axes.
template <class Visit>
void for_each_offset(const CellLattice& lattice, int low, int high, const Visit& visit) {
    for (int z = lattice.dimension == 3 ? low : 0; z <= (lattice.dimension == 3 ? high : 0); ++z) {
        for (int y = low; y <= high; ++y) {
            for (int x = low; x <= high; ++x) visit(LatticeIndex{x, y, z});
        }
    }
}

inline LatticeIndex scaled_sum(const LatticeIndex& a, int a_factor, const LatticeIndex& b, int b_factor = 1) {
    return {a[0] * a_factor + b[0] * b_factor, a[1] * a_factor + b[1] * b_factor,
            a[2] * a_factor + b[2] * b_factor};
}

/// All that elements are fitted to. Its fields are conditions on the position.
struct FittedShape {
    CellLattice lattice;
    Field is_inside = 1.0;
    std::vector<Field> regions;
    std::vector<Field> boundaries;  ///< parts of the boundary
    std::vector<Field> electrodes;  ///< those parts at whose rims the flux is singular
    std::vector<Point> peaks_mm;    ///< where the solution is steep
    /// How many times as wide a cell may be, away from edges and from tight curves.
    double coarsening = 1;
    /// Called once it is sure that the cells keep the lattice's size.
    std::function<void()> before_fine_elements = [] {};
    const PointCloud* points = nullptr;  ///< nodes to take in place of the lattice's
};

/// A shape's surfaces: first those of its outside, then those of its regions, and then any more of its
/// boundaries.
struct ShapeSurfaces : SurfaceSet {
    explicit ShapeSurfaces(const FittedShape& shape);

    // Each has an output for each condition.
    Function inside;
    Function boundaries;
    Function regions;
    int outer_end = 0;
    int solid_end = 0;
};

}  // namespace tecido
