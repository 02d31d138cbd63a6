#include "geometry/voxels/closed_surface.hpp"

#include "geometry/mesh/tissue_mesh.hpp"
#include "geometry/mesh/welding.hpp"

namespace tecido {

namespace {

using NodeTriple = std::array<int, 3>;

/// Renames the corners and sorts them, and drops the triangles that collapse.
void rename_corners(std::vector<NodeTriple>& triangles, const std::vector<int>& twins) {
    for (NodeTriple& triangle : triangles) {
        const auto [a, b, c] = std::array{twins[triangle[0]], twins[triangle[1]], twins[triangle[2]]};
        triangle = {std::min({a, b, c}), std::clamp(c, std::min(a, b), std::max(a, b)), std::max({a, b, c})};
    }
    std::erase_if(triangles, [](const NodeTriple& each) { return each[0] == each[1] || each[1] == each[2]; });
}

/// The edges that belong to an odd number of triangles.
std::vector<std::pair<int, int>> rim_edges(const std::vector<NodeTriple>& triangles) {
    std::vector<std::pair<int, int>> edges;
    for (const auto& [a, b, c] : triangles) edges.insert(edges.end(), {{a, b}, {b, c}, {a, c}});
    std::ranges::sort(edges);
    std::vector<std::pair<int, int>> rim;
    for (const std::pair<int, int>& edge : edges) {
        if (!rim.empty() && rim.back() == edge) {
            rim.pop_back();
        } else {
            rim.push_back(edge);
        }
    }
    return rim;
}

class JoinedNodes {
public:
    explicit JoinedNodes(std::size_t nodes) : parents_(nodes) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    int root(int node) {
        while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
        return node;
    }
    void join(int one, int other) {
        const int first = root(one);
        parents_[root(other)] = first;
    }

private:
    std::vector<int> parents_;
};

void weld_cracks(ClosedSurface& surface, double crack_mm) {
    std::vector<int> twins(surface.points_mm.size());
    std::iota(twins.begin(), twins.end(), 0);
    std::vector<int> nodes;
    std::vector<Point> places_mm;
    for (const auto& [from, to] : rim_edges(surface.triangles)) {
        nodes.insert(nodes.end(), {from, to});
        places_mm.insert(places_mm.end(), {surface.points_mm[from], surface.points_mm[to]});
    }
    const std::vector<int> near = find_twins(places_mm, crack_mm);
    for (std::size_t at = 0; at < nodes.size(); ++at) twins[nodes[at]] = nodes[near[at]];
    rename_corners(surface.triangles, twins);
}

/// Joins the edges of each rim to its centroid.
void add_caps(ClosedSurface& surface) {
    struct Rim {
        Point sum = {};
        double length = 0;
        int apex = 0;
    };
    std::vector<Point>& points = surface.points_mm;
    const std::vector<std::pair<int, int>> edges = rim_edges(surface.triangles);
    JoinedNodes joined(points.size());
    for (const auto& [from, to] : edges) joined.join(from, to);
    std::map<int, Rim> rims;
    for (const auto& [from, to] : edges) {
        Rim& rim = rims[joined.root(from)];
        const double length = length_of(difference(points[to], points[from])) + 1e-30;
        for (const int node : {from, to}) add_times(rim.sum, length / 2, points[node]);
        rim.length += length;
    }
    double longest = 0;
    for (auto& [node, rim] : rims) {
        rim.apex = static_cast<int>(points.size());
        points.push_back(times(1 / rim.length, rim.sum));
        if (rim.length > longest) surface.on_widest_rim_mm = points[node];
        longest = std::max(longest, rim.length);
    }
    for (const auto& [from, to] : edges)
        surface.triangles.push_back({from, to, rims[joined.root(from)].apex});
}

}  // namespace

ClosedSurface::ClosedSurface(const Mesh& mesh_mm, double crack_mm) : points_mm(mesh_mm.points) {
    for (int element = 0; element < mesh_mm.elements(); ++element) {
        if (dimension_of(mesh_mm.shapes[element]) != 2) continue;
        const std::span<const int> nodes = mesh_mm.corners_of(element);
        for (std::size_t last = 2; last < nodes.size(); ++last)
            triangles.push_back({nodes[0], nodes[last - 1], nodes[last]});
    }
    rename_corners(triangles, find_twins(mesh_mm));

    // A face that stands twice lies between two bodies, and cancels. But some files have all faces twice.
    std::ranges::sort(triangles);
    std::vector<NodeTriple> distinct = triangles;
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    if (2 * distinct.size() <= triangles.size()) triangles = std::move(distinct);

    weld_cracks(*this, std::min(crack_mm, 0.25 * median_edge(mesh_mm)));
    first_cap = triangles.size();
    add_caps(*this);
    JoinedNodes joined(points_mm.size());
    for (const auto& [a, b, c] : triangles) {
        joined.join(a, b);
        joined.join(a, c);
    }
    for (int node = 0; node < std::ssize(points_mm); ++node) shell_of_node.push_back(joined.root(node));
}

}  // namespace tecido
