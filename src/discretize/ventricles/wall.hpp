#pragma once

#include "geometry/mesh/tissue_mesh.hpp"
#include "geometry/vectors.hpp"
#include "geometry/voxels/voxel_grid.hpp"
#include "linalg/sparse/sparse_matrix.hpp"

namespace tecido {

/// A piece of a solid's surface.
struct WallFace {
    int size = 0;                              ///< its corners
    std::array<int, 4> nodes = {};             ///< at each corner; a voxel's face has that voxel at all four
    std::array<std::int64_t, 4> corners = {};  ///< numbers that faces share where they touch
    Point centre_mm = {};
    Vector outwards = {};
    double area_mm2 = 0;
};

/// Nodes with symmetric couplings.
struct WallGraph {
    IndexLists neighbours;
    std::vector<float> couplings;  ///< beside the neighbours; empty if all are 1

    WallGraph() = default;
    /// The matrix has no diagonal.
    explicit WallGraph(const SparseMatrix& matrix);

    [[nodiscard]] int nodes() const { return neighbours.size(); }
    /// Calls `visit(neighbour, coupling)`.
    template <class Visit>
    void around(int node, const Visit& visit) const {
        for (std::int64_t at = neighbours.first[node]; at < neighbours.first[node + 1]; ++at)
            visit(neighbours.entries[at], couplings.empty() ? 1.0F : couplings[at]);
    }
    /// The sum of the neighbours' values times their couplings.
    template <class Number>
    [[nodiscard, gnu::always_inline]] Number pull(int node, const Number* values) const {
        const std::span<const int> near = neighbours[node];
        if (couplings.empty() && near.size() == 6)  // most voxels
            return (values[near[0]] + values[near[1]]) + (values[near[2]] + values[near[3]]) +
                   (values[near[4]] + values[near[5]]);
        Number sum = 0;
        around(node, [&](int other, float coupling) { sum += coupling * values[other]; });
        return sum;
    }
};

/// A solid of voxels or elements, as Laplace's equation sees it. Its nodes have numbers of its own.
struct Wall : WallGraph {
    std::vector<Site> sites;
    std::vector<WallFace> faces;
    double spacing_mm = 0;
    bool is_of_voxels = false;
    /// By a site's `node`; -1 outside the wall. A mesh's node on no solid has the nearest of the wall's.
    std::vector<int> node_of_site;
    PointBounds bounds_mm;
    /// Points in a mesh's large elements. With the nodes, they leave no gap of `lattice_spacing_mm`.
    std::vector<Point> filling_mm;

    [[nodiscard]] double size_mm() const { return length_of(difference(bounds_mm.high, bounds_mm.low)); }
    /// That at which the shape as a whole is studied: about 1.4 mm in a human heart.
    [[nodiscard]] double lattice_spacing_mm() const;
    /// Those where a condition holds: at all corners of a mesh's face, and at the centre of a voxel's.
    [[nodiscard]] std::vector<int> select_faces(const Field& where) const;

    [[nodiscard]] double area_of(std::span<const int> some_faces) const;
    [[nodiscard]] std::vector<Point> centres_of(std::span<const int> some_faces) const;
    /// By area.
    [[nodiscard]] Point centroid_of(std::span<const int> some_faces) const;
};

/// Gives each node whose value is not known that of the fewest steps away, if any can be reached.
template <class Value, class Test>
void spread(const IndexLists& neighbours, std::span<Value> values, const Test& is_known) {
    std::vector<int> queue;
    for (int node = 0; node < neighbours.size(); ++node) {
        if (is_known(values[node])) continue;
        for (const int other : neighbours[node]) {
            if (is_known(values[other])) queue.push_back(other);
        }
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
        for (const int other : neighbours[queue[next]]) {
            if (is_known(values[other])) continue;
            values[other] = values[queue[next]];
            queue.push_back(other);
        }
    }
}

/// Of the voxels, or of the mesh's solids, less those where `outside` holds.
Wall wall_of(VoxelShape shape, const std::optional<Field>& outside = {});
Wall wall_of(const TissueMesh& tissue, const std::optional<Field>& outside = {});

/// For the key of a cache.
std::string identity_of(const Wall& wall);

}  // namespace tecido
