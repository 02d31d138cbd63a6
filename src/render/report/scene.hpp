#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "geometry/mesh/mesh.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

/// Equal cells over a box of voxels. Each shows the voxel at its centre.
struct SceneLattice {
    int dimension = 3;
    std::array<int, 3> size = {1, 1, 1};
    std::array<Point, 2> bounds_mm = {};
    std::vector<int> cells;  ///< by shown node, numbered with x fastest
    std::vector<int> scar_cells;
};

/// A bounded number of a geometry's nodes, and how a report draws them: on a lattice, or else at points.
struct Scene {
    std::vector<Slot> slots;  ///< of the shown nodes, rising
    bool is_thinned = false;  ///< whether detail was given up for the bound
    std::optional<SceneLattice> lattice;
    std::vector<Point> points_mm;
    std::vector<int> triangles;   ///< three shown nodes each
    std::vector<int> lines;       ///< two each
    std::vector<float> radii_mm;  ///< of a cloud's points
};

/// Has the inside too, so that it can be cut. What only `with_scar` has is scar.
Scene voxel_scene(const VoxelGrid& grid, int most_nodes, const VoxelGrid* with_scar = nullptr);

/// The skin of the elements that are `drawn`, and of the tissue within a bath. `is_bath` is by slot, or
/// empty.
Scene mesh_scene(const Mesh& mesh, const std::vector<bool>& drawn, std::span<const Slot> slots_of_nodes,
                 std::span<const std::uint8_t> is_bath, int most_nodes);

/// A point's slot is its number.
Scene cloud_scene(std::span<const Point> points_mm, std::span<const double> spacings_mm, int most_nodes);

}  // namespace tecido
