#include "discretize/mesh_discretisation.hpp"
#include "geometry/mesh/shape_faces.hpp"
#include "geometry/mesh/shape_functions.hpp"
#include "geometry/simplex.hpp"
#include "physics/potential/balance_system.hpp"
#include "physics/potential/source_integrals.hpp"

namespace tecido {

namespace {

class ElementSystem final : public BalanceSystem {
public:
    ElementSystem(Device& device, const MeshNodes& nodes, const PotentialProblem& problem,
                  std::vector<Slot> probes)
        : BalanceSystem(device, dimension_of(nodes.tissue().mesh().shapes[nodes.elements()[0]]), problem),
          nodes_(nodes),
          mesh_(nodes.tissue().mesh()),
          probe_slots_(std::move(probes)) {
        const auto count = static_cast<int>(nodes.elements().size());
        const SiteList cells(count,
                             [&](int at) { return nodes.tissue().element_site(nodes.elements()[at]); });
        const Media media(cells, {cells, problem.regions}, problem);
        output_slots_ = nodes.numbering().owned;
        MeshFacets outer = outer_facets(nodes);
        conditions_ = assign_boundaries(problem.boundaries, outer.facets,
                                        choose_boundaries(claims_of(problem.boundaries), outer), dimension_);
        facets_ = std::move(outer.facets);
        sources_A_.resize(output_slots_);
        const auto zone_of = [&](int at) { return media.map.zones.zone_of(at); };
        add_densities(
            {dimension_, count, zone_of,
             [&](int at, std::vector<SourceCell>& found) { append_simplices(at, zone_of(at), found); }},
            media.sources, sources_A_);
        add_point_sources(problem.point_sources, std::bind_front(&ElementSystem::weights_at, this),
                          spacing_mm() / 4, sources_A_);
        // Only a network has materials at its nodes.
        const MaterialMap of_nodes{{nodes, {}}};
        assemble(nodes, conductances_of(*discretise_mesh(nodes, of_nodes, media.map), dimension_), problem);
    }

    [[nodiscard]] std::int64_t nodes() const override { return nodes_.nodes(); }
    [[nodiscard]] double spacing_mm() const override { return nodes_.spacing_mm(); }

private:
    /// Those between an element's first corner and the faces or edges that lack it.
    void append_simplices(int position, int zone, std::vector<SourceCell>& cells) const {
        const int element = nodes_.elements()[position];
        const std::span<const int> corners = mesh_.corners_of(element);
        const auto append = [&](std::array<int, 4> chosen) {
            SourceCell& cell =
                cells.emplace_back(SourceCell{.site = nodes_.tissue().element_site(element), .zone = zone});
            for (int at = 0; at <= dimension_; ++at) {
                cell.corners_mm.at(at) = mesh_.points[corners[chosen.at(at)]];
                cell.rows.at(at) = nodes_.slots_of_nodes()[corners[chosen.at(at)]];
            }
        };
        for (int last = dimension_; dimension_ < 3 && last < std::ssize(corners); ++last)
            append({0, std::max(1, last - 1), last});
        for (const std::vector<int>& ring : face_rings(mesh_.shapes[element])) {
            for (std::size_t last = 2; last < ring.size() && std::ranges::count(ring, 0) == 0; ++last)
                append({0, ring[0], ring[last - 1], ring[last]});
        }
    }

    /// Among the elements around the nearest node and its neighbours.
    [[nodiscard]] SparseRow weights_at(const Point& point_mm) const {
        const std::optional<Slot> nearest = nodes_.nearest(point_mm);
        std::vector<SourceCell> cells;
        if (!nearest) return {};
        for (const int own : nodes_.elements_at(*nearest)) {
            for (const int node : mesh_.corners_of(nodes_.elements()[own])) {
                for (const int other : nodes_.elements_at(nodes_.slots_of_nodes()[node]))
                    append_simplices(other, 0, cells);
            }
        }
        SparseRow best;
        double best_lowest = -0.5;
        for (const SourceCell& cell : cells) {
            const SimplexShape shape(std::span(cell.corners_mm).first(dimension_ + 1));
            const std::array<double, 4> weights = shape.weights_at(point_mm);
            const double lowest = std::ranges::min(std::span(weights).first(dimension_ + 1));
            if (!(shape.size > 0 && lowest > best_lowest)) continue;
            best_lowest = lowest;
            best.clear();
            for (int at = 0; at <= dimension_; ++at) best.push_back({cell.rows.at(at), weights.at(at)});
        }
        return best;
    }

    [[nodiscard]] LocalValue at_probe(int probe, const Solved& solved) const override {
        return at_node(probe_slots_[probe], solved);
    }

    /// The gradient is the mean over the elements there, weighted by the node's shape function.
    [[nodiscard]] LocalValue at_node(Slot own, const Solved& solved) const override {
        if (!nodes_.is_used(own)) return {};
        Vector sum = {};
        double volume = 0;
        for (const int position : nodes_.elements_at(own)) {
            const std::span<const int> corners = mesh_.corners_of(nodes_.elements()[position]);
            const ElementSamples samples(mesh_, nodes_.elements()[position]);
            for (const ShapeSample& sample : samples.all()) {
                Vector gradient = {};
                double weight = 0;
                for (std::size_t corner = 0; corner < corners.size(); ++corner) {
                    const Slot slot = nodes_.slots_of_nodes()[corners[corner]];
                    add_times(gradient, solved.potentials_V[slot], sample.gradients[corner]);
                    if (slot == own) weight += sample.weight * sample.values[corner];
                }
                add_times(sum, weight, gradient);
                volume += weight;
            }
        }
        return {solved.potentials_V[own], times(1 / (volume * metres_per_mm), sum)};
    }

    const MeshNodes& nodes_;
    const Mesh& mesh_;
    std::vector<Slot> probe_slots_;
};

}  // namespace

std::unique_ptr<PotentialSystem> make_element_system(Device& device, const MeshNodes& nodes,
                                                     const PotentialProblem& problem,
                                                     std::vector<Slot> probes) {
    return std::make_unique<ElementSystem>(device, nodes, problem, std::move(probes));
}

}  // namespace tecido
