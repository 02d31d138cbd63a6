#include <utility>

#include "geometry/nearest_points.hpp"
#include "geometry/places/mesh_march.hpp"

namespace tecido {

namespace {

/// Whether two sets differ in no more than a quarter of the second.
bool are_alike(const std::vector<bool>& one, const std::vector<bool>& other) {
    std::int64_t differences = 0;
    for (std::size_t at = 0; at < one.size(); ++at) differences += one[at] != other[at] ? 1 : 0;
    return 4 * differences <= std::ranges::count(other, true);
}

class MeshPlaces final : public PlaceFinder {
public:
    explicit MeshPlaces(SharedMesh tissue) : tissue_(std::move(tissue)), mesh_(tissue_->mesh()) {
        for (int node = 0; node < mesh_.nodes(); ++node) {
            if (!tissue_->is_network() && tissue_->dimension_at(node) == 0) continue;
            live_.push_back(node);
            live_mm_.push_back(mesh_.points[node]);
        }
        const auto [low, high] = bounds_of(live_mm_);
        diagonal_mm_ = length_of(difference(high, low));
        // Text files keep about six digits.
        rounding_mm_ = 1e-3 * tissue_->spacing_mm() + 1e-5 * std::max(length_of(low), length_of(high));
    }

    FoundPlace on(const SharedShape& shape) override {
        FoundPlace place{shape};
        place.nodes =
            shape->dimension() == 0
                ? std::vector<bool>(mesh_.nodes())
                : nodes_where(Field::from_source(
                      [&](const Site& site) { return shape->is_within(site.position_mm, rounding_mm_); },
                      {}));
        const SharedShape spanned = shape->dimension() % 3 == 0 ? nullptr : span_of(place.nodes, {});
        for (const Simplex& piece : shape->pieces()) {
            const auto corner = [&](int at) { return shape->points_mm()[piece.corners[at % piece.size]]; };
            if (piece.size == 1 && !take_nearest(corner(0), place)) ++place.missed_points;
            if (piece.size == 2 || piece.size == 3)
                cover({corner(0), corner(1), corner(2)}, spanned.get(), place);
        }
        place.elements = elements_touching(place.nodes);
        for (int element = 0; element < mesh_.elements(); ++element) {
            if (place.elements[element] && dimension_of(mesh_.shapes[element]) <= shape->dimension())
                place.elements[element] = is_filled(element, *shape);
        }
        return place;
    }

    FoundPlace where(const Field& condition) override {
        FoundPlace place{.nodes = nodes_where(condition), .is_hollow = true};
        place.elements = tissue_->is_network() ? elements_within(place.nodes) : elements_where(condition);
        // A set of nodes selects all elements that touch it, but a surface must not grow by them.
        if (const std::vector<bool> within = elements_within(place.nodes);
            std::ranges::count(within, true) == 0 &&
            are_alike(place.elements, elements_touching(place.nodes)))
            place.elements = within;
        place.shape = span_of(place.nodes, place.elements);
        for (int element = 0; element < mesh_.elements(); ++element) {
            if (!place.elements[element]) continue;
            for (const int node : mesh_.corners_of(element)) place.nodes[node] = true;
        }
        return place;
    }

    Source straight(const SharedPlace& place) override {
        return [place, outside = straight_distance(place->shape)](const Site& site) {
            return site.element >= 0 && place->has(site) ? 0 : outside(site);
        };
    }

    Source geodesic(const SharedPlace& place, const Field& through) override {
        return march_through_mesh(
            tissue_, place,
            tissue_->is_network() ? elements_within(nodes_where(through)) : elements_where(through));
    }

private:
    [[nodiscard]] bool is_conducting(int element) const { return conducts(tissue_->roles()[element]); }

    [[nodiscard]] std::vector<bool> nodes_where(const Field& condition) const {
        std::vector<bool> nodes(mesh_.nodes());
        const SiteList sites(static_cast<int>(live_.size()),
                             [&](int at) { return tissue_->node_site(live_[at]); });
        for (const int at : sites.select(condition)) nodes[live_[at]] = true;
        return nodes;
    }

    [[nodiscard]] std::vector<bool> elements_where(const Field& condition) const {
        std::vector<int> live;
        for (int element = 0; element < mesh_.elements(); ++element) {
            if (is_conducting(element)) live.push_back(element);
        }
        std::vector<bool> elements(mesh_.elements());
        const SiteList sites(static_cast<int>(live.size()), [&](int at) {
            return condition.is_uniform() ? Site{} : tissue_->element_site(live[at]);
        });
        for (const int at : sites.select(condition)) elements[live[at]] = true;
        return elements;
    }

    [[nodiscard]] std::vector<bool> elements_touching(const std::vector<bool>& nodes) const {
        std::vector<bool> elements(mesh_.elements());
        for (const int node : live_) {
            if (!nodes[node]) continue;
            for (const int element : tissue_->elements_at(node)) elements[element] = is_conducting(element);
        }
        return elements;
    }

    [[nodiscard]] std::vector<bool> elements_within(const std::vector<bool>& nodes) const {
        std::vector<bool> elements = elements_touching(nodes);
        for (int element = 0; element < mesh_.elements(); ++element) {
            elements[element] =
                elements[element] &&
                std::ranges::all_of(mesh_.corners_of(element), [&](int node) { return nodes[node]; });
        }
        return elements;
    }

