#include "physics/potential/balance_system.hpp"

#include <map>

#include "base/host.hpp"
#include "base/joined_rows.hpp"

namespace tecido {

Media::Media(const Sites& cells, Zones zones, const PotentialProblem& problem) : map{std::move(zones)} {
    for (const Zones::Zone& zone : map.zones.all()) {
        std::vector<int> regions = zone.regions;
        std::erase_if(regions, [&](int region) { return region >= std::ssize(problem.regions); });
        const Medium medium = problem.medium_of(regions, cells.position_mm(zone.first_slot));
        map.materials.push_back({medium.coefficients, medium.fibre, medium.sheet});
        map.materials.back().cross_section_mm2 = 1.0;
        sources.push_back(medium.source);
    }
    const bool is_uniform = std::ranges::all_of(map.materials, &Material::is_uniform);
    const auto refuse_zeros = [&](int zone, const SiteBatch& part) {
        for (const Field& field : map.materials[zone].conductivity_S_per_m)
            positive_values(field, part.sites, false);
    };
    if (!is_uniform) map.zones.for_each_part(cells, refuse_zeros);
    for (int zone = 0; zone < std::ssize(sources) && is_uniform; ++zone)
        refuse_zeros(zone, {.sites = {Site()}});
}

Conductances conductances_of(Discretisation& discretisation, int dimension) {
    // A weight times a mass is the coefficient times an area over a length, both in mm.
    return [&discretisation, diffusion = discretisation.assemble(),
            to_si = std::pow(metres_per_mm, dimension - 2)](Slot slot, SparseRow& entries) {
        diffusion.append_row(slot, to_si * discretisation.mass_uF(slot), entries);
    };
}

IndexRange BalanceSystem::facets_at(Slot row) const {
    const auto own = std::ranges::equal_range(facets_, row, {}, &Facet::row);
    return {static_cast<int>(own.begin() - facets_.begin()), static_cast<int>(own.end() - facets_.begin())};
}

/// Where fixed potentials meet at a node, those of the highest priority share it by their areas.
void BalanceSystem::pin_nodes(const Conductances& conductances, std::span<const Boundary> boundaries) {
    const auto boundary = [&](int facet) -> const Boundary& {
        return boundaries[conditions_.boundary[facet]];
    };
    for (int facet = 0; facet < std::ssize(facets_); ++facet) {
        if (!std::isinf(contacts_S_[facet])) continue;
        const Slot row = facets_[facet].row;
        if (!is_pinned_[row]) conductances(row, pins_.emplace_back(Pin{row}).conductances);
        is_pinned_[row] = true;
        SparseRow& shares = pins_.back().shares;
        if (!shares.empty() && boundary(facet).priority > boundary(shares[0].column).priority) shares.clear();
        if (shares.empty() || boundary(facet).priority == boundary(shares[0].column).priority)
            shares.push_back({facet, facets_[facet].area});
    }
    for (Pin& pin : pins_) {
        double area = 0;
        for (const SparseMatrix::Entry& share : pin.shares) area += share.value;
        for (SparseMatrix::Entry& share : pin.shares) share.value /= area;
    }
}

void BalanceSystem::assemble(const Sites& rows, const Conductances& conductances,
                             const PotentialProblem& problem) {
    const int count = static_cast<int>(sources_A_.size());
    contacts_S_.resize(facets_.size());
    is_pinned_.resize(count);
    std::vector<double> to_held_S(count);
    JoinedRows pieces(count);
    std::vector<Slot> anchors;
    std::map<int, Slot> row_of_conductor;
    for (int facet = 0; facet < std::ssize(facets_); ++facet) {
        if (!conditions_.is_held[facet]) continue;
        const Boundary& boundary = problem.boundaries[conditions_.boundary[facet]];
        contacts_S_[facet] =
            area_of(facet) / (boundary.contact_ohm_m2 + (depths_ohm_m2_.empty() ? 0 : depths_ohm_m2_[facet]));
        if (!std::isinf(contacts_S_[facet])) to_held_S[facets_[facet].row] += contacts_S_[facet];
        const Slot row = facets_[facet].row;
        if (boundary.kind == Boundary::Kind::potential)
            anchors.push_back(row);
        else
            pieces.join(row, row_of_conductor.try_emplace(conditions_.boundary[facet], row).first->second);
    }
    pin_nodes(conductances, problem.boundaries);
    if (anchors.empty() && !row_of_conductor.empty()) anchors.push_back(row_of_conductor.begin()->second);
    if (anchors.empty()) {
        // All that flows in also flows out, so nothing passes through this ground.
        Slot row = 0;
        while (!rows.is_used(row)) ++row;
        SparseRow entries;
        conductances(anchors.emplace_back(row), entries);
        for (const SparseMatrix::Entry& entry : entries) to_held_S[row] += std::abs(entry.value);
    }

    const std::optional<IndexRange> own = problem.take_rows(rows);
    const SparseMatrix whole = build_matrix(count, count, [&](Slot row, SparseRow& entries) {
        if (rows.is_used(row)) conductances(row, entries);
        double diagonal = rows.is_used(row) ? to_held_S[row] : 1;
        for (SparseMatrix::Entry& entry : entries) {
            if (entry.column < row) pieces.join(row, entry.column);
            diagonal += entry.value;
            entry.value = -entry.value;
        }
        std::erase_if(entries,
                      [&](const auto& entry) { return is_pinned_[row] || is_pinned_[entry.column]; });
        entries.push_back({row, diagonal});
        if (own && !own->contains(row)) entries.clear();
    });
    std::vector<bool> is_anchored(count);
    for (const Slot row : anchors) is_anchored[pieces.root_of(row)] = true;
    for (Slot row = 0; row < count; ++row) {
        if (is_anchored[pieces.root_of(row)] || !rows.is_used(row)) continue;
        throw InputError({.key = "boundary"},
                         "no fixed potential reaches the piece of the domain at {}, so the solution has no "
                         "level there. Fix a potential on its boundary, or remove it with scar = true.",
                         format_point(rows.position_mm(row)));
    }
    matrix_ = upload_matrix(device_, whole);
    matrix_.part_rows = own;
}

std::optional<std::array<double, 2>> BalanceSystem::source_totals() const {
    std::array<double, 2> totals = {};
    for (const double source : sources_A_) totals = {totals[0] + source, totals[1] + std::abs(source)};
    return totals;
}

DeviceArray<double> BalanceSystem::right_side(const FacetConditions& given) const {
    std::vector<double> side = given.has_sources ? sources_A_ : std::vector<double>(sources_A_.size());
    for (int facet = 0; facet < std::ssize(facets_); ++facet) {
        if (std::isinf(contacts_S_[facet])) continue;
        side[facets_[facet].row] +=
            given.values[facet] * (given.is_held[facet] ? contacts_S_[facet] : area_of(facet));
    }
    for (const Pin& pin : pins_) {
        double potential_V = 0;
        for (const auto& [facet, share] : pin.shares) potential_V += share * given.values[facet];
        side[pin.row] = 0;
        for (const auto& [column, conductance] : pin.conductances) {
            side[pin.row] += conductance * potential_V;
            if (!is_pinned_[column]) side[column] += conductance * potential_V;
        }
        for (auto [facet, end] = facets_at(pin.row); facet < end; ++facet)
            side[pin.row] += std::isinf(contacts_S_[facet]) ? 0 : contacts_S_[facet] * potential_V;
    }
    return {device_, side};
}

BalanceSystem::Solved BalanceSystem::read(const DeviceArray<double>& solution,
                                          const FacetConditions& given) const {
    Solved solved{solution.read(),
                  {std::vector<double>(facets_.size()), std::vector<double>(facets_.size())}};
    auto& [outer_V, inflows] = solved.outer;
    for (int facet = 0; facet < std::ssize(facets_); ++facet) {
        const double inner_V = outer_V[facet] = solved.potentials_V[facets_[facet].row];
        if (std::isinf(contacts_S_[facet])) continue;
        inflows[facet] = given.is_held[facet] ? contacts_S_[facet] * (given.values[facet] - inner_V)
                                              : given.values[facet] * area_of(facet);
        if (!depths_ohm_m2_.empty())
            outer_V[facet] += inflows[facet] / area_of(facet) * depths_ohm_m2_[facet];
    }
    for (const Pin& pin : pins_) {
        // What the node's balance lacks comes in through the facets that hold it.
        double lack = given.has_sources ? -sources_A_[pin.row] : 0;
        for (const auto& [column, conductance] : pin.conductances)
            lack += conductance * (solved.potentials_V[pin.row] - solved.potentials_V[column]);
        for (auto [facet, end] = facets_at(pin.row); facet < end; ++facet) lack -= inflows[facet];
        for (const auto& [facet, share] : pin.shares) inflows[facet] = share * lack;
    }
    balance_lost_digits(given, solved);
    return solved;
}

void BalanceSystem::balance_lost_digits(const FacetConditions& given, Solved& solved) const {
    struct Contact {
        double gross = 0;  ///< the terms whose difference is the flow
        double traffic = 0;
        double area = 0;
    };
    std::map<int, Contact> contacts;
    std::vector<double>& inflows = solved.outer.inflows;
    for (const Pin& pin : pins_) {
        double conductance_S = 0;
        for (const SparseMatrix::Entry& link : pin.conductances) conductance_S += std::abs(link.value);
        for (const auto& [facet, share] : pin.shares)
            contacts[given.boundary[facet]].gross += share * conductance_S * std::abs(given.values[facet]);
    }
    for (int facet = 0; facet < std::ssize(facets_); ++facet) {
        if (!given.is_held[facet]) continue;
        Contact& contact = contacts[given.boundary[facet]];
        if (!std::isinf(contacts_S_[facet]))
            contact.gross += contacts_S_[facet] * std::abs(given.values[facet]);
        contact.traffic += std::abs(inflows[facet]);
        contact.area += area_of(facet);
    }
    const auto worst =
        std::ranges::max_element(contacts, {}, [](const auto& entry) { return entry.second.gross; });
    if (worst == contacts.end() || worst->second.traffic >= 1e-7 * worst->second.gross) return;
    double rest = given.has_sources ? std::reduce(sources_A_.begin(), sources_A_.end()) : 0;
    for (int facet = 0; facet < std::ssize(facets_); ++facet)
        rest += given.boundary[facet] == worst->first ? 0 : inflows[facet];
    for (int facet = 0; facet < std::ssize(facets_); ++facet) {
        if (given.boundary[facet] == worst->first)
            inflows[facet] = 0 - rest * area_of(facet) / worst->second.area;
    }
}

std::vector<LocalValue> BalanceSystem::at_probes(const DeviceArray<double>& solution,
                                                 const FacetConditions& given) const {
    if (probes_ == 0) return {};
    const Solved solved = read(solution, given);
    std::vector<LocalValue> values(probes_);
    for (int probe = 0; probe < probes_; ++probe) values[probe] = at_probe(probe, solved);
    return values;
}

FacetValues BalanceSystem::at_facets(const DeviceArray<double>& solution,
                                     const FacetConditions& given) const {
    return read(solution, given).outer;
}

void BalanceSystem::visit_nodes(const DeviceArray<double>& solution, const FacetConditions& given,
                                const NodeVisitor& visit) const {
    Solved solved = read(solution, given);
    recover_gradients(solved);
    for_each_row({0, output_slots_}, [&](Slot slot) { visit(slot, at_node(slot, solved)); });
}

}  // namespace tecido
