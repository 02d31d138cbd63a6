#pragma once

#include "base/gather_ranges.hpp"
#include "geometry/fitted/fitted_mesh.hpp"
#include "geometry/fitted/grading.hpp"

namespace tecido {

/// A mesh while it is fitted, with the levels of some surfaces at its nodes. Each level is linear in each
/// element, so surfaces that are parallel stay so.
struct CutMesh : FittedMesh {
    /// The elements of those cells of the graded lattice that the shape may reach.
    CutMesh(const ShapeSurfaces& surfaces, const Grading& grading);
    /// The elements between some points. A cell of its lattice is as large as the largest of them.
    CutMesh(const PointCloud& cloud, const CellLattice& box);

    /// Adds the true levels of a further surface.
    void add_levels(const Field& surface);

    /// Splits the edges that a surface crosses, in the elements where it changes an output of `logic`. With
    /// `exact`, which is that surface, the new nodes lie on it and not on its chords.
    void cut_elements(int surface, const Function& logic, const Field* exact = nullptr);
    /// Splits those that it crosses between two nodes on the boundary.
    void cut_boundary(int surface);

    /// Halves the longer edges of the elements at some nodes and at their neighbours.
    void refine_around(std::span<const int> nodes);

    /// For each list of nodes, a number that stands for the outputs of `logic` there, which `classes` gets.
    /// Where a level is 0 at all of them, `tie_of(surface, centre)` gives its sign.
    LargeVector<int> classify(std::int64_t count,
                              const std::function<std::span<const int>(std::int64_t)>& nodes_at,
                              const Function& logic, std::vector<std::vector<bool>>& classes,
                              const std::function<double(int, const Point&)>& tie_of = {}) const;

    std::vector<std::vector<float>> levels;  ///< by surface and node
    std::vector<char> may_be_outer;          ///< by node, once the outside is cut away

private:
    using Edge = std::pair<int, int>;

    [[nodiscard]] bool crosses(int surface, std::span<const int> nodes) const;
    /// For nodes that are all but on it, since a boundary's condition may allow very little.
    void move_on_to(const Field& surface, std::span<const int> nodes);
    /// Whether moving a surface's cut of an edge to its `near` end would change the gap to another surface.
    [[nodiscard]] bool bounds_thin_layer(int surface, int near, int far) const;
    /// The ends of some edges that a surface is taken to pass through.
    [[nodiscard]] std::vector<int> find_touched(int surface, std::span<const Edge> edges) const;
    void split(int surface, LargeVector<Edge> edges, const Field* exact);
    /// How far along each edge the surface lies.
    [[nodiscard]] std::vector<double> find_shares(int surface, std::span<const Edge> edges,
                                                  const Field* exact) const;
    void add_nodes(std::span<const Edge> edges, std::span<const double> shares);
    /// The edges are sorted, and their new nodes begin at `first`. The filter only saves time.
    template <class Filter>
    void split_edges(std::span<const Edge> edges, int first, const Filter& may_be_split);

    std::vector<double> scales_;  ///< by surface, what its levels were divided by
};

}  // namespace tecido
