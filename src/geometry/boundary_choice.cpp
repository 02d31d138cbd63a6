#include "geometry/boundary_choice.hpp"

#include <algorithm>

#include "base/host.hpp"

namespace tecido {

namespace {

std::vector<int> select_facets(const BoundaryClaim& claim, std::span<const Facet> facets) {
    std::vector<int> selected;
    for (const Site Facet::* place : {&Facet::sample, &Facet::site}) {
        std::vector<double> holds(facets.size());
        parallel_ranges(std::ssize(facets), Sites::batch_slots, [&](std::int64_t begin, std::int64_t end) {
            std::vector<Site> sites(end - begin);
            std::ranges::transform(facets.subspan(begin, end - begin), sites.begin(), place);
            std::ranges::copy(claim.where.finite_at(sites), holds.begin() + begin);
        });
        for (int facet = 0; facet < std::ssize(facets); ++facet) {
            if (holds[facet] != 0) selected.push_back(facet);
        }
        if (!selected.empty() || !claim.may_be_point) break;
    }
    if (selected.empty()) {
        throw InputError(claim.where.place(),
                         "this selects no part of the boundary. Allow for rounding, as in y < 1 [um]; a "
                         "boundary inside the domain needs a hole, from a region with scar = true.");
    }
    return selected;
}

std::vector<bool> select_whole_sides(const Field& where, const MeshFacets& outer) {
    std::vector<bool> selected(outer.facets.size(), true);
    std::vector<Site> sites(outer.facets.size());
    for (int corner = 0; corner < 4; ++corner) {
        for (std::size_t at = 0; at < sites.size(); ++at)
            sites[at] = {outer.facets[at].sample.position_mm,
                         outer.sides[at].nodes[corner % outer.sides[at].size]};
        const std::vector<double> holds = where.finite_at(sites);
        for (std::size_t at = 0; at < sites.size(); ++at) selected[at] = selected[at] && holds[at] != 0;
    }
    return selected;
}

}  // namespace

std::vector<int> choose_boundaries(std::span<const BoundaryClaim> claims, std::span<const Facet> facets) {
    std::vector<int> choices(facets.size(), -1);
    std::vector<int> tied(facets.size(), -1);
    for (int index = 0; index < std::ssize(claims); ++index) {
        for (const int facet : select_facets(claims[index], facets)) {
            int& chosen = choices[facet];
            if (chosen >= 0 && claims[chosen].priority > claims[index].priority) continue;
            tied[facet] = chosen >= 0 && claims[chosen].priority == claims[index].priority ? chosen : -1;
            chosen = index;
        }
    }
    for (std::size_t facet = 0; facet < facets.size(); ++facet) {
        if (tied[facet] < 0) continue;
        const BoundaryClaim& later = claims[choices[facet]];
        throw InputError(later.where.place(),
                         "the boundaries \"{}\" and \"{}\" overlap, at {} for one. Keep them apart, or give "
                         "one a higher priority.",
                         claims[tied[facet]].name, later.name,
                         format_point(facets[facet].sample.position_mm));
    }
    for (int index = 0; index < std::ssize(claims); ++index) {
        if (std::ranges::find(choices, index) == choices.end())
            throw InputError(claims[index].where.place(),
                             "boundaries of higher priority cover all of it. Remove it.");
    }
    return choices;
}

std::vector<int> choose_boundaries(std::vector<BoundaryClaim> claims, const MeshFacets& outer) {
    // A sample goes by the number of its facet, which formulas of the position ignore.
    std::vector<Facet> numbered = outer.facets;
    for (int at = 0; at < std::ssize(numbered); ++at) numbered[at].sample.element = at;
    for (BoundaryClaim& claim : claims) {
        if (!claim.where.has_sources()) continue;
        const Field where = claim.where;
        claim.where = Field::from_source(
            [where, selected = select_whole_sides(where, outer)](const Site& site) {
                return site.element < 0 ? where.at(site) : static_cast<double>(selected[site.element]);
            },
            where.place());
    }
    return choose_boundaries(claims, numbered);
}

}  // namespace tecido
