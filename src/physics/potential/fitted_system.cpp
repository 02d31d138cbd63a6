#include "physics/potential/fitted_system.hpp"

#include <ranges>

#include "base/log.hpp"
#include "base/text.hpp"
#include "physics/potential/source_integrals.hpp"

namespace tecido {

namespace {

FittedMesh fit_problem(const CellLattice& lattice, const Field& is_inside, const PotentialProblem& problem) {
    FittedShape shape{lattice, is_inside, problem.regions};
    shape.regions.insert(shape.regions.end(), problem.jumps.begin(), problem.jumps.end());
    for (const Boundary& boundary : problem.boundaries) shape.boundaries.push_back(boundary.where);
    for (const PointSource& source : problem.point_sources) shape.peaks_mm.push_back(source.position_mm);
    FittedMesh mesh = fit_mesh(shape);
    if (mesh.elements.empty())
        throw InputError(is_inside.place(),
                         "no node is left. The domain is where the level set is negative and there is no "
                         "scar: check the sign, the origin and the units.");
    if (mesh.unresolved_mm)
        warn({.key = "geometry.spacing"},
             "near {} and perhaps elsewhere, the shape has more fine detail than tecido resolves by itself. "
             "Compare with a smaller spacing.",
             format_point(*mesh.unresolved_mm));
    return mesh;
}

}  // namespace

FittedSystem::FittedSystem(Device& device, const CellLattice& lattice, const Field& is_inside,
                           const PotentialProblem& problem, const VoxelGrid* voxels)
    : BalanceSystem(device, lattice.dimension, problem),
      voxels_(voxels),
      mesh_(fit_problem(lattice, is_inside, problem)) {
    const auto count = static_cast<int>(mesh_.points_mm.size());
    output_slots_ = voxels == nullptr ? count : voxels->numbering().owned;
    elements_at_ = IndexLists::collect(count, [&](const auto& put) {
        for (int at = 0; at < std::ssize(mesh_.elements); ++at) {
            for (const int node : mesh_.nodes_of(mesh_.elements[at])) put(node, at);
        }
    });
    for (const PotentialProbe& probe : problem.probes) {
        if (probes_.emplace_back(probe.position_mm, mesh_.locate(probe.position_mm)).second == nullptr)
            throw InputError(probe.place, "{} is far from all nodes. Move the probe inside.",
                             format_point(probe.position_mm));
    }
    find_facets(problem);

    const SiteList cells(static_cast<int>(mesh_.elements.size()),
                         [&](int at) { return Site{mesh_.centre_mm(mesh_.nodes_of(mesh_.elements[at]))}; });
    std::vector<Zones::Zone> zones(mesh_.regions_of_zone.size());
    std::vector<int> zone_of_cell(cells.numbering().owned);
    for (int at = 0; at < std::ssize(mesh_.elements); ++at)
        zones[zone_of_cell[at] = mesh_.elements[at].zone].first_slot = at;
    for (std::size_t zone = 0; zone < zones.size(); ++zone) {
        for (int region = 0; region < std::ssize(mesh_.regions_of_zone[zone]); ++region) {
            if (mesh_.regions_of_zone[zone][region]) zones[zone].regions.push_back(region);
        }
    }
    const Media media(cells, Zones::from_labels(std::move(zones), std::move(zone_of_cell)), problem);
    find_sources(media, problem);
    const CoefficientField coefficients(cells, media.map.zones, media.map.materials);
    assemble(SiteList(count, [&](int node) { return Site{mesh_.points_mm[node]}; }),
             std::bind_front(&FittedSystem::append_conductances, this, std::cref(coefficients)), problem);
}

std::string FittedSystem::describe() const {
    return fmt::format("method   linear elements that follow the surfaces, on {} nodes\n",
                       format_count(static_cast<double>(mesh_.points_mm.size())));
}

std::vector<double> FittedSystem::spacings_mm() const {
    std::vector<double> spacings(mesh_.points_mm.size());
    for_each_row({0, static_cast<int>(spacings.size())}, [&](int node) {
        for (const int at : elements_at_[node]) {
            for (const int other : mesh_.nodes_of(mesh_.elements[at]))
                spacings[node] = std::max(
                    spacings[node], length_of(difference(mesh_.points_mm[other], mesh_.points_mm[node])));
        }
        spacings[node] = std::min(spacing_mm(), spacings[node] / std::numbers::sqrt2);
    });
    return spacings;
}

/// A node has one facet for each part of the boundary around it.
void FittedSystem::find_facets(const PotentialProblem& problem) {
    std::vector<std::tuple<int, int, double>> shares;
    for (const FittedMesh::Side& side : mesh_.sides) {
        const std::span nodes = std::span(side.nodes).first(dimension_);
        const double area = mesh_.shape_of(nodes).size / dimension_;
        for (const int node : nodes) shares.emplace_back(node, side.part, area);
    }
    std::ranges::sort(shares);
    for (const auto& [node, part, area] : shares) {
        // A sample goes by its part.
        if (facets_.empty() || facets_.back().row != node || facets_.back().sample.element != part)
            facets_.push_back({node, {mesh_.points_mm[node]}, {mesh_.points_mm[node], -1, part}});
        facets_.back().area += area;
    }
    std::vector<BoundaryClaim> claims = claims_of(problem.boundaries);
    for (std::size_t index = 0; index < claims.size(); ++index) {
        const Field& where = problem.boundaries[index].where;
        claims[index].where = Field::from_source(
            [&, index](const Site& site) {
                return site.element < 0 ? where.at(site)
                                        : static_cast<double>(mesh_.boundaries_of_part[site.element][index]);
            },
            where.place());
    }
    conditions_ =
        assign_boundaries(problem.boundaries, facets_, choose_boundaries(claims, facets_), dimension_);
}

void FittedSystem::find_sources(const Media& media, const PotentialProblem& problem) {
    sources_A_.resize(Numbering::packed(std::ssize(mesh_.points_mm), 8).owned);
    const auto append = [&](int at, std::vector<SourceCell>& cells) {
        const Element& element = mesh_.elements[at];
        SourceCell& cell = cells.emplace_back(SourceCell{.rows = element.nodes, .zone = element.zone});
        std::ranges::transform(mesh_.nodes_of(element), cell.corners_mm.begin(),
                               [&](int node) { return mesh_.points_mm[node]; });
    };
    add_densities({dimension_, static_cast<int>(mesh_.elements.size()),
                   [&](int at) { return mesh_.elements[at].zone; }, append},
                  media.sources, sources_A_);
    const auto weights_at = [&](const Point& point_mm) {
        SparseRow row;
        const Element* element = mesh_.locate(point_mm);
        if (element == nullptr) return row;
        const std::array<double, 4> weights = mesh_.shape_of(mesh_.nodes_of(*element)).weights_at(point_mm);
        double sum = 0;
        for (int corner = 0; corner <= dimension_; ++corner)
            sum += row.emplace_back(
                          SparseMatrix::Entry{element->nodes.at(corner), std::max(weights.at(corner), 0.0)})
                       .value;
        for (SparseMatrix::Entry& entry : row) entry.value /= sum;
        return row;
    };
    add_point_sources(problem.point_sources, weights_at, spacing_mm() / 16, sources_A_);
}

void FittedSystem::append_conductances(const CoefficientField& coefficients, Slot node,
                                       SparseRow& entries) const {
    const double to_si = dimension_ == 3 ? metres_per_mm : 1;
    for (const int at : elements_at_[node]) {
        const std::span<const int> nodes = mesh_.nodes_of(mesh_.elements[at]);
        const SimplexShape shape = mesh_.shape_of(nodes);
        const Tensor& tensor = coefficients.at(at).conductivity_S_per_m;
        const Vector& own = shape.gradients.at(std::ranges::find(nodes, node) - nodes.begin());
        Vector flux = {};
        for (int axis = 0; axis < 3; ++axis)
            flux[axis] = tensor(axis, 0) * own[0] + tensor(axis, 1) * own[1] + tensor(axis, 2) * own[2];
        for (std::size_t corner = 0; corner < nodes.size(); ++corner) {
            const Vector& other = shape.gradients[corner];
            const double product = dot(flux, other);
            // Right angles couple nothing.
            if (nodes[corner] == node || product * product < 1e-22 * dot(flux, flux) * dot(other, other))
                continue;
            const auto known = std::ranges::find(entries, nodes[corner], &SparseMatrix::Entry::column);
            (known == entries.end() ? entries.emplace_back(SparseMatrix::Entry{nodes[corner], 0}) : *known)
                .value -= to_si * shape.size * product;
        }
    }
}

template <class Elements>
Vector FittedSystem::mean_gradient(const Elements& elements, int zone, const Solved& solved) const {
    Vector sum = {};
    double volume = 0;
    for (const Element& element : elements) {
        if (element.zone != zone) continue;
        const SimplexShape shape = mesh_.shape_of(mesh_.nodes_of(element));
        for (int corner = 0; corner <= dimension_; ++corner)
            add_times(sum, shape.size * solved.potentials_V[element.nodes[corner]], shape.gradients[corner]);
        volume += shape.size;
    }
    return times(1 / (volume * metres_per_mm), sum);
}

Vector FittedSystem::gradient_at(int node, int zone, const Solved& solved) const {
    return mean_gradient(
        elements_at_[node] | std::views::transform([&](int at) { return mesh_.elements[at]; }), zone, solved);
}

LocalValue FittedSystem::at_probe(int probe, const Solved& solved) const {
    const auto& [position_mm, element] = probes_[probe];
    if (voxels_ != nullptr) return at_node(voxels_->nearest(position_mm).value(), solved);
    const std::array<double, 4> weights = mesh_.shape_of(mesh_.nodes_of(*element)).weights_at(position_mm);
    LocalValue value;
    double sum = 0;
    for (int corner = 0; corner <= dimension_; ++corner) {
        const int node = element->nodes.at(corner);
        const double weight = std::max(weights.at(corner), 0.0);
        value.potential_V += weight * solved.potentials_V[node];
        add_times(value.gradient_V_per_m, weight, gradient_at(node, element->zone, solved));
        sum += weight;
    }
    return {value.potential_V / sum, times(1 / sum, value.gradient_V_per_m)};
}

LocalValue FittedSystem::at_node(Slot slot, const Solved& solved) const {
    if (voxels_ == nullptr)
        return {solved.potentials_V[slot],
                gradient_at(slot, mesh_.elements[elements_at_[slot][0]].zone, solved)};
    if (!voxels_->is_used(slot)) return {};
    const Point centre_mm = voxels_->position_mm(slot);
    const Element* element = mesh_.locate(centre_mm);
    if (element == nullptr) return {std::nan("")};
    const std::array<double, 4> weights = mesh_.shape_of(mesh_.nodes_of(*element)).weights_at(centre_mm);
    double potential_V = 0;
    double sum = 0;
    for (int corner = 0; corner <= dimension_; ++corner) {
        potential_V += std::max(weights.at(corner), 0.0) * solved.potentials_V[element->nodes.at(corner)];
        sum += std::max(weights.at(corner), 0.0);
    }
    return {potential_V / sum, mean_gradient(mesh_.elements_around(*element), element->zone, solved)};
}

}  // namespace tecido
