#include "physics/potential/terminals.hpp"

#include <algorithm>
#include <map>

#include "geometry/nearest_points.hpp"

namespace tecido {

std::vector<Terminal> measure_terminals(const PotentialSystem& system, std::size_t boundaries,
                                        const DeviceArray<double>& solution,
                                        const FacetConditions& conditions) {
    const FacetValues values = system.at_facets(solution, conditions);
    std::vector<Terminal> terminals(boundaries);
    for (std::size_t facet = 0; facet < values.inflows.size(); ++facet) {
        const int boundary = system.conditions().boundary[facet];
        if (boundary < 0) continue;
        const double area = area_in_si(system.facets()[facet], system.dimension());
        terminals[boundary].area += area;
        terminals[boundary].mean_potential_V +=
            area * (conditions.is_held[facet] ? conditions.values[facet] : values.potentials_V[facet]);
        terminals[boundary].inflow += values.inflows[facet];
        terminals[boundary].traffic += std::abs(values.inflows[facet]);
    }
    for (Terminal& terminal : terminals) terminal.mean_potential_V /= terminal.area;
    return terminals;
}

std::array<double, 2> total_inflow(const PotentialSystem& system, const FacetConditions& conditions) {
    std::array<double, 2> totals = {};
    if (conditions.has_sources) totals = system.source_totals().value_or(totals);
    for (std::size_t facet = 0; facet < conditions.values.size(); ++facet) {
        if (conditions.is_held[facet]) continue;
        const double inflow =
            conditions.values[facet] * area_in_si(system.facets()[facet], system.dimension());
        totals = {totals[0] + inflow, totals[1] + std::abs(inflow)};
    }
    return totals;
}

std::optional<double> inflow_per_volt(std::span<const Boundary> boundaries,
                                      std::span<const Terminal> terminals) {
    std::map<double, Terminal> by_potential;
    std::vector<Terminal> driven;
    for (std::size_t at = 0; at < boundaries.size(); ++at) {
        const Field& value = boundaries[at].value;
        if (boundaries[at].kind == Boundary::Kind::potential) {
            if (!value.is_uniform()) return std::nullopt;
            by_potential[value.at(Point{})].inflow += terminals[at].inflow;
            by_potential[value.at(Point{})].area += terminals[at].area;
        } else if (!value.is_uniform() || value.at(Point{}) != 0) {
            driven.push_back(terminals[at]);
        }
    }
    if (by_potential.empty())
        return driven.size() == 2 && driven[0].mean_potential_V != driven[1].mean_potential_V
                   ? std::optional(driven[0].inflow /
                                   (driven[0].mean_potential_V - driven[1].mean_potential_V))
                   : std::nullopt;
    const auto [low_V, low] = *by_potential.begin();
    const auto [high_V, high] = *by_potential.rbegin();
    // The field is smoother, and so better resolved, at the larger terminal.
    if (by_potential.size() == 2 && driven.empty())
        return (high.area > low.area ? high.inflow : -low.inflow) / (high_V - low_V);
    if (by_potential.size() == 1 && driven.size() == 1 && driven[0].inflow != 0)
        return driven[0].inflow / (driven[0].mean_potential_V - low_V);
    return std::nullopt;
}

double imbalance(std::span<const Terminal> terminals) {
    double lost = 0;
    double traffic = 0;
    for (const Terminal& terminal : terminals) {
        lost += terminal.inflow;
        traffic += terminal.traffic;
    }
    return traffic > 0 ? 2 * std::abs(lost) / traffic : 0;
}

std::optional<Point> find_open_rim(const PotentialSystem& system) {
    const std::vector<Facet>& facets = system.facets();
    std::array<std::vector<Point>, 2> points_mm;
    std::array<std::vector<Vector>, 2> normals;
    for (std::size_t at = 0; at < facets.size(); ++at) {
        const int kind = system.conditions().is_held[at] ? 1 : 0;
        points_mm.at(kind).push_back(facets[at].sample.position_mm);
        normals.at(kind).push_back(facets[at].normal);
    }
    if (points_mm[0].empty()) return std::nullopt;
    const std::vector<int> nearest = match_points(points_mm[0], points_mm[1]).nearest;
    for (std::size_t held = 0; held < points_mm[1].size(); ++held) {
        const auto free = nearest[held];
        if (length_of(difference(points_mm[0][free], points_mm[1][held])) < 1.5 * system.spacing_mm() &&
            dot(normals[0][free], normals[1][held]) > 0.8)
            return points_mm[1][held];
    }
    return std::nullopt;
}

FacetConditions electrode_conditions(const PotentialSystem& system, const PotentialProbe& electrode) {
    // A narrower patch would not be resolved.
    const double width_mm = 1.5 * system.spacing_mm();
    const std::vector<Facet>& facets = system.facets();
    const auto distance_mm = [&](const Facet& facet) {
        return length_of(difference(facet.site.position_mm, electrode.position_mm));
    };
    const auto nearest = std::ranges::min_element(facets, {}, distance_mm);
    const double gap_mm = distance_mm(*nearest);
    if (gap_mm > 3 * width_mm) {
        throw InputError(
            electrode.place,
            "the electrode is {:.3g} mm from the boundary, whose nearest point is {}. Move it there.", gap_mm,
            format_point(nearest->site.position_mm));
    }
    FacetConditions conditions = system.conditions().cleared();
    if (conditions.is_held[nearest - facets.begin()])
        throw InputError(
            electrode.place,
            "the potential is fixed or floats where the electrode is. Move it, or that boundary.");
    double total = 0;
    for (std::size_t at = 0; at < facets.size(); ++at) {
        // What faces the other way lies across a gap, or behind a thin part.
        if (conditions.is_held[at] || dot(facets[at].normal, nearest->normal) < -0.3) continue;
        conditions.values[at] =
            std::exp((gap_mm * gap_mm - std::pow(distance_mm(facets[at]), 2)) / (2 * width_mm * width_mm));
        total += conditions.values[at] * area_in_si(facets[at], system.dimension());
    }
    for (double& value : conditions.values) value /= total;
    return conditions;
}

}  // namespace tecido