    /// Whether an element lies in a shape of its own dimension, and not just beside it.
    [[nodiscard]] bool is_filled(int element, const PlaceShape& shape) const {
        double furthest_mm = 0;
        double nearest_mm = HUGE_VAL;
        for (const int node : mesh_.corners_of(element)) {
            const double gap_mm = shape.nearest(mesh_.points[node]).distance_mm;
            furthest_mm = std::max(furthest_mm, gap_mm);
            nearest_mm = std::min(nearest_mm, gap_mm);
        }
        // A surface may run a little above the mesh's own.
        const double leeway_mm = shape.dimension() == 3 ? 0 : nearest_mm + 0.1 * (furthest_mm - nearest_mm);
        return shape.is_within(mesh_.centre_of(element), rounding_mm_ + leeway_mm);
    }

    /// Some whole elements, and the corners, edges and faces that some nodes span of the others. Null if
    /// there are none.
    [[nodiscard]] SharedShape span_of(const std::vector<bool>& nodes, const std::vector<bool>& whole) const {
        const std::vector<bool> touching = elements_touching(nodes);
        std::vector<Simplex> pieces;
        for (int element = 0; element < mesh_.elements(); ++element) {
            const bool is_whole = !whole.empty() && whole[element];
            if (!is_whole && !touching[element]) continue;
            const std::size_t first = pieces.size();
            add_simplices(mesh_, element, pieces);
            for (Simplex& piece : std::span(pieces).subspan(first)) {
                const std::array<int, 4> all = std::exchange(piece.corners, {});
                for (const int node : std::span(all).first(std::exchange(piece.size, 0))) {
                    if (!is_whole && !nodes[node]) continue;
                    int at = piece.size++;
                    for (; at > 0 && piece.corners[at - 1] > node; --at)
                        piece.corners[at] = piece.corners[at - 1];
                    piece.corners[at] = node;
                }
            }
        }
        for (const int node : live_) {
            if (nodes[node] && tissue_->elements_at(node).empty()) pieces.push_back({{node}});
        }
        const auto identity = [](const Simplex& piece) { return std::pair(piece.size, piece.corners); };
        std::erase_if(pieces, [](const Simplex& piece) { return piece.size == 0; });
        std::ranges::sort(pieces, {}, identity);
        pieces.erase(std::ranges::unique(pieces, {}, identity).begin(), pieces.end());
        return pieces.empty() ? nullptr : std::make_shared<PlaceShape>(mesh_.points, std::move(pieces));
    }

    struct NearNode {
        int node;
        double distance_mm;
        double size_mm = 0;  ///< of its largest element
    };

    NearNode nearest_node(const Point& point_mm) {
        if (!tree_) tree_.emplace(live_mm_);
        tree_->find(point_mm, 1, near_);
        NearNode found{live_[near_.points[0]], std::sqrt(near_.squares[0]), rounding_mm_};
        for (const int element : tissue_->elements_at(found.node)) {
            for (const int node : mesh_.corners_of(element))
                found.size_mm = std::max(found.size_mm,
                                         length_of(difference(mesh_.points[node], mesh_.points[found.node])));
        }
        return found;
    }

    /// Says whether the point is near enough, as a probe must be.
    bool take_nearest(const Point& point_mm, FoundPlace& place) {
        const NearNode found = nearest_node(point_mm);
        if (found.distance_mm > std::max({found.size_mm, 2 * tissue_->spacing_mm(), 0.02 * diagonal_mm_}))
            return false;
        place.nodes[found.node] = true;
        return true;
    }

    /// Takes the nodes nearest to those parts of a triangle that pass between the nodes, as when it was not
    /// cut from this mesh.
    void cover(std::array<Point, 3> corners, const PlaceShape* spanned, FoundPlace& place) {
        const auto side_mm = [&](int at) {
            return length_of(difference(corners[at], corners[(at + 1) % 3]));
        };
        std::ranges::rotate(corners, corners.begin() + std::ranges::max({0, 1, 2}, {}, side_mm));
        Point centre_mm = {};
        for (const Point& corner : corners) add_times(centre_mm, 1.0 / 3, corner);
        const auto is_spanned = [&](const Point& point_mm) {
            return spanned != nullptr && spanned->is_within(point_mm, 0.05 * tissue_->spacing_mm());
        };
        if (is_spanned(centre_mm) && std::ranges::all_of(corners, is_spanned)) return;
        const NearNode found = nearest_node(centre_mm);
        if (found.distance_mm > side_mm(0) + found.size_mm) return;
        if (side_mm(0) < 0.3 * std::min(found.size_mm, tissue_->spacing_mm())) {
            if (found.distance_mm < 0.6 * found.size_mm && !is_spanned(centre_mm))
                place.nodes[found.node] = true;
            return;
        }
        Point middle_mm = times(0.5, corners[0]);
        add_times(middle_mm, 0.5, corners[1]);
        // A segment has one end twice.
        const auto apex = [&](int end) { return corners[2] == corners[1 - end] ? middle_mm : corners[2]; };
        cover({corners[0], middle_mm, apex(0)}, spanned, place);
        cover({middle_mm, corners[1], apex(1)}, spanned, place);
    }

    SharedMesh tissue_;
    const Mesh& mesh_;
    std::vector<int> live_;  ///< the nodes that have tissue
    std::vector<Point> live_mm_;
    double diagonal_mm_ = 0;
    double rounding_mm_ = 0;
    std::optional<PointTree> tree_;
    NearPoints near_;
};

}  // namespace

std::unique_ptr<PlaceFinder> find_places_in(const SharedMesh& mesh) {
    return std::make_unique<MeshPlaces>(mesh);
}

}  // namespace tecido
