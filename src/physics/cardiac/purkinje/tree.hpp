#pragma once

#include <filesystem>

#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// A Purkinje tree, which may have loops. Its edges are the lines of a mesh, whose tags name its branches.
struct Tree {
    Mesh lines;
    int root = 0;
    std::vector<int> ends;  ///< the nodes that may be junctions

    [[nodiscard]] int nodes() const { return lines.nodes(); }
    [[nodiscard]] int edges() const { return lines.elements(); }
    [[nodiscard]] int other_end(int edge, int node) const {
        return lines.corners_of(edge)[0] + lines.corners_of(edge)[1] - node;
    }
    [[nodiscard]] double length_mm(int edge) const;
    [[nodiscard]] double length_mm() const;
    [[nodiscard]] IndexLists edges_at_nodes() const {
        return lines.elements_at_nodes([](int /*edge*/) { return true; });
    }

    /// Gives the new node.
    int extend(int from, const Point& point_mm, int tag = 0);
    /// Makes the ends the nodes that have one edge, but for the root.
    void find_ends();
    /// Cuts longer edges evenly. The nodes keep their numbers, and the new ones follow.
    void subdivide(double longest_mm);
};

/// Shortest paths along a tree.
class TreePaths {
public:
    /// `is_cut` is by edge, or empty.
    explicit TreePaths(const Tree& tree, const std::vector<bool>& is_cut = {});

    struct Step {
        int node;
        int edge;  ///< that leads to it; -1 for a source
    };
    /// Lowers each node's value to that of a source, plus the distance from there over the velocity. Gives
    /// the sources and the nodes that were lowered, in the order of their values.
    std::vector<Step> spread(std::span<double> values, std::span<const int> sources,
                             double velocity = 1) const;

private:
    struct Way {
        Step step;
        double length_mm;
    };

    std::vector<int> first_way_ = {0};
    std::vector<Way> ways_;
};

/// The lines of a mesh file, with points that coincide joined and repeated edges dropped. Its root is the
/// first node.
struct TreeFile {
    Tree tree;
    std::vector<int> node_of_point;  ///< for each of the file's points; -1 if it is on no line
    bool marks_junctions = false;    ///< the tree has its ends from the file
};

TreeFile read_tree_file(const std::filesystem::path& path, const Place& named_at, double unit_mm);

}  // namespace tecido
