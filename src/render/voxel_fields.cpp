#include "render/voxel_fields.hpp"

#include <algorithm>
#include <limits>

#include "formats/vtk/vtk_format.hpp"
#include "formats/vtk/vtk_writer.hpp"

namespace tecido {

namespace {

constexpr float missing = std::numeric_limits<float>::quiet_NaN();
constexpr std::array slice_axis_names{'x', 'y', 'z'};

/// Gives `put` the position in the range and the slot, or -1, of each voxel in a range of the box.
template <class Put>
void for_each_voxel(const VoxelGrid& grid, std::int64_t first, std::size_t count, const Put& put) {
    std::array<Slot, 1024> room = {};
    for (std::size_t at = 0; at < count;) {
        const Voxel voxel = grid.voxel_at(first + static_cast<std::int64_t>(at));
        const std::span slots = std::span(room).first(
            std::min<std::size_t>({room.size(), count - at, 0U + grid.size()[0] - voxel[0]}));
        grid.find_slots(voxel, slots);
        for (const Slot slot : slots) put(at++, slot);
    }
}

Voxel choose_slices(const VoxelGrid& grid) {
    Voxel chosen = {grid.size()[0] / 2, grid.size()[1] / 2, grid.size()[2] / 2};
    if (grid.is_full_box()) return chosen;
    std::array<std::vector<std::int64_t>, 3> tissue;
    for (int axis = 0; axis < 3; ++axis) tissue[axis].resize(grid.size()[axis]);
    for (int segment = 0; segment < grid.numbering().segments(); ++segment) {
        const Voxel start = grid.voxel_of(segment * grid.numbering().segment_width);
        const unsigned members = grid.members(segment);
        for (int axis = 1; axis < 3; ++axis) tissue[axis][start[axis]] += std::popcount(members);
        for (unsigned rest = members; rest != 0; rest &= rest - 1)
            ++tissue[0][start[0] + std::countr_zero(rest)];
    }
    for (int axis = 0; axis < 3; ++axis) {
        const auto fullest = std::ranges::max_element(tissue[axis]);
        if (4 * tissue[axis][chosen[axis]] < *fullest)
            chosen[axis] = static_cast<int>(fullest - tissue[axis].begin());
    }
    return chosen;
}

MapPanel slice(const VoxelGrid& grid, std::span<const float> values, int across, int up, Voxel voxel) {
    const auto range_mm = [&](int axis) {
        return std::array{grid.origin_mm()[axis],
                          grid.origin_mm()[axis] + grid.size()[axis] * grid.spacing_mm()};
    };
    const int normal = 3 - across - up;
    MapPanel panel{.title = grid.dimension() < 3 ? ""
                                                 : fmt::format("{} = {:.4g} mm", slice_axis_names[normal],
                                                               grid.centre_mm(voxel)[normal]),
                   .x_label = fmt::format("{} (mm)", slice_axis_names[across]),
                   .y_label = grid.dimension() < 2 ? "" : fmt::format("{} (mm)", slice_axis_names[up]),
                   .x_range = range_mm(across),
                   .y_range = range_mm(up),
                   .columns = grid.size()[across],
                   .rows = grid.size()[up]};
    panel.axes[0][across] = panel.axes[1][up] = 1;
    const std::size_t voxels = static_cast<std::size_t>(panel.columns) * panel.rows;
    const bool has_holes = !grid.is_full_box();
    panel.values.reserve(voxels);
    panel.inside.reserve(has_holes ? voxels : 0);
    for (voxel[up] = 0; voxel[up] < panel.rows; ++voxel[up]) {
        for (voxel[across] = 0; voxel[across] < panel.columns; ++voxel[across]) {
            const Slot slot = grid.slot_of(voxel);
            panel.values.push_back(slot < 0 ? missing : values[slot]);
            if (has_holes) panel.inside.push_back(slot < 0 ? 0 : 1);
        }
    }
    return panel;
}

}  // namespace

void write_voxel_fields(const std::filesystem::path& path, const VoxelGrid& grid,
                        std::span<const SlotField> fields, int threads) {
    std::vector<VoxelField> readers;
    for (const SlotField& field : fields) {
        readers.push_back({field.name, [&](std::int64_t first, std::span<float> values) {
                               for_each_voxel(grid, first, values.size(), [&](std::size_t at, Slot slot) {
                                   values[at] = slot < 0 ? missing : field.values[slot];
                               });
                           }});
    }
    const VoxelMask mask = [&](std::int64_t first, std::span<std::uint8_t> inside) {
        for_each_voxel(grid, first, inside.size(),
                       [&](std::size_t at, Slot slot) { inside[at] = slot < 0 ? 0 : 1; });
    };
    const ImageGrid image{{grid.size()[0], grid.size()[1], grid.size()[2]},
                          grid.origin_mm(),
                          grid.spacing_mm(),
                          grid.dimension()};
    const auto write = is_vtkhdf(path) ? write_vtkhdf_image : write_vtk_image;
    write(path, image, readers, grid.is_full_box() ? VoxelMask() : mask, threads);
}

std::vector<MapPanel> slice_panels(const VoxelGrid& grid, std::span<const float> values) {
    const bool is_volume = grid.dimension() == 3;
    const Voxel voxel = is_volume ? choose_slices(grid) : Voxel{};
    std::vector<MapPanel> panels;
    panels.push_back(slice(grid, values, 0, 1, voxel));
    for (int across = 0; is_volume && across < 2; ++across)
        panels.push_back(slice(grid, values, across, 2, voxel));
    return panels;
}

}  // namespace tecido
