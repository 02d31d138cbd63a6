#include "geometry/places/marching.hpp"
#include "geometry/places/place_finder.hpp"

namespace tecido {

namespace {

/// Calls `visit(other, axis, step)` for the voxels that share a face with one, also outside the box.
template <class Visit>
void for_each_face(const VoxelGrid& grid, const Voxel& voxel, const Visit& visit) {
    for (int axis = 0; axis < grid.dimension(); ++axis) {
        for (const int step : {-1, 1}) {
            Voxel other = voxel;
            other[axis] += step;
            visit(other, axis, step);
        }
    }
}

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
        for (Slot slot = march_.next(); slot >= 0; slot = march_.next()) {
            for_each_face(*grid_, grid_->voxel_of(slot), [&](const Voxel& voxel, int, int) {
                const Slot other = open_slot(voxel);
                if (other < 0 || march_[other].is_fixed || march_[other].visits > 0) return;
                march_.inherit(other, grid_->centre_mm(voxel), slot);
                update(other, voxel);
            });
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
            const double distance_mm = march_.flattened_mm(slot, other, offset_mm);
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
    std::vector<Slot> slots_;  ///< by voxel of the box; -1 where it is not open
    Marching march_;
};

class VoxelPlaces final : public PlaceFinder {
public:
    explicit VoxelPlaces(const VoxelShape& voxels) : grid_(std::make_shared<VoxelGrid>(voxels, 8)) {}

    FoundPlace on(const SharedShape& shape) override {
        FoundPlace place{shape, no_voxels()};
        if (shape->dimension() == 0) {
            for (const Point& point_mm : shape->points_mm()) {
                const std::optional<Slot> slot = grid_->nearest(point_mm);
                if (slot) place.nodes[grid_->number_of(*slot)] = true;
                place.missed_points += slot ? 0 : 1;
            }
            return place;
        }
        const auto take_within = [&](double spacings) {
            const Source is_near = [&](const Site& site) {
                return shape->is_within(site.position_mm, spacings * grid_->spacing_mm());
            };
            return mark(Field::from_source(is_near, {}), place);
        };
        // A layer of one spacing has every voxel that shows a face to a surface.
        if (shape->dimension() < grid_->dimension() || !take_within(1e-6)) take_within(1 - 1e-3);
        return place;
    }

    FoundPlace where(const Field& condition) override {
        FoundPlace place{.nodes = no_voxels(), .is_hollow = true};
        if (!mark(condition, place)) return place;
        std::vector<Point> centres_mm;
        std::vector<Simplex> pieces;
        for (std::int64_t number = 0; number < std::ssize(place.nodes); ++number) {
            if (!place.nodes[number]) continue;
            bool is_border = pieces.empty();
            for_each_face(*grid_, grid_->voxel_at(number), [&](const Voxel& other, int, int) {
                is_border =
                    is_border || (grid_->number_at(other) >= 0 && !place.nodes[grid_->number_at(other)]);
            });
            if (!is_border) continue;
            pieces.push_back({{static_cast<int>(centres_mm.size())}});
            centres_mm.push_back(grid_->centre_mm(grid_->voxel_at(number)));
        }
        Vector half_side_mm = {};
        std::fill_n(half_side_mm.begin(), grid_->dimension(), grid_->spacing_mm() / 2);
        place.shape = std::make_shared<PlaceShape>(std::move(centres_mm), std::move(pieces), half_side_mm);
        return place;
    }

    Source straight(const SharedPlace& place) override {
        return [place, outside = straight_distance(place->shape)](const Site& site) {
            return place->has(site) ? 0 : outside(site);
        };
    }

    Source geodesic(const SharedPlace& place, const Field& through) override {
        return [march = std::make_shared<const VoxelMarch>(grid_, place, through)](const Site& site) {
            return march->at(site);
        };
    }

private:
    [[nodiscard]] std::vector<bool> no_voxels() const {
        return std::vector<bool>(static_cast<std::size_t>(grid_->shape().box_voxels()));
    }

    /// Says whether the condition holds anywhere.
    bool mark(const Field& condition, FoundPlace& place) const {
        const std::vector<Slot> slots = grid_->select(condition);
        for (const Slot slot : slots) place.nodes[grid_->number_of(slot)] = true;
        return !slots.empty();
    }

    std::shared_ptr<const VoxelGrid> grid_;
};

}  // namespace

std::unique_ptr<PlaceFinder> find_places_in(const VoxelShape& voxels) {
    return std::make_unique<VoxelPlaces>(voxels);
}

}  // namespace tecido
