#include "geometry/places/voxel_march.hpp"

#include <bit>

#include "geometry/places/marching.hpp"

namespace tecido {

namespace {

// The ways from a voxel to those of the 3 x 3 x 3 around it.
constexpr int ways = 27;
constexpr int no_way = 13;

constexpr Voxel stepped(const Voxel& voxel, int way) {
    return {voxel[0] + way % 3 - 1, voxel[1] + way / 3 % 3 - 1, voxel[2] + way / 9 - 1};
}

/// For each way, a bit for the others that add steps to it or leave some out. The way to a face, one to an
/// edge of that and one to a corner of that span a tetrahedron.
constexpr std::array<unsigned, ways> ways_beside = [] {
    std::array<unsigned, ways> beside = {};
    for (int whole = 0; whole < ways; ++whole) {
        for (int part = 0; part < ways; ++part) {
            bool is_part = part != whole && part != no_way;
            for (int axis = 0; axis < 3; ++axis)
                is_part = is_part && (stepped({}, part)[axis] == 0 ||
                                      stepped({}, part)[axis] == stepped({}, whole)[axis]);
            beside[whole] |= is_part ? 1U << part : 0;
            beside[part] |= is_part ? 1U << whole : 0;
        }
    }
    return beside;
}();

/// The distances through the voxels of a grid that are open.
class VoxelMarch {
public:
    VoxelMarch(std::shared_ptr<const VoxelGrid> grid, SharedPlace place, const Field& through)
        : grid_(std::move(grid)),
          place_(std::move(place)),
          slots_(place_->nodes.size(), -1),
          march_(place_->shape, grid_->numbering().owned, grid_->spacing_mm()) {
        for (const Slot slot : grid_->select(through)) slots_[grid_->number_of(slot)] = slot;
        for (std::int64_t number = 0; number < std::ssize(slots_); ++number) {
            if (place_->nodes[number]) seed_around(grid_->voxel_at(number));
        }
        if (!through.is_uniform() || !grid_->is_full_box()) find_walls();
        for (Slot slot = march_.next(); slot >= 0; slot = march_.next()) {
            for_each_face(*grid_, grid_->voxel_of(slot), [&](const Voxel& voxel, int, int) {
                const Slot other = open_slot(voxel);
                if (!awaits(other)) return;
                march_.inherit(other, grid_->centre_mm(voxel), slot);
                update(other, voxel);
            });
            if (!links_.empty() && links_[slot] != 0) pass_along_wall(slot);
        }
    }

    [[nodiscard]] double at(const Site& site) const {
        if (place_->is_hollow && place_->has(site)) return 0;
        if (site.node < 0 || slots_[site.node] < 0) return HUGE_VAL;
        return march_.distance_near(slots_[site.node], grid_->centre_mm(grid_->voxel_at(site.node)),
                                    site.position_mm);
    }

private:
    [[nodiscard]] Slot open_slot(const Voxel& voxel) const {
        const std::int64_t number = grid_->number_at(voxel);
        return number < 0 ? -1 : slots_[number];
    }

    [[nodiscard]] bool awaits(Slot slot) const {
        return slot >= 0 && !march_[slot].is_fixed && march_[slot].visits == 0;
    }

    void find_walls() {
        links_.resize(grid_->numbering().owned);
        grid_->for_each_batch([&](const SiteBatch& batch) {
            for (const Slot slot : batch.slots) links_[slot] = links_at(grid_->voxel_of(slot));
        });
    }

    [[nodiscard]] unsigned links_at(const Voxel& voxel) const {
        if (open_slot(voxel) < 0) return 0;
        unsigned open = 0;
        bool has_wall = false;
        for (int way = 0; way < ways; ++way) {
            const std::int64_t number = grid_->number_at(stepped(voxel, way));
            if (number < 0) continue;
            has_wall = has_wall || slots_[number] < 0;
            open |= slots_[number] < 0 ? 0 : 1U << way;
        }
        if (!has_wall) return 0;
        unsigned links = 1U << no_way;
        for (const int axes : {1, 2, 3}) {
            for (int way = 0; way < ways; ++way) {
                if ((open >> way & 1U) == 0 || 3 - std::ranges::count(stepped({}, way), 0) != axes) continue;
                const unsigned before = axes == 1 ? links : links & ways_beside[way];
                if (before != 0 || (axes == 2 && grid_->is_joined_at_edge(voxel, stepped(voxel, way))))
                    links |= 1U << way;
            }
        }
        return links;
    }

