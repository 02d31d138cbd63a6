#include <bit>

#include "discretize/material_sample.hpp"
#include "physics/eikonal/medium.hpp"

namespace tecido {

namespace {

using kernel::cube_centre;
using kernel::cube_nodes;

constexpr std::array cube_strides = {1, 3, 9};

Voxel cube_step(int index) { return {index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1}; }

/// Each runs from a face of the cube to an edge and then to a corner.
kernel::CubeTriangles list_cube_triangles() {
    kernel::CubeTriangles triangles = {};
    std::array axes = {0, 1, 2};
    for (int triangle = 0; triangle < 48; ++triangle) {
        int index = cube_centre;
        for (int corner = 0; corner < 3; ++corner) {
            index += ((triangle >> axes.at(corner) & 1) != 0 ? 1 : -1) * cube_strides.at(axes.at(corner));
            triangles.corners[triangle][corner] = static_cast<unsigned char>(index);
            triangles.around[index] |= 1ULL << triangle;
        }
        if (triangle % 8 == 7) std::ranges::next_permutation(axes);
    }
    return triangles;
}

/// A byte for each voxel of the box and of a margin around it: 0 where nothing conducts, and 4 more for each
/// doubling of the square of the velocity.
class SpeedLevels {
public:
    SpeedLevels(const VoxelGrid& grid, const Metrics& metrics)
        : strides_{1, grid.size()[0] + 2, (grid.size()[0] + std::int64_t{2}) * (grid.size()[1] + 2)},
          levels_(strides_[2] * (grid.size()[2] + 2)) {
        grid.for_each_batch([&](const SiteBatch& batch) {
            for (const Slot slot : batch.slots) {
                const kernel::Metric& metric = metrics[metrics.size() > 1 ? slot : 0];
                if (metric.xx == 0) continue;
                const float level = 160 - 4 * std::log2(metric.xx + metric.yy + metric.zz);
                levels_[index_of(grid.voxel_of(slot))] =
                    static_cast<std::uint8_t>(std::clamp(level, 5.0F, 255.0F));
            }
        });
    }

    [[nodiscard]] std::array<int, cube_nodes> around(const Voxel& voxel) const {
        std::array<int, cube_nodes> levels;
        const std::uint8_t* centre = &levels_[index_of(voxel)];
        for (int row = 0; row < kernel::cube_rows; ++row)
            std::copy_n(centre + (row % 3 - 1) * strides_[1] + (row / 3 - 1) * strides_[2] - 1, 3,
                        levels.begin() + std::ptrdiff_t{3} * row);
        return levels;
    }

private:
    [[nodiscard]] std::int64_t index_of(const Voxel& voxel) const {
        return voxel[0] + 1 + (voxel[1] + 1) * strides_[1] + (voxel[2] + 1) * strides_[2];
    }

    std::array<std::int64_t, 3> strides_;
    std::vector<std::uint8_t> levels_;
};

/// The lowest level between a voxel and a neighbour, on the best path through the faces of voxels.
int level_between(const std::array<int, cube_nodes>& levels, int index) {
    const Voxel step = cube_step(index);
    int best = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const int before = index - step.at(axis) * cube_strides.at(axis);
        if (before == cube_centre) return 255;
        if (before != index && levels.at(before) > best)
            best = std::max(best, std::min(levels.at(before), level_between(levels, before)));
    }
    return best;
}

class VoxelMedium final : public WaveMedium {
public:
    explicit VoxelMedium(const VoxelGrid& grid) : grid_(grid) {}

    [[nodiscard]] Metrics measure(const Domain::Mapper& map_of, const VelocityLaw& law) const override {
        const MaterialMap map = map_of(grid_);
        const auto within = std::span(unit_axes).first(grid_.dimension());
        const Slot first = map.zones.all()[0].first_slot;
        if (map.materials.size() == 1 && map.materials[0].is_uniform() &&
            std::ranges::adjacent_find(law.speeds, std::not_equal_to()) == law.speeds.end())
            return {
                metric_of(law.squares(evaluate_material(map.materials[0], std::array{grid_.site(first)})[0],
                                      {&first, 1}),
                          within)};
        Metrics metrics(grid_.numbering().owned);
        map.zones.for_each_part(grid_, [&](int zone, const SiteBatch& part) {
            const std::vector<Coefficients> own = evaluate_material(map.materials[zone], part.sites);
            for (std::size_t at = 0; at < own.size(); ++at)
                metrics[part.slots[at]] = metric_of(law.squares(own[at], {&part.slots[at], 1}), within);
        });
        return metrics;
    }

