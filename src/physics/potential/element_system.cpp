#include "physics/potential/potential_system.hpp"

#include "discretize/mesh_discretisation.hpp"
#include "geometry/mesh/shape_functions.hpp"
#include "geometry/outer_facets.hpp"
#include "physics/potential/balance_system.hpp"

namespace tecido {

namespace {

std::vector<double> sources_at_nodes(const MeshNodes& nodes, std::span<const double> densities,
                                     int dimension) {
    const Mesh& mesh = nodes.tissue().mesh();
    const double to_si = std::pow(metres_per_mm, dimension);
    std::vector<double> sources(nodes.numbering().owned);
    for (std::size_t at = 0; at < nodes.elements().size(); ++at) {
        if (densities[at] == 0) continue;
        const std::span<const int> corners = mesh.corners_of(nodes.elements()[at]);
        const ElementSamples samples(mesh, nodes.elements()[at]);
        for (const ShapeSample& sample : samples.all()) {
            for (std::size_t corner = 0; corner < corners.size(); ++corner)
                sources[nodes.slots_of_nodes()[corners[corner]]] +=
                    densities[at] * to_si * sample.weight * sample.values[corner];
        }
    }
    return sources;
}

/// The mean over the elements there, weighted by the node's shape function.
Vector gradient_at_node(const MeshNodes& nodes, const Surroundings& around) {
    const Mesh& mesh = nodes.tissue().mesh();
    Vector sum = {};
    double volume = 0;
    for (const int position : nodes.elements_at(around.slot)) {
        const std::span<const int> corners = mesh.corners_of(nodes.elements()[position]);
        const ElementSamples samples(mesh, nodes.elements()[position]);
        for (const ShapeSample& sample : samples.all()) {
            Vector gradient = {};
            double weight = 0;
            for (std::size_t corner = 0; corner < corners.size(); ++corner) {
                const Slot slot = nodes.slots_of_nodes()[corners[corner]];
                add_times(gradient, around.potentials_V[slot], sample.gradients[corner]);
                if (slot == around.slot) weight += sample.weight * sample.values[corner];
            }
            add_times(sum, weight, gradient);
            volume += weight;
        }
    }
    return times(1 / (volume * metres_per_mm), sum);
}

}  // namespace

std::unique_ptr<PotentialSystem> make_element_system(Device& device, const MeshNodes& nodes,
                                                     const PotentialProblem& problem,
                                                     std::vector<Slot> probes) {
    const int dimension = dimension_of(nodes.tissue().mesh().shapes[nodes.elements()[0]]);
    const Media media(SiteList(static_cast<int>(nodes.elements().size()),
                               [&](int at) { return nodes.tissue().element_site(nodes.elements()[at]); }),
                      problem);
    MeshFacets outer = outer_facets(nodes);
    Balance balance{.dimension = dimension,
                    .sources_A = sources_at_nodes(nodes, media.sources, dimension),
                    .conditions = assign_boundaries(problem.boundaries, outer.facets, choose_boundaries(claims_of(problem.boundaries), outer), dimension),
                    .gradient_V_per_m = std::bind_front(gradient_at_node, std::cref(nodes))};
    balance.facets = std::move(outer.facets);
    // Only a network has materials at its nodes.
    const MaterialMap of_nodes{{nodes, {}}};
    return make_balance_system(device, nodes, *discretise_mesh(nodes, of_nodes, media.map),
                               std::move(balance), problem, std::move(probes));
}

}  // namespace tecido
