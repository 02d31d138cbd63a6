#pragma once

#include <unordered_set>

#include "geometry/fitted/fitted_shape.hpp"

namespace tecido {

struct LatticeIndexHash {
    std::size_t operator()(const LatticeIndex& index) const {
        std::uint64_t bits = 0;
        for (const int part : index) {
            bits = (bits + static_cast<unsigned>(part)) * 0x9E3779B97F4A7C15ULL;
            bits ^= bits >> 32;
        }
        return bits;
    }
};

using IndexSet = std::unordered_set<LatticeIndex, LatticeIndexHash>;

/// The nodes that are added to a lattice. Each halves an edge of Kuhn's simplices, and the set holds all that
/// Maubach's bisection needs to stay conforming.
struct Grading {
    CellLattice lattice;
    int steps = 1;  ///< in a cell
    IndexSet nodes;
    bool is_cut_short = false;  ///< by the limit on the nodes, while it was still coarse
    /// Where that left a small feature coarser than it needs.
    std::optional<Point> unresolved_mm;

    /// Cuts the cube that starts at `low` into `parts` along each axis. Both it and its `side` are in steps.
    void divide(const LatticeIndex& low, int side, int parts);
};

/// Grades towards inner corners, the rims of boundaries, tightly curved surfaces, and peaks. It starts from
/// larger cells if the shape allows them and they serve.
Grading grade_lattice(const FittedShape& shape, const ShapeSurfaces& surfaces);

struct FittedMesh;

/// Divides the cubes whose elements have the largest `errors`, so that their sum may fall by a `factor`. It
/// stops at `most_nodes`, and tells whether it has added any.
bool grade_by_errors(Grading& grading, const FittedMesh& mesh, std::span<const float> errors, double factor,
                     std::size_t most_nodes);

/// The nodes of a mesh on its inner corners, and where two parts of a flat boundary meet.
std::vector<int> find_singular_nodes(const FittedMesh& mesh);

}  // namespace tecido
