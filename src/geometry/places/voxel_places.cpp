#include "geometry/places/voxel_march.hpp"

namespace tecido {

namespace {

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
        return march_through_voxels(grid_, place, through);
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
