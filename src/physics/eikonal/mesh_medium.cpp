#include "base/host.hpp"
#include "discretize/material_sample.hpp"
#include "geometry/mesh/mesh_nodes.hpp"
#include "physics/eikonal/medium.hpp"

namespace tecido {

namespace {

/// Corners of an element, and then -1.
using SimplexCorners = std::array<int, 4>;

/// Neighbours need not cut a face alike, since only the nodes have times.
const std::vector<SimplexCorners>& simplices_of(Shape shape) {
    static const std::array<std::vector<SimplexCorners>, 7> by_shape = {{
        {{0, 1, -1, -1}},
        {{0, 1, 2, -1}},
        {{0, 1, 2, -1}, {0, 2, 3, -1}},
        {{0, 1, 2, 3}},
        {{0, 1, 2, 4}, {0, 2, 3, 4}},
        {{0, 1, 2, 3}, {1, 2, 3, 4}, {2, 3, 4, 5}},
        {{0, 1, 3, 4}, {1, 2, 3, 6}, {1, 4, 5, 6}, {3, 4, 6, 7}, {1, 3, 4, 6}},
    }};
    return by_shape.at(static_cast<std::size_t>(shape));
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

    /// Calls `visit(slot, facet)` for each corner of each simplex.
    template <class Visit>
    void for_each_facet(const Visit& visit) const {
        for (int position = 0; const int element : nodes_.elements()) {
            const std::span<const int> nodes = mesh_.corners_of(element);
            for (SimplexCorners slots : simplices_of(mesh_.shapes[element])) {
                for (int& corner : slots) corner = corner < 0 ? -1 : nodes_.slots_of_nodes()[nodes[corner]];
                for (int own = 0; own < 4 && slots.at(own) >= 0; ++own) {
                    kernel::Facet facet{.metric = position};
                    for (int other = 0; other < 3; ++other) {
                        const Slot slot = slots.at((own + 1 + other) % 4);
                        facet.corners[other] = slot == slots.at(own) ? -1 : slot;
                    }
                    visit(slots.at(own), facet);
                }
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
