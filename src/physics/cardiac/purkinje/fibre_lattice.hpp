#pragma once

#include "discretize/diffusion_operator.hpp"
#include "geometry/mesh/mesh_nodes.hpp"
#include "physics/cardiac/purkinje/placed_tree.hpp"

namespace tecido {

/// The cells of some trees: a network whose nodes lie at even distances from each root.
///
/// So a wave takes the same time from any cell to the next, however uneven the tree's own edges are, and one
/// trial on a cable gives that time. Rounding to the nearest cell does not add up along a path.
struct FibreLattice {
    Mesh lines;               ///< each leads away from the root
    std::vector<Site> sites;  ///< by cell, with the data of the muscle near it
    std::vector<int> tree_of_cell;
    std::vector<bool> is_node;               ///< by cell: whether it is that of a tree's node
    std::vector<bool> is_cut;                ///< by line; cuts do not change the cells
    std::vector<std::vector<int>> cells_of;  ///< for each node of each tree

    void add(const Tree& tree, const PlacedTree& placed, double spacing_mm);
};

/// How one tree's cells are spaced and coupled.
struct Fibre {
    double rate_per_ms;
    double spacing_mm;
    double conductance_mS;
};

/// The couplings of a lattice's cells. All must outlive it.
class FibreCouplings final : public Discretisation {
public:
    FibreCouplings(const FibreLattice& lattice, const MeshNodes& nodes, std::span<const Fibre> fibres);

    /// The branches of a cell together load it as one fibre would. At their full load a wave would lose half
    /// a millisecond at each fork, and block where several forks are close.
    DiffusionOperator assemble() override { return assemble(true); }
    /// With their full load, it gives the currents that make an ECG.
    [[nodiscard]] DiffusionOperator assemble(bool are_matched) const;
    [[nodiscard]] double mass_uF(Slot slot) const override;

    /// Each cell that forks, and one of the first two cells of one of its branches.
    [[nodiscard]] std::vector<std::pair<Slot, Slot>> forks() const;

private:
    [[nodiscard]] const Fibre& fibre_at(Slot slot) const {
        return fibres_[lattice_.tree_of_cell[nodes_.number_of(slot)]];
    }

    const FibreLattice& lattice_;
    const MeshNodes& nodes_;
    std::span<const Fibre> fibres_;
    // By slot, along the lines that are not cut.
    IndexLists mothers_;
    IndexLists branches_;
};

}  // namespace tecido
