#include <algorithm>
#include <cmath>

#include "render/report/scene.hpp"

namespace tecido {

namespace {

/// No screen shows more along one axis.
constexpr int most_cells_along = 4096;
/// With the empty ones, which the browser also keeps.
constexpr double most_cells = 4e6;

std::array<int, 3> lattice_size(const VoxelGrid& grid, double voxels_across_cell) {
    std::array<int, 3> size = {};
    for (int axis = 0; axis < 3; ++axis)
        size[axis] =
            std::min(static_cast<int>(std::ceil(grid.size()[axis] / voxels_across_cell)), most_cells_along);
    return size;
}

double product_of(const std::array<int, 3>& size) { return 1.0 * size[0] * size[1] * size[2]; }

Scene sample(const VoxelGrid& grid, const std::array<int, 3>& size, const VoxelGrid* with_scar) {
    std::array<std::vector<int>, 3> picked;
    for (int axis = 0; axis < 3; ++axis) {
        for (int cell = 0; cell < size[axis]; ++cell)
            picked[axis].push_back(static_cast<int>((cell + 0.5) * grid.size()[axis] / size[axis]));
    }
    Scene scene{.is_thinned = size != grid.size(),
                .lattice = SceneLattice{grid.dimension(), size, grid.bounds_mm()}};
    int cell = 0;
    for (const int z : picked[2]) {
        for (const int y : picked[1]) {
            for (const int x : picked[0]) {
                if (const Slot slot = grid.slot_of({x, y, z}); slot >= 0) {
                    scene.slots.push_back(slot);
                    scene.lattice->cells.push_back(cell);
                } else if (with_scar != nullptr && with_scar->slot_of({x, y, z}) >= 0) {
                    scene.lattice->scar_cells.push_back(cell);
                }
                ++cell;
            }
        }
    }
    return scene;
}

}  // namespace

Scene voxel_scene(const VoxelGrid& grid, int most_nodes, const VoxelGrid* with_scar) {
    const double filled_share = static_cast<double>(grid.nodes()) / product_of(grid.size());
    for (double voxels_across_cell = 1;; voxels_across_cell *= 1.02) {
        const std::array<int, 3> size = lattice_size(grid, voxels_across_cell);
        if (product_of(size) > most_cells || product_of(size) * filled_share > most_nodes) continue;
        if (Scene scene = sample(grid, size, with_scar); std::ssize(scene.slots) <= most_nodes) return scene;
    }
}

}  // namespace tecido
