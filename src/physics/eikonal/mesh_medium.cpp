#include "base/host.hpp"
#include "discretize/material_sample.hpp"
#include "geometry/mesh/mesh_nodes.hpp"
#include "geometry/mesh/shape_faces.hpp"
#include "physics/eikonal/medium.hpp"

namespace tecido {

namespace {

/// One corner of an element, and a piece of the boundary that faces it: up to three corners, and then -1.
struct FacingPiece {
    int corner;
    std::array<int, 3> piece;
};

std::vector<FacingPiece> list_facing_pieces(Shape shape) {
    const int corners = corner_count(shape);
    std::vector<std::vector<int>> sides = face_rings(shape);
    for (int corner = 0; corner < corners && dimension_of(shape) < 3; ++corner)
        sides.push_back(corners == 2 ? std::vector{corner} : std::vector{corner, (corner + 1) % corners});
    std::vector<FacingPiece> pieces;
    for (int corner = 0; corner < corners; ++corner) {
        const auto sides_shared = [&](int other) {
            return std::ranges::count_if(sides, [&](const std::vector<int>& side) {
                return std::ranges::count(side, corner) + std::ranges::count(side, other) == 2;
            });
        };
        for (std::vector<int> side : sides) {
            if (std::ranges::count(side, corner) > 0) continue;
            // A quadrilateral is cut from its nearest corner, which gives the narrowest angles.
            std::ranges::rotate(side, std::ranges::max_element(side, {}, sides_shared));
            if (side.size() == 4) pieces.push_back({corner, {side[0], side[2], side[3]}});
            side.resize(3, -1);
            pieces.push_back({corner, {side[0], side[1], side[2]}});
        }
    }
    return pieces;
}

/// Orthogonal unit vectors that span a line or a surface.
std::vector<Vector> tangents_of(const Mesh& mesh, int element) {
    const std::span<const int> corners = mesh.corners_of(element);
    const auto side = [&](int from, int to) { return difference(mesh.points[to], mesh.points[from]); };
    // A joint may have no length.
    std::vector<Vector> tangents = {
        unit_across(side(corners[0], corners[corners.size() > 2 ? 2 : 1]), {}).value_or(unit_axes[0])};
    if (corners.size() > 2) {
        if (const std::optional<Vector> other = unit_across(side(corners[1], corners.back()), tangents[0]))
            tangents.push_back(*other);
    }
    return tangents;
}

class MeshMedium final : public WaveMedium {
public:
    explicit MeshMedium(const MeshNodes& nodes) : nodes_(nodes), mesh_(nodes.tissue().mesh()) {}

    [[nodiscard]] Metrics measure(const Domain::Mapper& map_of, const VelocityLaw& law) const override {
        const SiteList elements = nodes_.element_sites();
        const MaterialMap map = map_of(elements);
        Metrics metrics(nodes_.elements().size());
        map.zones.for_each_part(elements, [&](int zone, const SiteBatch& part) {
            std::array<SiteBatch, 4> by_dimension;
            for (std::size_t at = 0; at < part.slots.size(); ++at) {
                SiteBatch& own =
                    by_dimension.at(dimension_of(mesh_.shapes[nodes_.elements()[part.slots[at]]]));
                own.slots.push_back(part.slots[at]);
                own.sites.push_back(part.sites[at]);
            }
            for (int dimension = 1; dimension <= 3; ++dimension) {
                if (!by_dimension.at(dimension).slots.empty())
                    measure_some(map.materials[zone], dimension, by_dimension.at(dimension), law, metrics);
            }
        });
        return metrics;
    }

    void connect(const Metrics& /*metrics*/) override {
        first_facet_.assign(nodes_.numbering().owned + std::size_t{1}, 0);
        for_each_facet([&](Slot slot, const kernel::Facet&) { ++first_facet_[slot + 1]; });
        std::partial_sum(first_facet_.begin(), first_facet_.end(), first_facet_.begin());
        facets_.resize(first_facet_.back());
        std::vector<kernel::Offset> next = first_facet_;
        for_each_facet([&](Slot slot, const kernel::Facet& facet) { facets_[next[slot]++] = facet; });
    }

