#pragma once

// What voxels, meshes and fitted elements share: a balance of fluxes at each node.

#include "discretize/diffusion_operator.hpp"
#include "physics/potential/potential_system.hpp"

namespace tecido {

/// A problem's media on voxels or on elements.
struct Media {
    /// The zones may have been cut by further conditions, after the problem's regions.
    Media(const Sites& cells, Zones zones, const PotentialProblem& problem);

    MaterialMap map;             ///< with a capacity of 1, so that masses are volumes
    std::vector<Field> sources;  ///< by zone
};

/// Appends the conductances from a node to its neighbours. It is called from several threads at once.
using Conductances = std::function<void(Slot, SparseRow&)>;

/// Those of the operator of diffusion. The discretisation must outlive the result.
Conductances conductances_of(Discretisation& discretisation, int dimension);

/// In SI units, as for currents; with fewer dimensions, per m or m^2.
class BalanceSystem : public PotentialSystem {
public:
    [[nodiscard]] int dimension() const override { return dimension_; }
    [[nodiscard]] Slot output_slots() const override { return output_slots_; }
    [[nodiscard]] const std::vector<Facet>& facets() const override { return facets_; }
    [[nodiscard]] const FacetConditions& conditions() const override { return conditions_; }
    [[nodiscard]] const DeviceMatrix& matrix() const override { return matrix_; }
    [[nodiscard]] std::optional<std::array<double, 2>> source_totals() const override;

    [[nodiscard]] DeviceArray<double> right_side(const FacetConditions& given) const override;
    [[nodiscard]] std::vector<LocalValue> at_probes(const DeviceArray<double>& solution,
                                                    const FacetConditions& given) const override;
    [[nodiscard]] FacetValues at_facets(const DeviceArray<double>& solution,
                                        const FacetConditions& given) const override;
    void visit_nodes(const DeviceArray<double>& solution, const FacetConditions& given,
                     const NodeVisitor& visit) const override;

protected:
    BalanceSystem(Device& device, int dimension, const PotentialProblem& problem)
        : dimension_(dimension), device_(device), probes_(static_cast<int>(problem.probes.size())) {}

    /// A solution on the host.
    struct Solved {
        std::vector<double> potentials_V;  ///< by row
        FacetValues outer;
        /// By row, within the first of its zones and the last; empty unless `recover_gradients` fills it.
        std::vector<std::array<Vector, 2>> gradients_V_per_m;
    };

    /// The constructor of each kind ends with this, once it has set the members below. It refuses a piece
    /// that nothing holds.
    void assemble(const Sites& rows, const Conductances& conductances, const PotentialProblem& problem);
    [[nodiscard]] IndexRange facets_at(Slot row) const;

    /// Before `at_node` is called for all.
    virtual void recover_gradients(Solved& /*solved*/) const {}

    // These are called from several threads at once.
    [[nodiscard]] virtual LocalValue at_probe(int probe, const Solved& solved) const = 0;
    [[nodiscard]] virtual LocalValue at_node(Slot slot, const Solved& solved) const = 0;

    int dimension_;
    Slot output_slots_ = 0;
    std::vector<double> sources_A_;  ///< by row
    std::vector<Facet> facets_;      ///< in the order of their rows
    FacetConditions conditions_;
    /// From each facet to its node, for a unit area. Empty if facets lie at their nodes.
    std::vector<double> depths_ohm_m2_;

private:
    /// A node whose potential is given. Its row and its column keep only the diagonal.
    struct Pin {
        Slot row;
        SparseRow conductances;
        SparseRow shares;  ///< of the facets that hold it
    };

    [[nodiscard]] double area_of(int facet) const { return area_in_si(facets_[facet], dimension_); }
    [[nodiscard]] Solved read(const DeviceArray<double>& solution, const FacetConditions& given) const;
    /// At an electrode on a metal, the flow is lost in rounding. It is then whatever balances all others.
    void balance_lost_digits(const FacetConditions& given, Solved& solved) const;
    void pin_nodes(const Conductances& conductances, std::span<const Boundary> boundaries);

    Device& device_;
    int probes_;
    /// By facet, from its node to what holds it; infinite if that pins the node.
    std::vector<double> contacts_S_;
    std::vector<Pin> pins_;
    std::vector<bool> is_pinned_;
    DeviceMatrix matrix_;
};

}  // namespace tecido
