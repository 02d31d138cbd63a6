#include "physics/potential/balance_system.hpp"

#include "base/host.hpp"
#include "geometry/patchwork.hpp"

namespace tecido {

namespace {

using Entries = std::vector<SparseMatrix::Entry>;
/// Appends the conductances from a node to its neighbours.
using Conductances = std::function<void(Slot, Entries&)>;

class BalanceSystem final : public PotentialSystem {
public:
    BalanceSystem(Device& device, const Geometry& geometry, const Conductances& conductances, Balance balance,
                  const PotentialProblem& problem, std::vector<Slot> probes)
        : device_(device),
          geometry_(geometry),
          balance_(std::move(balance)),
          probes_(std::move(probes)),
          is_pinned_(rows()) {
        refuse_loose_pieces(conductances);
        if (balance_.contacts_S.empty()) pin_nodes(conductances, problem.boundaries);
        const std::optional<IndexRange> own = problem.take_rows(geometry);
        matrix_ = upload_matrix(device, assemble(conductances, own.value_or(IndexRange{0, rows()})));
        matrix_.part_rows = own;
    }

    [[nodiscard]] int dimension() const override { return balance_.dimension; }
    [[nodiscard]] std::int64_t nodes() const override { return geometry_.nodes(); }
    [[nodiscard]] double spacing_mm() const override { return geometry_.spacing_mm(); }
    [[nodiscard]] const std::vector<Facet>& facets() const override { return balance_.facets; }
    [[nodiscard]] const FacetConditions& conditions() const override { return balance_.conditions; }
    [[nodiscard]] const DeviceMatrix& matrix() const override { return matrix_; }

    [[nodiscard]] DeviceArray<double> right_side(const FacetConditions& given,
                                                 bool with_sources) const override {
        std::vector<double> side = with_sources ? balance_.sources_A : std::vector<double>(rows());
        for (int facet = 0; facet < std::ssize(facets()); ++facet) {
            if (given.is_held[facet] && !pins_.empty()) continue;
            side[facets()[facet].row] +=
                given.values[facet] * (given.is_held[facet] ? balance_.contacts_S[facet] : area_of(facet));
        }
        for (const Pin& pin : pins_) {
            double potential_V = 0;
            for (const auto& [facet, share] : pin.shares) potential_V += share * given.values[facet];
            side[pin.row] = 0;
            for (const auto& [column, conductance] : pin.conductances) {
                side[pin.row] += conductance * potential_V;
                if (!is_pinned_[column]) side[column] += conductance * potential_V;
            }
        }
        return {device_, side};
    }

    [[nodiscard]] std::vector<LocalValue> at_probes(const DeviceArray<double>& solution) const override {
        const std::vector<double> potentials_V = solution.read();
        const FacetValues outer = on_facets(potentials_V);
        std::vector<LocalValue> values(probes_.size());
        std::ranges::transform(probes_, values.begin(),
                               [&](Slot slot) { return at_node(slot, potentials_V, outer); });
        return values;
    }

    [[nodiscard]] FacetValues at_facets(const DeviceArray<double>& solution) const override {
        return on_facets(solution.read());
    }

    [[nodiscard]] std::vector<LocalValue> at_nodes(const DeviceArray<double>& solution) const override {
        const std::vector<double> potentials_V = solution.read();
        const FacetValues outer = on_facets(potentials_V);
        std::vector<LocalValue> values(rows());
        parallel_ranges(rows(), 4096, [&](std::int64_t begin, std::int64_t end) {
            for (auto slot = static_cast<Slot>(begin); slot < end; ++slot) {
                if (geometry_.is_used(slot)) values[slot] = at_node(slot, potentials_V, outer);
            }
        });
        return values;
    }

private:
    /// A node whose potential is given. Its row and its column keep only the diagonal.
    struct Pin {
        Slot row;
        Entries conductances;
        Entries shares;  ///< of the facets that hold it
    };

    [[nodiscard]] int rows() const { return geometry_.numbering().owned; }
    [[nodiscard]] double area_of(int facet) const { return area_in_si(facets()[facet], dimension()); }

    /// The first, and the end.
    [[nodiscard]] std::pair<int, int> facets_at(Slot slot) const {
        const auto own = std::ranges::equal_range(facets(), slot, {}, &Facet::row);
        return {own.begin() - facets().begin(), own.end() - facets().begin()};
    }

    void refuse_loose_pieces(const Conductances& conductances) const {
        std::vector<bool> is_reached(rows());
        std::vector<Slot> front;
        const auto reach = [&](Slot slot) {
            if (!is_reached[slot]) front.push_back(slot);
            is_reached[slot] = true;
        };
        for (int facet = 0; facet < std::ssize(facets()); ++facet) {
            if (conditions().is_held[facet]) reach(facets()[facet].row);
        }
        for (Entries entries; !front.empty(); entries.clear()) {
            conductances(front.back(), entries);
            front.pop_back();
            for (const SparseMatrix::Entry& entry : entries) reach(entry.column);
        }
        for (Slot slot = 0; slot < rows(); ++slot) {
            if (is_reached[slot] || !geometry_.is_used(slot)) continue;
            throw InputError(
                {.key = "boundary"},
                "no fixed potential reaches the piece of the domain at {}, so the solution has no "
                "level there. Fix a potential on its boundary, or remove it with scar = true.",
                format_point(geometry_.position_mm(slot)));
        }
    }

