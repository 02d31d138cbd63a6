#pragma once

#include "discretize/ventricles/wall.hpp"

namespace tecido {

/// Coarse cubic cells around a wall, on which its shape as a whole is studied. A cell that holds any of the
/// wall is solid, which seals small leaks. Cells are numbered with x fastest.
class WallLattice {
public:
    /// So many empty cells lie on every side.
    static constexpr int margin = 3;

    explicit WallLattice(const Wall& wall);

    [[nodiscard]] int cells() const { return static_cast<int>(is_solid_.size()); }
    [[nodiscard]] const Voxel& size() const { return size_; }
    [[nodiscard]] double spacing_mm() const { return spacing_mm_; }
    [[nodiscard]] bool is_solid(int cell) const { return is_solid_[cell] != 0; }
    [[nodiscard]] bool is_on_border(int cell) const;
    /// What to add to a cell's number to reach the six beside it.
    [[nodiscard]] std::array<int, 6> steps() const {
        return {-1, 1, -size_[0], size_[0], -size_[0] * size_[1], size_[0] * size_[1]};
    }
    [[nodiscard]] Point centre_mm(int cell) const;
    /// The nearest one that is not on the lattice's border.
    [[nodiscard]] int cell_at(const Point& point_mm) const;
    /// The voxels of the cells for which `is_inside` holds.
    [[nodiscard]] VoxelShape shape(std::function<bool(int cell)> is_inside) const;

    /// The eight cells around a point, with their trilinear weights.
    [[nodiscard]] std::array<std::pair<int, double>, 8> cells_around(const Point& point_mm) const;

private:
    /// In cells, such that their centres are whole numbers, and within the border.
    [[nodiscard]] double place_along(const Point& point_mm, int axis) const {
        return std::clamp((point_mm[axis] - origin_mm_[axis]) / spacing_mm_ - 0.5, 1.0, size_[axis] - 2.0);
    }

    double spacing_mm_;
    Point origin_mm_ = {};
    Voxel size_ = {};
    std::vector<std::uint8_t> is_solid_;
};

}  // namespace tecido
