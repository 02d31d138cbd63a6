#pragma once

#include "discretize/ventricles/lattice.hpp"

namespace tecido {

/// Some cells of a lattice as a wall of their own, for what varies only over the whole heart.
class CoarseWall : public Wall {
public:
    /// The lattice must outlive it.
    CoarseWall(const WallLattice& lattice, const std::function<bool(int cell)>& is_inside);

    /// That of a point's cell, or of one nearby; -1 if there is none.
    [[nodiscard]] int node_at(const Point& point_mm) const { return near_node_[lattice_.cell_at(point_mm)]; }

    /// Calls `visit(node, weight)` for a trilinear interpolation. Beyond the wall, values go on unchanged for
    /// a few cells, and then end.
    template <class Visit>
    void interpolate(const Point& point_mm, const Visit& visit) const {
        for (const auto& [cell, weight] : lattice_.cells_around(point_mm)) {
            if (near_node_[cell] >= 0) visit(near_node_[cell], weight);
        }
    }
    /// NaN far from the wall.
    [[nodiscard]] double value_at(std::span<const float> values, const Point& point_mm) const;

private:
    const WallLattice& lattice_;
    std::vector<int> near_node_;
};

}  // namespace tecido
