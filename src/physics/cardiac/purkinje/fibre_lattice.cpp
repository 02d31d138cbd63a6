#include "physics/cardiac/purkinje/fibre_lattice.hpp"

#include "geometry/vectors.hpp"

namespace tecido {

void FibreLattice::add(const Tree& tree, const PlacedTree& placed, double spacing_mm) {
    const auto index = static_cast<int>(cells_of.size());
    std::vector<int>& cells = cells_of.emplace_back(tree.nodes(), -1);
    const auto add_cell = [&](const Site& site) {
        sites.push_back(site);
        tree_of_cell.push_back(index);
        lines.points.push_back(site.position_mm);
        return lines.nodes() - 1;
    };
    // Lays some lines from a node's cell towards another node, and gives the last cell.
    const auto lay = [&](int from, int to, int count, bool has_cut, int last_cell) {
        int cell = cells[from];
        for (int line = 1; line <= count; ++line) {
            Site site = placed.sites[to];
            add_times(site.position_mm, 1 - 1.0 * line / count,
                      difference(tree.lines.points[from], site.position_mm));
            const int next = line == count && last_cell >= 0 ? last_cell : add_cell(site);
            lines.add_element(Shape::line, std::array{std::exchange(cell, next), next});
            is_cut.push_back(has_cut);
        }
        return cell;
    };

    const TreePaths paths(tree);
    std::vector<double> places(tree.nodes(), HUGE_VAL);  // in spacings from the root
    std::vector<bool> awaits_cut(tree.nodes());          // it lies in an edge that is too short for a line
    std::vector<bool> is_laid(tree.edges());
    for (int turn = 0; turn < tree.nodes(); ++turn) {
        const int root = (tree.root + turn) % tree.nodes();
        if (cells[root] >= 0) continue;
        places[root] = 0;
        cells[root] = add_cell(placed.sites[root]);
        for (const auto& [node, edge] : paths.spread(places, {&root, 1}, spacing_mm)) {
            if (edge < 0) continue;
            const int from = tree.other_end(edge, node);
            const auto count = static_cast<int>(std::round(places[node]) - std::round(places[from]));
            const bool has_cut = awaits_cut[from] || placed.is_cut[edge];
            cells[node] = lay(from, node, count, has_cut, -1);
            awaits_cut[node] = has_cut && count == 0;
            is_laid[edge] = true;
        }
    }
    // The other edges close loops.
    for (int edge = 0; edge < tree.edges(); ++edge) {
        const int from = tree.lines.corners_of(edge)[0];
        const int to = tree.other_end(edge, from);
        if (is_laid[edge] || cells[from] == cells[to]) continue;
        const double length = tree.length_mm(edge) / spacing_mm + std::remainder(places[from], 1) +
                              std::remainder(places[to], 1);
        lay(from, to, std::max(1, static_cast<int>(std::lround(length))),
            placed.is_cut[edge] || awaits_cut[from] || awaits_cut[to], cells[to]);
    }
    is_node.resize(sites.size());
    for (const int cell : cells) is_node[cell] = true;
}

FibreCouplings::FibreCouplings(const FibreLattice& lattice, const MeshNodes& nodes,
                               std::span<const Fibre> fibres)
    : lattice_(lattice), nodes_(nodes), fibres_(fibres) {
    const auto list_from = [&](int end) {
        return IndexLists::collect(static_cast<int>(nodes.nodes()), [&](const auto& put) {
            for (int line = 0; line < lattice.lines.elements(); ++line) {
                const std::span<const int> cells = lattice.lines.corners_of(line);
                if (!lattice.is_cut[line])
                    put(nodes.slots_of_nodes()[cells[end]], nodes.slots_of_nodes()[cells[1 - end]]);
            }
        });
    };
    branches_ = list_from(0);
    mothers_ = list_from(1);
}

DiffusionOperator FibreCouplings::assemble(bool are_matched) const {
    const auto cells = static_cast<int>(nodes_.nodes());
    DiffusionOperator rates{
        pack_rows(cells, nodes_.numbering().segment_width, [&](Slot slot, SparseRow& entries) {
            for (const std::span<const Slot> others : {mothers_[slot], branches_[slot]}) {
                for (const Slot other : others)
                    entries.push_back({other, fibre_at(slot).rate_per_ms /
                                                  (are_matched ? static_cast<double>(others.size()) : 1)});
            }
        })};
    for (Slot slot = 0; slot < cells; ++slot)
        rates.fastest_rate_per_ms = std::max(rates.fastest_rate_per_ms, 2 * rates.row_sum(slot));
    return rates;
}

double FibreCouplings::mass_uF(Slot slot) const {
    return fibre_at(slot).conductance_mS / fibre_at(slot).rate_per_ms;
}

std::vector<std::pair<Slot, Slot>> FibreCouplings::forks() const {
    std::vector<std::pair<Slot, Slot>> pairs;
    for (Slot slot = 0; slot < branches_.size(); ++slot) {
        for (const IndexLists* onwards : {&mothers_, &branches_}) {
            if ((*onwards)[slot].size() < 2) continue;
            for (const Slot first : (*onwards)[slot]) {
                pairs.emplace_back(slot, first);
                for (const Slot second : (*onwards)[first]) pairs.emplace_back(slot, second);
            }
        }
    }
    return pairs;
}

}  // namespace tecido
