#include "physics/potential/fitted_system.hpp"

#include <ranges>

#include "base/side_work.hpp"
#include "base/text.hpp"
#include "physics/potential/source_integrals.hpp"

namespace tecido {

FittedSystem::FittedSystem(Device& device, const MeshFitter& fitter, const PotentialProblem& problem,
                           const VoxelGrid* voxels)
    : BalanceSystem(device, fitter.shape().lattice.dimension, problem), voxels_(voxels), mesh_(fitter.fit()) {
    const FittedShape& domain = fitter.shape();
    if (mesh_.elements.empty())
        throw InputError(domain.is_inside.place(),
                         "no node is left. The domain is where the level set is negative and there is no "
                         "scar: check the sign, the origin and the units.");
    const auto count = static_cast<int>(mesh_.points_mm.size());
    output_slots_ = voxels != nullptr          ? voxels->numbering().owned
                    : domain.points != nullptr ? static_cast<int>(domain.points->points_mm.size())
                                               : count;
    for (const PotentialProbe& probe : problem.probes) {
        if (probes_.emplace_back(probe.position_mm, mesh_.locate(probe.position_mm)).second == nullptr)
            throw InputError(probe.place, "{} is far from all nodes. Move the probe inside.",
                             format_point(probe.position_mm));
    }
    side_by_side([&] { find_facets(problem); }, [&] { list_elements_at_nodes(); });

    const SiteList cells(static_cast<int>(mesh_.elements.size()), [&](int at) {
        return Site{mesh_.centre_mm(mesh_.nodes_of(mesh_.elements[at])), voxel_of(mesh_.elements[at])};
    });
    std::vector<Zones::Zone> zones(mesh_.regions_of_zone.size());
    std::vector<int> zone_of_cell(cells.numbering().owned);
    for (int at = 0; at < std::ssize(mesh_.elements); ++at)
        zones[zone_of_cell[at] = mesh_.elements[at].zone].first_slot = at;
    for (std::size_t zone = 0; zone < zones.size(); ++zone) {
        for (int region = 0; region < std::ssize(mesh_.regions_of_zone[zone]); ++region) {
            if (mesh_.regions_of_zone[zone][region]) zones[zone].regions.push_back(region);
        }
    }
    media_.emplace(cells, Zones::from_labels(std::move(zones), std::move(zone_of_cell)), problem);
    find_sources(problem);
    coefficients_.emplace(cells, media_->map.zones, media_->map.materials);
    assemble(SiteList(count, [&](int node) { return Site{mesh_.points_mm[node]}; }),
             std::bind_front(&FittedSystem::append_conductances, this), problem);
}

std::string FittedSystem::describe() const {
    return fmt::format(
        "method   linear elements that follow the surfaces, on {} nodes, most {:.3g} mm apart\n",
        format_count(static_cast<double>(mesh_.points_mm.size())), spacing_mm());
}

std::vector<double> FittedSystem::spacings_mm() const {
    std::vector<double> spacings(output_slots_);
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

void FittedSystem::list_elements_at_nodes() {
    const auto count = static_cast<int>(mesh_.points_mm.size());
    elements_at_ = IndexLists::collect(count, [&](const auto& put) {
        for (int at = 0; at < std::ssize(mesh_.elements); ++at) {
            for (const int node : mesh_.nodes_of(mesh_.elements[at])) put(node, at);
        }
    });
    zones_at_.resize(count);
    for_each_row({0, count}, [&](int node) {
        const auto zone_of = [&](int at) { return mesh_.elements[at].zone; };
        const auto [first, last] = std::ranges::minmax(elements_at_[node] | std::views::transform(zone_of));
        zones_at_[node] = {first, last};
    });
}

/// A node has one facet for each part of the boundary around it.
void FittedSystem::find_facets(const PotentialProblem& problem) {
    const IndexLists sides_at =
        IndexLists::collect(static_cast<int>(mesh_.points_mm.size()), [&](const auto& put) {
            for (int at = 0; at < std::ssize(mesh_.sides); ++at) {
                for (const int node : std::span(mesh_.sides[at].nodes).first(dimension_)) put(node, at);
            }
        });
    for (int node = 0; node < std::ssize(mesh_.points_mm); ++node) {
        const auto first = std::ssize(facets_);
        for (const int at : sides_at[node]) {
            const auto& [nodes, part, outwards] = mesh_.sides[at];
            // A sample goes by its part.
            const auto known = std::find_if(facets_.begin() + first, facets_.end(), [&](const Facet& each) {
                return each.sample.element == mesh_.sides[at].part;
            });
            Facet& facet = known != facets_.end()
                               ? *known
                               : facets_.emplace_back(
                                     Facet{node, {mesh_.points_mm[node]}, {mesh_.points_mm[node], -1, part}});
            const double area = mesh_.shape_of(std::span(nodes).first(dimension_)).size / dimension_;
            facet.area += area;
            add_times(facet.normal, area, {outwards[0], outwards[1], outwards[2]});
        }
        for (Facet& facet : std::span(facets_).subspan(first))
            facet.normal = times(1 / std::max(length_of(facet.normal), 1e-300), facet.normal);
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

void FittedSystem::find_sources(const PotentialProblem& problem) {
    sources_A_.resize(Numbering::packed(std::ssize(mesh_.points_mm), 8).owned);
    const auto append = [&](int at, std::vector<SourceCell>& cells) {
        const Element& element = mesh_.elements[at];
        SourceCell& cell = cells.emplace_back(
            SourceCell{.rows = element.nodes, .site = {.node = voxel_of(element)}, .zone = element.zone});
        std::ranges::transform(mesh_.nodes_of(element), cell.corners_mm.begin(),
                               [&](int node) { return mesh_.points_mm[node]; });
    };
    add_densities({dimension_, static_cast<int>(mesh_.elements.size()),
                   [&](int at) { return mesh_.elements[at].zone; }, append},
                  media_->sources, sources_A_);
    const auto weights_at = [&](const Point& point_mm) {
        SparseRow row;
        const Element* element = mesh_.locate(point_mm);
        if (element == nullptr) return row;
        const std::array<double, 4> weights = mesh_.weights_in(*element, point_mm);
        for (int corner = 0; corner <= dimension_; ++corner)
            row.push_back({element->nodes.at(corner), weights.at(corner)});
        return row;
    };
    add_point_sources(problem.point_sources, weights_at, spacing_mm() / 16, sources_A_);
}

Vector FittedSystem::flux_in(int element, const Vector& gradient) const {
    const Tensor& tensor = coefficients_->at(element).conductivity_S_per_m;
    Vector flux = {};
    for (int axis = 0; axis < 3; ++axis)
        flux[axis] =
            tensor(axis, 0) * gradient[0] + tensor(axis, 1) * gradient[1] + tensor(axis, 2) * gradient[2];
    return flux;
}

void FittedSystem::append_conductances(Slot node, SparseRow& entries) const {
    const double to_si = dimension_ == 3 ? metres_per_mm : 1;
    for (const int at : elements_at_[node]) {
        const std::span<const int> nodes = mesh_.nodes_of(mesh_.elements[at]);
        const SimplexShape shape = mesh_.shape_of(nodes);
        const Vector& own = shape.gradients.at(std::ranges::find(nodes, node) - nodes.begin());
        const Vector flux = flux_in(at, own);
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

Vector FittedSystem::gradient_at(int node, int zone, const Solved& solved) const {
    for (int which = 0; which < 2 && !solved.gradients_V_per_m.empty(); ++which) {
        if (zones_at_[node].at(which) == zone) return solved.gradients_V_per_m[node].at(which);
    }
    Vector sum = {};
    double volume = 0;
    for (const int at : elements_at_[node]) {
        const Element& element = mesh_.elements[at];
        if (element.zone != zone) continue;
        const SimplexShape shape = mesh_.shape_of(mesh_.nodes_of(element));
        for (int corner = 0; corner <= dimension_; ++corner)
            add_times(sum, shape.size * solved.potentials_V[element.nodes[corner]], shape.gradients[corner]);
        volume += shape.size;
    }
    return times(1 / (volume * metres_per_mm), sum);
}

void FittedSystem::recover_gradients(Solved& solved) const {
    if (Solved known = std::exchange(estimated_, {}); known.potentials_V == solved.potentials_V) {
        solved.gradients_V_per_m = std::move(known.gradients_V_per_m);
        return;
    }
    std::vector<std::array<Vector, 2>> gradients(zones_at_.size());
    for_each_row({0, static_cast<int>(gradients.size())}, [&](int node) {
        const auto [first, last] = zones_at_[node];
        gradients[node].fill(gradient_at(node, first, solved));
        if (last != first) gradients[node][1] = gradient_at(node, last, solved);
    });
    solved.gradients_V_per_m = std::move(gradients);
}

/// After Zienkiewicz and Zhu: an element's error is the energy of the gap between its gradient and the
/// recovered one.
FittedSystem::Errors FittedSystem::estimate_errors(const DeviceArray<double>& solution,
                                                   std::span<const Point> poles_mm) const {
    Solved solved{solution.read()};
    recover_gradients(solved);
    constexpr int grain = 4096;
    Errors errors{std::vector<float>(mesh_.elements.size())};
    std::vector<std::array<double, 3>> sums(mesh_.elements.size() / grain + 1);
    parallel_ranges(std::ssize(mesh_.elements), grain, [&](std::int64_t begin, std::int64_t end) {
        std::array<double, 3> own = {};
        for (auto at = static_cast<int>(begin); at < end; ++at) {
            const std::span<const int> nodes = mesh_.nodes_of(mesh_.elements[at]);
            const SimplexShape shape = mesh_.shape_of(nodes);
            const auto energy_of = [&](const Vector& gradient) {
                return shape.size * dot(gradient, flux_in(at, gradient));
            };
            const double first_V = solved.potentials_V[nodes[0]];
            Vector gradient = {};
            for (int corner = 1; corner <= dimension_; ++corner)
                add_times(gradient, (solved.potentials_V[nodes[corner]] - first_V) / metres_per_mm,
                          shape.gradients[corner]);
            double error = 0;
            Vector sum = {};
            for (const int node : nodes) {
                const Vector gap = difference(gradient_at(node, mesh_.elements[at].zone, solved), gradient);
                error += energy_of(gap);
                add_times(sum, 1, gap);
            }
            error = (error + energy_of(sum)) / ((dimension_ + 1) * (dimension_ + 2));
            if (std::ranges::any_of(poles_mm, [&](const Point& pole_mm) {
                    return length_of(difference(pole_mm, shape.first)) < 2 * spacing_mm();
                }))
                error = 0;
            errors.by_element[at] = static_cast<float>(error);
            add_times(
                own, 1,
                {error, energy_of(gradient), energy_of({first_V / (spacing_mm() * metres_per_mm), 0, 0})});
        }
        sums[begin / grain] = own;
    });
    Vector totals = {};
    for (const Vector& part : sums) add_times(totals, 1, part);
    const auto [error, energy, level_energy] = totals;
    // Where nothing flows, all that is left is the solver's noise.
    errors.relative = energy > 1e-17 * level_energy ? error / energy : 0;
    estimated_ = std::move(solved);
    return errors;
}

LocalValue FittedSystem::interpolate(const Point& position_mm, const Element& element,
                                     const Solved& solved) const {
    const std::array<double, 4> weights = mesh_.weights_in(element, position_mm);
    LocalValue value;
    for (int corner = 0; corner <= dimension_; ++corner) {
        const int node = element.nodes.at(corner);
        value.potential_V += weights.at(corner) * solved.potentials_V[node];
        add_times(value.gradient_V_per_m, weights.at(corner), gradient_at(node, element.zone, solved));
    }
    return value;
}

LocalValue FittedSystem::at_probe(int probe, const Solved& solved) const {
    return interpolate(probes_[probe].first, *probes_[probe].second, solved);
}

LocalValue FittedSystem::at_node(Slot slot, const Solved& solved) const {
    if (voxels_ == nullptr) return {solved.potentials_V[slot], gradient_at(slot, zones_at_[slot][0], solved)};
    if (!voxels_->is_used(slot)) return {};
    const Point centre_mm = voxels_->position_mm(slot);
    const Element* element = mesh_.locate(centre_mm);
    return element == nullptr ? LocalValue{std::nan("")} : interpolate(centre_mm, *element, solved);
}

}  // namespace tecido
