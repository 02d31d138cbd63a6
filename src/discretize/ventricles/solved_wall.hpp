#pragma once

#include "base/large_vector.hpp"
#include "discretize/ventricles/endocardium.hpp"
#include "discretize/ventricles/ventricles.hpp"

namespace tecido {

/// All that follows from the wall of some ventricles, and that no other setting of a case changes.
struct SolvedWall {
    /// `transmural`, `right_ventricle`, and the parts of the fibre and of the sheet.
    using Values = std::array<float, 8>;

    /// Voxels have no mesh.
    SolvedWall(Wall wall, WallLattice lattice, const VentricleSurfaces& surfaces, const FibreRule& rule,
               const Landmarks& given, const TissueMesh* mesh);

    /// The wall's nodes of a node or an element; none outside the wall.
    [[nodiscard]] std::span<const int> nodes_of(const Site& site, const TissueMesh* mesh,
                                                std::array<int, most_corners>& room) const;

    Ventricles ventricles;
    std::array<Endocardium, 2> endocardia;
    std::vector<int> node_of_site;
    LargeVector<Values> by_node;
    LargeVector<Values> by_element;
};

/// Within a study, it gives a recent solution again if that is of the same.
std::shared_ptr<const SolvedWall> solve_wall(Wall wall, WallLattice lattice,
                                             const VentricleSurfaces& surfaces, const FibreRule& rule,
                                             const Landmarks& given, const TissueMesh* mesh);

/// A study holds the result while it lasts.
[[nodiscard]] std::shared_ptr<void> keep_solved_walls();

}  // namespace tecido
