#include "physics/cardiac/beats/conduction_velocity.hpp"

#include "base/host.hpp"
#include "base/quantile.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "discretize/material_sample.hpp"
#include "geometry/mesh/mesh_nodes.hpp"

namespace tecido {

namespace {

/// Of a fitted slowness. `sum` and `squares` are of the slownesses towards the neighbours.
Vector velocity_of(const Vector& slowness, const Vector& sum, double squares) {
    constexpr double least_explained = 0.75;
    constexpr double fastest_m_per_s = 100;
    const double square = dot(slowness, slowness);
    if (dot(slowness, sum) < least_explained * squares || square * fastest_m_per_s * fastest_m_per_s < 1)
        return {NAN, NAN, NAN};
    return times(1 / square, slowness);
}

/// The fit of VelocityFit, in which each axis of a grid stands alone.
Vector velocity_in_voxels(const VoxelGrid& grid, Slot slot, std::span<const double> activation_ms) {
    const Voxel centre = grid.voxel_of(slot);
    Vector sum = {};
    Vector slowness = {};
    double squares = 0;
    for (int axis = 0; axis < grid.dimension(); ++axis) {
        int count = 0;
        for (const int side : {-1, 1}) {
            Voxel voxel = centre;
            voxel[axis] += side;
            const Slot other = grid.slot_of(voxel);
            if (other < 0 || std::isnan(activation_ms[other])) continue;
            const double own = side * (activation_ms[other] - activation_ms[slot]) / grid.spacing_mm();
            sum[axis] += own;
            squares += own * own;
            ++count;
        }
        slowness[axis] = sum[axis] / std::max(1, count);
    }
    return velocity_of(slowness, sum, squares);
}

/// Nodes that a stimulus fires together seem to conduct many times faster than the others.
void drop_outliers(std::array<std::vector<float>, 4>& maps) {
    constexpr float most_medians = 12;
    const double median = quantile(maps[0], 0.5).value_or(NAN);
    for (std::size_t slot = 0; slot < maps[0].size(); ++slot) {
        if (!(maps[0][slot] > most_medians * median)) continue;
        for (std::vector<float>& map : maps) map[slot] = NAN;
    }
}

}  // namespace

VelocityFit::VelocityFit(const Anatomy& anatomy, const Geometry& geometry)
    : geometry_(geometry),
      dimension_(anatomy.surface                          ? 2
                 : anatomy.kind == Anatomy::Kind::network ? 3
                                                          : dimension_of(anatomy)) {}

std::vector<Slot> neighbours_of(const Geometry& geometry, Slot slot) {
    if (const auto* mesh = dynamic_cast<const MeshNodes*>(&geometry))
        return {mesh->neighbours()[slot].begin(), mesh->neighbours()[slot].end()};
    const auto& grid = dynamic_cast<const VoxelGrid&>(geometry);
    const Voxel centre = grid.voxel_of(slot);
    std::vector<Slot> slots;
    slots.reserve(6);
    for (int side = 0; side < 2 * grid.dimension(); ++side) {
        Voxel voxel = centre;
        voxel.at(side / 2) += side % 2 == 0 ? -1 : 1;
        if (const Slot other = grid.slot_of(voxel); other >= 0) slots.push_back(other);
    }
    return slots;
}

Vector VelocityFit::velocity_at(Slot slot, std::span<const Slot> neighbours,
                                std::span<const double> delays_ms) const {
    const Point centre_mm = geometry_.position_mm(slot);
    // Each neighbour gives the slowness in its direction, with the same weight.
    Tensor directions{};
    Vector sum = {};
    double squares = 0;
    for (std::size_t at = 0; at < neighbours.size(); ++at) {
        const Vector step_mm = difference(geometry_.position_mm(neighbours[at]), centre_mm);
        const double length_mm = length_of(step_mm);
        if (std::isnan(delays_ms[at]) || length_mm == 0) continue;
        for (int row = 0; row < 3; ++row) {
            for (int column = row; column < 3; ++column)
                directions(row, column) += step_mm.at(row) * step_mm.at(column) / (length_mm * length_mm);
        }
        add_times(sum, delays_ms[at] / (length_mm * length_mm), step_mm);
        squares += std::pow(delays_ms[at] / length_mm, 2);
    }
    Vector slowness = {};
    if (squares > 0) {
        const std::vector<PrincipalAxis> axes = principal_axes(directions, unit_axes);
        for (const auto& [direction, weight] :
             std::span(axes).last(std::min<std::size_t>(axes.size(), dimension_)))
            add_times(slowness, dot(direction, sum) / weight, direction);
    }
    return velocity_of(slowness, sum, squares);
}

std::array<std::vector<float>, 4> VelocityFit::map(std::span<const double> activation_ms) const {
    std::array<std::vector<float>, 4> maps;
    parallel_ranges(4, 1,
                    [&](std::int64_t map, std::int64_t) { maps.at(map).assign(activation_ms.size(), NAN); });
    const auto* grid = dynamic_cast<const VoxelGrid*>(&geometry_);
    parallel_ranges(std::ssize(activation_ms), 4096, [&](std::int64_t begin, std::int64_t end) {
        std::vector<double> delays_ms;
        const auto velocity_in_mesh = [&](Slot slot) {
            const std::vector<Slot> neighbours = neighbours_of(geometry_, slot);
            delays_ms.clear();
            for (const Slot other : neighbours)
                delays_ms.push_back(activation_ms[other] - activation_ms[slot]);
            return velocity_at(slot, neighbours, delays_ms);
        };
        for (auto slot = static_cast<Slot>(begin); slot < end; ++slot) {
            if (std::isnan(activation_ms[slot]) || !geometry_.is_used(slot)) continue;
            const Vector velocity =
                grid == nullptr ? velocity_in_mesh(slot) : velocity_in_voxels(*grid, slot, activation_ms);
            maps[0][slot] = static_cast<float>(length_of(velocity));
            for (int axis = 0; axis < 3; ++axis)
                maps.at(1 + axis)[slot] = static_cast<float>(velocity.at(axis));
        }
    });
    drop_outliers(maps);
    return maps;
}

}  // namespace tecido
