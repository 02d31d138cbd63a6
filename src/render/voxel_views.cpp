#include "render/voxel_views.hpp"

#include <numbers>
#include <unordered_map>

#include "base/host.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

namespace {

/// Each voxel with the number of one of its faces that touches no other.
std::vector<std::pair<Voxel, int>> find_bare_faces(const VoxelGrid& grid) {
    constexpr std::int64_t grain = 1 << 15;
    std::vector<std::vector<std::pair<Voxel, int>>> parts(grid.numbering().owned / grain + 1);
    parallel_ranges(grid.numbering().owned, grain, [&](std::int64_t begin, std::int64_t end) {
        for (auto slot = static_cast<Slot>(begin); slot < end; ++slot) {
            if (!grid.is_used(slot)) continue;
            const Voxel voxel = grid.voxel_of(slot);
            for (int face = 0; face < 6; ++face) {
                Voxel beside = voxel;
                beside[face / 2] += face % 2 * 2 - 1;
                if (grid.slot_of(beside) < 0) parts[begin / grain].emplace_back(voxel, face);
            }
        }
    });
    std::vector<std::pair<Voxel, int>> faces;
    for (const auto& part : parts) faces.insert(faces.end(), part.begin(), part.end());
    return faces;
}

/// Moves each node to the mean of the faces around it, which takes the steps away.
void smooth_skin(Mesh& skin) {
    for (int pass = 0; pass < 3; ++pass) {
        std::vector<Point> sums(skin.points.size());
        std::vector<int> counts(skin.points.size());
        for (int face = 0; face < skin.elements(); ++face) {
            const Point centre = skin.centre_of(face);
            for (const int node : skin.corners_of(face)) {
                add_times(sums[node], 1, centre);
                ++counts[node];
            }
        }
        for (int node = 0; node < skin.nodes(); ++node)
            add_times(skin.points[node] = {}, 1.0 / counts[node], sums[node]);
    }
}

/// `voxels` gets one that each node lies on.
Mesh skin_of_voxels(const VoxelGrid& grid, std::vector<Voxel>& voxels) {
    Mesh skin;
    std::unordered_map<std::int64_t, int> nodes;
    for (const auto& [voxel, face] : find_bare_faces(grid)) {
        std::array<int, 4> corners = {};
        for (int at = 0; at < 4; ++at) {
            Voxel corner = voxel;
            corner[face / 2] += face % 2;
            corner[(face / 2 + 1) % 3] += (at + 1) / 2 % 2;
            corner[(face / 2 + 2) % 3] += at / 2;
            const std::int64_t number =
                (std::int64_t{corner[2]} * (grid.size()[1] + 1) + corner[1]) * (grid.size()[0] + 1) +
                corner[0];
            const auto [node, is_new] = nodes.try_emplace(number, skin.nodes());
            corners.at(at) = node->second;
            if (!is_new) continue;
            add_times(skin.points.emplace_back(grid.centre_mm(corner)), -grid.spacing_mm() / 2, {1, 1, 1});
            voxels.push_back(voxel);
        }
        skin.add_element(Shape::quadrilateral, corners);
    }
    smooth_skin(skin);
    return skin;
}

/// From all around, and a little from below.
std::vector<Vector> three_sides(const Vector& up) {
    const Vector axis = times(1 / length_of(up), up);
    const Vector first =
        unit_across(unit_axes.at(std::abs(axis[0]) < 0.9 ? 0 : 1), axis).value_or(unit_axes[0]);
    std::vector<Vector> sides(3);
    for (int side = 0; side < 3; ++side) {
        add_times(sides[side], std::cos(2 * std::numbers::pi * side / 3), first);
        add_times(sides[side], std::sin(2 * std::numbers::pi * side / 3), cross(axis, first));
        add_times(sides[side], -0.25, axis);
    }
    return sides;
}

}  // namespace

VoxelViews::VoxelViews(const VoxelGrid& grid, const VoxelShape& unscarred, MapViews wanted) : grid_(grid) {
    if (grid.scarred_voxels() > 0) with_scar_.emplace(unscarred, grid.numbering().segment_width);
    using enum MapViews::Surface;
    if (grid.dimension() == 3 &&
        (wanted.surface == always || (wanted.surface == shapes && !shown().is_full_box()))) {
        if (wanted.directions.empty()) wanted.directions = three_sides(wanted.up);
        std::vector<Voxel> voxels;
        skin_.emplace(skin_of_voxels(shown(), voxels), std::vector<bool>(), wanted);
        for (const Voxel& voxel : voxels) slots_.push_back(grid.slot_of(voxel));
        return;
    }
    for (Slot slot = 0; with_scar_ && slot < with_scar_->numbering().owned; ++slot)
        slots_.push_back(with_scar_->is_used(slot) ? grid.slot_of(with_scar_->voxel_of(slot)) : -1);
}

std::vector<MapPanel> VoxelViews::panels(std::span<const float> values) const {
    if (slots_.empty()) return slice_panels(grid_, values);
    std::vector<float> own(slots_.size());
    std::ranges::transform(slots_, own.begin(),
                           [&](Slot slot) { return slot < 0 ? scar_value : values[slot]; });
    return skin_ ? skin_->panels(own) : slice_panels(shown(), own);
}

}  // namespace tecido