    void connect(const Metrics& metrics) override {
        is_uniform_ = metrics.size() == 1;
        const SpeedLevels levels(grid_, metrics);
        open_.assign(grid_.numbering().owned, 0);
        grid_.for_each_batch([&](const SiteBatch& batch) {
            for (const Slot slot : batch.slots) {
                const Voxel voxel = grid_.voxel_of(slot);
                open_[slot] = find_open(voxel, levels.around(voxel));
            }
        });
    }

    [[nodiscard]] std::vector<Reach> reach(const Point& point_mm, Slot nearest,
                                           const Metrics& metrics) const override {
        std::vector<Reach> ways;
        if (metrics[is_uniform_ ? 0 : nearest].xx == 0) return ways;
        const Voxel centre = grid_.voxel_of(nearest);
        for (int index = 0; index < cube_nodes; ++index) {
            if (index != cube_centre && (open_[nearest] >> index & 1U) == 0) continue;
            const Slot slot = grid_.slot_of(beside(centre, index));
            ways.push_back(
                {slot, to_triple(difference(point_mm, grid_.position_mm(slot))), is_uniform_ ? 0 : slot});
        }
        return ways;
    }

    [[nodiscard]] DeviceMedium upload(Device& device) const override {
        const Numbering numbering = grid_.numbering();
        std::vector<kernel::Index> rows;
        rows.reserve(std::size_t{kernel::cube_rows} * numbering.segments());
        for (int segment = 0; segment < numbering.segments(); ++segment) {
            for (int row = 0; row < kernel::cube_rows; ++row) {
                const bool is_there =
                    (grid_.dimension() > 1 || row % 3 == 1) && (grid_.dimension() > 2 || row / 3 == 1);
                rows.push_back(is_there ? grid_.row_offset(segment, row % 3 - 1, row / 3 - 1) : 0);
            }
        }
        DeviceMedium medium;
        medium.data = {.open = medium.keep(device, open_),
                       .rows = medium.keep(device, rows),
                       .triangles = medium.keep(device, std::vector{list_cube_triangles()}),
                       .segment_shift = std::countr_zero(static_cast<unsigned>(numbering.segment_width)),
                       .metric_step = is_uniform_ ? 0 : 1,
                       .spacing = static_cast<float>(grid_.spacing_mm())};
        return medium;
    }

    [[nodiscard]] double device_bytes() const override { return 8.5 * grid_.numbering().owned; }

private:
    static Voxel beside(const Voxel& voxel, int index) {
        const Voxel step = cube_step(index);
        return {voxel[0] + step[0], voxel[1] + step[1], voxel[2] + step[2]};
    }

    /// A wave jumps no scar, and no tissue that is much slower than both ends of its step.
    [[nodiscard]] unsigned find_open(const Voxel& voxel, const std::array<int, cube_nodes>& levels) const {
        constexpr int leeway = 4;
        constexpr unsigned all = ((1U << cube_nodes) - 1) & ~(1U << cube_centre);
        const int own = levels[cube_centre];
        if (own == 0) return 0;
        if (std::ranges::min(levels) >= own - leeway) return all;
        unsigned open = 0;
        for (int index = 0; index < cube_nodes; ++index) {
            if (index == cube_centre || levels.at(index) == 0) continue;
            const int between = level_between(levels, index);
            const bool is_at_edge = std::ranges::count(cube_step(index), 0) == 1;
            if (between >= std::min(own, levels.at(index)) - leeway ||
                (between == 0 && is_at_edge && grid_.is_joined_at_edge(voxel, beside(voxel, index))))
                open |= 1U << index;
        }
        return open;
    }

    const VoxelGrid& grid_;
    std::vector<unsigned> open_;
    bool is_uniform_ = false;
};

}  // namespace

std::unique_ptr<WaveMedium> make_voxel_medium(const VoxelGrid& grid) {
    return std::make_unique<VoxelMedium>(grid);
}

}  // namespace tecido
