#include "discretize/ventricles/lattice.hpp"

#include <atomic>

namespace tecido {

WallLattice::WallLattice(const Wall& wall) : spacing_mm_(wall.lattice_spacing_mm()) {
    for (int axis = 0; axis < 3; ++axis) {
        origin_mm_[axis] = wall.bounds_mm.low[axis] - margin * spacing_mm_;
        size_[axis] =
            static_cast<int>((wall.bounds_mm.high[axis] - origin_mm_[axis]) / spacing_mm_) + margin + 1;
    }
    is_solid_.resize(std::size_t{1} * size_[0] * size_[1] * size_[2]);
    for_each_row({0, static_cast<int>(wall.nodes() + wall.filling_mm.size())}, [&](int at) {
        const Point& point_mm =
            at < wall.nodes() ? wall.sites[at].position_mm : wall.filling_mm[at - wall.nodes()];
        const std::atomic_ref mark(is_solid_[cell_at(point_mm)]);
        if (mark.load(std::memory_order_relaxed) == 0) mark.store(1, std::memory_order_relaxed);
    });
}

bool WallLattice::is_on_border(int cell) const {
    for (int axis = 0; axis < 3; cell /= size_[axis++]) {
        if (cell % size_[axis] == 0 || cell % size_[axis] == size_[axis] - 1) return true;
    }
    return false;
}

Point WallLattice::centre_mm(int cell) const {
    Point point_mm = origin_mm_;
    for (int axis = 0; axis < 3; cell /= size_[axis++])
        point_mm[axis] += (cell % size_[axis] + 0.5) * spacing_mm_;
    return point_mm;
}

int WallLattice::cell_at(const Point& point_mm) const {
    int cell = 0;
    for (int axis = 2; axis >= 0; --axis)
        cell = cell * size_[axis] + static_cast<int>(std::floor(place_along(point_mm, axis) + 0.5));
    return cell;
}

VoxelShape WallLattice::shape(std::function<bool(int cell)> is_inside) const {
    const Source level = [is_inside = std::move(is_inside)](const Site& site) {
        return is_inside(static_cast<int>(site.node)) ? -1 : 1;
    };
    return {3,
            origin_mm_,
            {1.0 * size_[0], 1.0 * size_[1], 1.0 * size_[2]},
            spacing_mm_,
            Field::from_source(level, {})};
}

std::array<std::pair<int, double>, 8> WallLattice::cells_around(const Point& point_mm) const {
    std::array<std::pair<int, double>, 8> corners = {{{0, 1.0}}};
    for (int axis = 0, stride = 1; axis < 3; stride *= size_[axis++]) {
        const double place = place_along(point_mm, axis);
        const auto whole = static_cast<int>(place);
        for (int at = 0; at < 1 << axis; ++at) {
            const auto [cell, weight] = corners[at];
            corners[at] = {cell + whole * stride, weight * (1 - place + whole)};
            corners[at + (1 << axis)] = {cell + (whole + 1) * stride, weight * (place - whole)};
        }
    }
    return corners;
}

}  // namespace tecido
