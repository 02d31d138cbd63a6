#pragma once

#include "render/pictures/mesh_views.hpp"
#include "render/voxel_fields.hpp"

namespace tecido {

/// Voxels as pictures show them, with their scar: in slices, or by their smoothed skin.
class VoxelViews {
public:
    /// `unscarred` is the grid's shape without the scar. The grid must outlive it.
    VoxelViews(const VoxelGrid& grid, const VoxelShape& unscarred, MapViews wanted);

    [[nodiscard]] std::vector<MapPanel> panels(std::span<const float> values) const;

private:
    [[nodiscard]] const VoxelGrid& shown() const { return with_scar_ ? *with_scar_ : grid_; }

    const VoxelGrid& grid_;
    std::optional<VoxelGrid> with_scar_;
    std::optional<MeshViews> skin_;
    /// The grid's, or -1 in scar. They are by the skin's node, or else by the slot of a shape with scar.
    std::vector<Slot> slots_;
};

}  // namespace tecido