    /// Beside a wall the upwind voxel may be missing, so a front is also taken from across edges and corners.
    void pass_along_wall(Slot from) {
        const Voxel from_voxel = grid_->voxel_of(from);
        for (unsigned targets = links_[from]; targets != 0; targets &= targets - 1) {
            const Voxel voxel = stepped(from_voxel, std::countr_zero(targets));
            const Slot slot = open_slot(voxel);
            if (!awaits(slot)) continue;
            march_.offer_edge(slot, grid_->centre_mm(voxel), from, grid_->centre_mm(from_voxel));
            const auto corner = [&](int way, Slot other) {
                const auto [x, y, z] = stepped({}, way);
                return march_.corner(slot, other, times(grid_->spacing_mm(), {1.0 * x, 1.0 * y, 1.0 * z}));
            };
            const int back = ways - 1 - std::countr_zero(targets);
            const Marching::Corner first = corner(back, from);
            std::array<std::pair<int, Marching::Corner>, 8> known;
            int count = 0;
            for (unsigned others = links_[slot] & ways_beside[back]; others != 0; others &= others - 1) {
                const int way = std::countr_zero(others);
                const Slot other = open_slot(stepped(voxel, way));
                if (march_[other].visits == 0) continue;
                known[count] = {way, corner(way, other)};
                march_.offer_front(slot, first, known[count].second, nullptr);
                for (const auto& [earlier, third] : std::span(known).first(count)) {
                    if ((ways_beside[way] >> earlier & 1U) != 0)
                        march_.offer_front(slot, first, known[count].second, &third);
                }
                ++count;
            }
        }
    }

    void seed_around(const Voxel& voxel) {
        if (const Slot slot = open_slot(voxel); slot >= 0)
            place_->is_hollow ? march_.enclose(slot) : march_.seed(slot, grid_->centre_mm(voxel));
        for_each_face(*grid_, voxel, [&](const Voxel& other, int, int) {
            if (open_slot(other) >= 0 && !place_->nodes[grid_->number_at(other)])
                march_.seed(open_slot(other), grid_->centre_mm(other));
        });
    }

    /// Godunov's upwind differences.
    void update(Slot slot, const Voxel& voxel) {
        struct Upwind {
            double distance_mm = HUGE_VAL;
            int axis = 0;
            int step = 0;
        };
        const double spacing_mm = grid_->spacing_mm();
        std::array<Upwind, 3> upwind;
        for_each_face(*grid_, voxel, [&](const Voxel& beside, int axis, int step) {
            const Slot other = open_slot(beside);
            if (other < 0 || march_[other].visits == 0) return;
            Vector offset_mm = {};
            offset_mm[axis] = step * spacing_mm;
            const double distance_mm = march_.corner(slot, other, offset_mm).distance_mm;
            if (distance_mm < upwind[axis].distance_mm) upwind[axis] = {distance_mm, axis, step};
        });
        for (const int at : {0, 1, 0}) {
            if (upwind[at + 1].distance_mm < upwind[at].distance_mm) std::swap(upwind[at], upwind[at + 1]);
        }
        double distance_mm = HUGE_VAL;
        double sum = 0;
        double squares = 0;
        int used = 0;
        while (used < 3 && upwind[used].distance_mm < distance_mm) {
            const double rise = upwind[used++].distance_mm - upwind[0].distance_mm;
            sum += rise;
            squares += rise * rise;
            distance_mm = upwind[0].distance_mm +
                          (sum + std::sqrt(sum * sum - used * (squares - spacing_mm * spacing_mm))) / used;
        }
        Vector gradient = {};
        for (const Upwind& each : std::span(upwind).first(used))
            gradient[each.axis] = each.step * (each.distance_mm - distance_mm) / spacing_mm;
        march_.offer(slot, distance_mm, gradient);
    }

    std::shared_ptr<const VoxelGrid> grid_;
    SharedPlace place_;
    std::vector<Slot> slots_;      ///< by voxel of the box; -1 where it is not open
    std::vector<unsigned> links_;  ///< by slot beside a wall, a bit for each way that leads to an open voxel
    Marching march_;
};

}  // namespace

Source march_through_voxels(const std::shared_ptr<const VoxelGrid>& grid, const SharedPlace& place,
                            const Field& through) {
    return [march = std::make_shared<const VoxelMarch>(grid, place, through)](const Site& site) {
        return march->at(site);
    };
}

}  // namespace tecido
