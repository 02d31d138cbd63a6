#include "physics/potential/boundaries.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

namespace {

std::vector<int> select_facets(const Boundary& boundary, std::span<const Facet> facets) {
    std::vector<int> selected;
    // A condition may hold at a corner alone, as for a ground at one point.
    for (const Site Facet::* place : {&Facet::sample, &Facet::site}) {
        std::vector<Site> sites(facets.size());
        std::ranges::transform(facets, sites.begin(), place);
        const std::vector<double> holds = boundary.where.finite_at(sites);
        for (int facet = 0; facet < std::ssize(facets); ++facet) {
            if (holds[facet] != 0) selected.push_back(facet);
        }
        if (!selected.empty() || boundary.kind != Boundary::Kind::potential) break;
    }
    if (selected.empty()) {
        throw InputError(
            boundary.where.place(),
            "this selects no part of the boundary. Allow for rounding, as in y < 1 [um]; an electrode inside "
            "the domain needs a hole, from a region with scar = true.");
    }
    return selected;
}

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
    if (own.empty())
        throw InputError(boundary.where.place(), "boundaries of higher priority cover all of it. Remove it.");
    const std::vector<double> values = boundary.value.finite_at(sites);
    for (std::size_t at = 0; at < own.size(); ++at) {
        conditions.is_held[own[at]] = boundary.kind == Boundary::Kind::potential;
        conditions.values[own[at]] = values[at] / (boundary.kind == Boundary::Kind::total ? area : 1);
    }
}

}  // namespace

double area_in_si(const Facet& facet, int dimension) {
    return facet.area * std::pow(metres_per_mm, dimension - 1);
}

FacetConditions assign_boundaries(std::span<const Boundary> boundaries, std::span<const Facet> facets,
                                  int dimension) {
    if (std::ranges::count(boundaries, Boundary::Kind::potential, &Boundary::kind) == 0) {
        throw InputError(
            {.key = "boundary"},
            "no potential is fixed, so the solution has no level, and the case is refused. Ground some of "
            "the "
            "boundary, as in [boundary.ground] with where = \"y < 1 [um]\" and potential = \"0 V\".");
    }
    FacetConditions conditions{std::vector(facets.size(), -1), std::vector<bool>(facets.size()),
                               std::vector<double>(facets.size())};
    std::vector<int> tied(facets.size(), -1);
    for (int index = 0; index < std::ssize(boundaries); ++index) {
        for (const int facet : select_facets(boundaries[index], facets)) {
            int& chosen = conditions.boundary[facet];
            if (chosen >= 0 && boundaries[chosen].priority > boundaries[index].priority) continue;
            tied[facet] =
                chosen >= 0 && boundaries[chosen].priority == boundaries[index].priority ? chosen : -1;
            chosen = index;
        }
    }
    for (std::size_t facet = 0; facet < facets.size(); ++facet) {
        if (tied[facet] < 0) continue;
        const Boundary& later = boundaries[conditions.boundary[facet]];
        throw InputError(later.where.place(),
                         "the boundaries \"{}\" and \"{}\" overlap, at {} for one. Keep them apart, or give "
                         "one a higher priority.",
                         boundaries[tied[facet]].name, later.name,
                         format_point(facets[facet].sample.position_mm));
    }
    for (int index = 0; index < std::ssize(boundaries); ++index)
        set_values(boundaries[index], index, facets, dimension, conditions);
    return conditions;
}

}  // namespace tecido
