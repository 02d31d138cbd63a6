#include "physics/potential/boundaries.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

namespace {

void set_values(const Boundary& boundary, int index, std::span<const Facet> facets, int dimension,
                FacetConditions& conditions) {
    std::vector<int> own;
    std::vector<Site> sites;
    double area = 0;
    for (int facet = 0; facet < std::ssize(facets); ++facet) {
        if (conditions.boundary[facet] != index) continue;
        own.push_back(facet);
        sites.push_back(facets[facet].site);
        area += area_in_si(facets[facet], dimension);
    }
    const std::vector<double> values = boundary.value.finite_at(sites);
    for (std::size_t at = 0; at < own.size(); ++at) {
        conditions.is_held[own[at]] = boundary.is_metal();
        if (boundary.kind == Boundary::Kind::conductor) continue;
        conditions.values[own[at]] = values[at] / (boundary.kind == Boundary::Kind::total ? area : 1);
    }
}

}  // namespace

double area_in_si(const Facet& facet, int dimension) {
    return facet.area * std::pow(metres_per_mm, dimension - 1);
}

FacetConditions assign_boundaries(std::span<const Boundary> boundaries, std::span<const Facet> facets,
                                  std::vector<int> choices, int dimension) {
    FacetConditions conditions{std::move(choices), std::vector<bool>(facets.size()),
                               std::vector<double>(facets.size())};
    for (int index = 0; index < std::ssize(boundaries); ++index)
        set_values(boundaries[index], index, facets, dimension, conditions);
    return conditions;
}

}  // namespace tecido