    /// Where fixed potentials meet at a node, those of the highest priority share it by their areas.
    void pin_nodes(const Conductances& conductances, std::span<const Boundary> boundaries) {
        const auto priority = [&](int facet) { return boundaries[conditions().boundary[facet]].priority; };
        for (int facet = 0; facet < std::ssize(facets()); ++facet) {
            if (!conditions().is_held[facet]) continue;
            const Slot row = facets()[facet].row;
            if (!is_pinned_[row]) conductances(row, pins_.emplace_back(Pin{row}).conductances);
            is_pinned_[row] = true;
            Entries& shares = pins_.back().shares;
            if (!shares.empty() && priority(facet) > priority(shares[0].column)) shares.clear();
            if (shares.empty() || priority(facet) == priority(shares[0].column))
                shares.push_back({facet, facets()[facet].area});
        }
        for (Pin& pin : pins_) {
            double area = 0;
            for (const SparseMatrix::Entry& share : pin.shares) area += share.value;
            for (SparseMatrix::Entry& share : pin.shares) share.value /= area;
        }
    }

    [[nodiscard]] SparseMatrix assemble(const Conductances& conductances, IndexRange own) const {
        std::vector<double> to_held_S(rows());
        for (std::size_t facet = 0; facet < balance_.contacts_S.size(); ++facet) {
            if (conditions().is_held[facet]) to_held_S[facets()[facet].row] += balance_.contacts_S[facet];
        }
        return build_matrix(rows(), rows(), [&](Slot slot, Entries& entries) {
            if (!own.contains(slot)) return;
            if (!geometry_.is_used(slot)) {
                entries.push_back({slot, 1});
                return;
            }
            conductances(slot, entries);
            double diagonal = to_held_S[slot];
            for (SparseMatrix::Entry& entry : entries) {
                diagonal += entry.value;
                entry.value = -entry.value;
            }
            std::erase_if(entries,
                          [&](const auto& entry) { return is_pinned_[slot] || is_pinned_[entry.column]; });
            entries.push_back({slot, diagonal});
        });
    }

    [[nodiscard]] FacetValues on_facets(std::span<const double> potentials_V) const {
        FacetValues values{std::vector<double>(facets().size()), std::vector<double>(facets().size())};
        for (int facet = 0; facet < std::ssize(facets()); ++facet) {
            const double given = conditions().values[facet];
            const double inner_V = potentials_V[facets()[facet].row];
            const bool is_held = conditions().is_held[facet];
            values.potentials_V[facet] = inner_V;
            if (!is_held) values.inflows[facet] = given * area_of(facet);
            if (balance_.contacts_S.empty()) continue;
            const double contact_S = balance_.contacts_S[facet];
            if (is_held) values.inflows[facet] = contact_S * (given - inner_V);
            values.potentials_V[facet] = is_held ? given : inner_V + values.inflows[facet] / contact_S;
        }
        for (const Pin& pin : pins_) {
            // What the node's balance lacks comes in through the facets that hold it.
            double lack = -balance_.sources_A[pin.row];
            for (const auto& [column, conductance] : pin.conductances)
                lack += conductance * (potentials_V[pin.row] - potentials_V[column]);
            for (auto [facet, end] = facets_at(pin.row); facet < end; ++facet) lack -= values.inflows[facet];
            for (const auto& [facet, share] : pin.shares) values.inflows[facet] = share * lack;
        }
        return values;
    }

    [[nodiscard]] LocalValue at_node(Slot slot, std::span<const double> potentials_V,
                                     const FacetValues& outer) const {
        const auto [first, end] = facets_at(slot);
        return {potentials_V[slot], balance_.gradient_V_per_m(
                                        {slot, potentials_V, std::span(facets()).subspan(first, end - first),
                                         std::span(outer.potentials_V).subspan(first, end - first)})};
    }

    Device& device_;
    const Geometry& geometry_;
    Balance balance_;
    std::vector<Slot> probes_;
    std::vector<Pin> pins_;
    std::vector<bool> is_pinned_;
    DeviceMatrix matrix_;
};

}  // namespace

Media::Media(const Sites& cells, const PotentialProblem& problem)
    : map{{cells, problem.regions}}, coefficients(cells.numbering().owned) {
    Patchwork source;
    for (const Zones::Zone& zone : map.zones.all()) {
        const Medium medium = problem.medium_of(zone.regions, cells.position_mm(zone.first_slot));
        map.materials.push_back({.conductivity_S_per_m = {medium.coefficient}, .cross_section_mm2 = 1.0});
        source.by_zone.emplace_back(medium.source);
    }
    map.zones.for_each_part(cells, [&](int zone, const SiteBatch& part) {
        const std::vector<double> own =
            positive_values(map.materials[zone].conductivity_S_per_m[0], part.sites, false);
        for (std::size_t at = 0; at < own.size(); ++at) coefficients[part.slots[at]] = own[at];
    });
    sources = source.uniform_value() == 0.0 ? std::vector<double>(coefficients.size())
                                            : source.values(cells, map.zones, {0, cells.numbering().owned});
}

std::unique_ptr<PotentialSystem> make_balance_system(Device& device, const Geometry& geometry,
                                                     Discretisation& discretisation, Balance balance,
                                                     const PotentialProblem& problem,
                                                     std::vector<Slot> probes) {
    // A weight times a mass is the coefficient times an area over a length, both in mm.
    const DiffusionOperator diffusion = discretisation.assemble();
    const double to_si = std::pow(metres_per_mm, balance.dimension - 2);
    const auto conductances = [&](Slot slot, Entries& entries) {
        diffusion.append_row(slot, to_si * discretisation.mass_uF(slot), entries);
    };
    return std::make_unique<BalanceSystem>(device, geometry, conductances, std::move(balance), problem,
                                           std::move(probes));
}

}  // namespace tecido