    [[nodiscard]] std::vector<Reach> reach(const Point& point_mm, Slot nearest,
                                           const Metrics& metrics) const override {
        std::vector<Reach> ways;
        const auto add = [&](Slot slot, int metric) {
            if (slot >= 0 && std::ranges::count(ways, slot, &Reach::slot) == 0)
                ways.push_back({slot, to_triple(difference(point_mm, nodes_.position_mm(slot))), metric});
        };
        for (kernel::Offset at = first_facet_[nearest]; at < first_facet_[nearest + 1]; ++at) {
            const kernel::Facet& facet = facets_[at];
            if (metrics[facet.metric].xx == 0) continue;
            add(nearest, facet.metric);
            for (const Slot corner : facet.corners) add(corner, facet.metric);
        }
        return ways;
    }

    [[nodiscard]] DeviceMedium upload(Device& device) const override {
        Point middle_mm = {};
        for (const Point& corner_mm : nodes_.bounds_mm()) add_times(middle_mm, 0.5, corner_mm);
        std::vector<kernel::MeshPoint> points(nodes_.nodes());
        for (Slot slot = 0; slot < nodes_.nodes(); ++slot)
            points[slot] = {to_triple(difference(nodes_.position_mm(slot), middle_mm))};
        const IndexLists& neighbours = nodes_.neighbours();
        DeviceMedium medium;
        medium.data = {
            .points = medium.keep(device, points),
            .first_facet = medium.keep(device, first_facet_),
            .facets = medium.keep(device, facets_),
            .first_neighbour = medium.keep(
                device, std::vector<kernel::Offset>(neighbours.first.begin(), neighbours.first.end())),
            .neighbours = medium.keep(device, neighbours.entries)};
        return medium;
    }

    [[nodiscard]] double device_bytes() const override {
        return static_cast<double>(sizeof(kernel::Facet) * facets_.size() + 32 * first_facet_.size() +
                                   sizeof(Slot) * nodes_.neighbours().entries.size());
    }

private:
    void measure_some(Material material, int dimension, const SiteBatch& elements, const VelocityLaw& law,
                      Metrics& metrics) const {
        // A line is its own fibre.
        if (dimension == 1) material.conductivity_S_per_m.resize(1);
        std::vector<std::vector<Vector>> tangents;
        std::vector<Vector> normals;
        for (std::size_t at = 0; at < elements.slots.size() && dimension < 3; ++at) {
            const std::vector<Vector>& own =
                tangents.emplace_back(tangents_of(mesh_, nodes_.elements()[elements.slots[at]]));
            normals.push_back(cross(own.front(), own.back()));
        }
        const std::vector<Coefficients> coefficients = evaluate_material(material, elements.sites, normals);
        std::vector<Slot> slots;
        for (std::size_t at = 0; at < coefficients.size(); ++at) {
            slots.clear();
            for (const int node : mesh_.corners_of(nodes_.elements()[elements.slots[at]]))
                slots.push_back(nodes_.slots_of_nodes()[node]);
            metrics[elements.slots[at]] =
                metric_of(law.squares(coefficients[at], slots),
                          dimension < 3 ? std::span<const Vector>(tangents[at]) : unit_axes);
        }
    }

    /// Calls `visit(slot, facet)` for each corner of each element, and each piece that faces it.
    template <class Visit>
    void for_each_facet(const Visit& visit) const {
        std::map<Shape, std::vector<FacingPiece>> by_shape;
        for (int position = 0; const int element : nodes_.elements()) {
            const std::span<const int> nodes = mesh_.corners_of(element);
            const auto slot_of = [&](int corner) {
                return corner < 0 ? -1 : nodes_.slots_of_nodes()[nodes[corner]];
            };
            std::vector<FacingPiece>& pieces = by_shape[mesh_.shapes[element]];
            if (pieces.empty()) pieces = list_facing_pieces(mesh_.shapes[element]);
            for (const auto& [corner, piece] : pieces) {
                kernel::Facet facet{.metric = position};
                for (int other = 0; other < 3; ++other) {
                    const Slot slot = slot_of(piece.at(other));
                    facet.corners[other] = slot == slot_of(corner) ? -1 : slot;
                }
                visit(slot_of(corner), facet);
            }
            ++position;
        }
    }

    const MeshNodes& nodes_;
    const Mesh& mesh_;
    std::vector<kernel::Offset> first_facet_;
    std::vector<kernel::Facet> facets_;
};

}  // namespace

std::unique_ptr<WaveMedium> make_mesh_medium(const MeshNodes& nodes) {
    return std::make_unique<MeshMedium>(nodes);
}

}  // namespace tecido
