#include <numbers>

#include "geometry/fitted/fitted_mesh.hpp"
#include "geometry/fitted/grading.hpp"

namespace tecido {

namespace {

/// The share of a small ball round one of its nodes that an element fills.
double filled_share(const FittedMesh& mesh, const FittedMesh::Element& element, int node) {
    std::array<Vector, 3> ways = {};
    for (auto way = ways.begin(); const int other : mesh.nodes_of(element)) {
        const Vector edge_mm = difference(mesh.points_mm[other], mesh.points_mm[node]);
        if (other != node) *way++ = times(1 / length_of(edge_mm), edge_mm);
    }
    const auto [a, b, c] = ways;
    return (mesh.lattice.dimension == 2
                ? std::atan2(length_of(cross(a, b)), dot(a, b))
                : std::atan2(std::abs(dot(cross(a, b), c)), 1 + dot(a, b) + dot(b, c) + dot(c, a))) /
           (2 * std::numbers::pi);
}

}  // namespace

std::vector<int> find_singular_nodes(const FittedMesh& mesh) {
    struct Surroundings {
        int part = 0;
        bool is_rim = false;
        double filled = 0;
    };
    std::map<int, Surroundings> outer;
    for (const FittedMesh::Side& side : mesh.sides) {
        for (const int node : std::span(side.nodes).first(mesh.lattice.dimension)) {
            Surroundings& own = outer.try_emplace(node, Surroundings{side.part}).first->second;
            own.is_rim = own.is_rim || own.part != side.part;
        }
    }
    for (const FittedMesh::Element& element : mesh.elements) {
        for (const int node : mesh.nodes_of(element)) {
            if (const auto own = outer.find(node); own != outer.end())
                own->second.filled += filled_share(mesh, element, node);
        }
    }
    std::vector<int> nodes;
    for (const auto& [node, own] : outer) {
        if (own.filled > (own.is_rim ? 0.4 : 0.6)) nodes.push_back(node);
    }
    return nodes;
}

}  // namespace tecido
