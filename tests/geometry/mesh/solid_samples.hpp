#pragma once

#include <array>

#include "base/random.hpp"
#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// A box of unit cubes from the origin, each cut into solids of one shape, all of positive volume. Each
/// element's tag is 1 + its cube's x.
inline Mesh box_of_solids(Shape shape, const std::array<int, 3>& cubes) {
    // Corner 8 is the cube's centre.
    static const std::map<Shape, std::vector<std::vector<int>>> cuts = {
        {Shape::tetrahedron,
         {{0, 1, 2, 6}, {0, 2, 3, 6}, {0, 3, 7, 6}, {0, 7, 4, 6}, {0, 4, 5, 6}, {0, 5, 1, 6}}},
        {Shape::pyramid,
         {{0, 1, 2, 3, 8},
          {7, 6, 5, 4, 8},
          {4, 5, 1, 0, 8},
          {5, 6, 2, 1, 8},
          {6, 7, 3, 2, 8},
          {7, 4, 0, 3, 8}}},
        {Shape::prism, {{0, 1, 2, 4, 5, 6}, {0, 2, 3, 4, 6, 7}}},
        {Shape::hexahedron, {{0, 1, 2, 3, 4, 5, 6, 7}}}};
    const int row = cubes[0] + 1;
    const int plane = row * (cubes[1] + 1);
    Mesh mesh;
    for (int z = 0; z <= cubes[2]; ++z) {
        for (int y = 0; y <= cubes[1]; ++y) {
            for (int x = 0; x <= cubes[0]; ++x) mesh.points.push_back({1.0 * x, 1.0 * y, 1.0 * z});
        }
    }
    for (int first = 0; first < plane * cubes[2]; ++first) {
        const auto [x, y, z] = mesh.points[first];
        if (x == cubes[0] || y == cubes[1]) continue;
        std::array<int, 9> cube = {first, first + 1, first + row + 1, first + row};
        for (int corner = 0; corner < 4; ++corner) cube[corner + 4] = cube[corner] + plane;
        cube[8] = mesh.nodes();
        if (shape == Shape::pyramid) mesh.points.push_back({x + 0.5, y + 0.5, z + 0.5});
        for (std::vector<int> nodes : cuts.at(shape)) {
            for (int& node : nodes) node = cube[node];
            mesh.add_element(shape, nodes, 1 + static_cast<int>(x));
        }
    }
    return mesh;
}

/// Moves the nodes of such a box at random, which warps its inner faces but keeps its outline.
inline Mesh shaken(Mesh mesh, const std::array<int, 3>& cubes) {
    const CounterRandom random(1, "shake");
    std::uint64_t draw = 0;
    for (Point& point : mesh.points) {
        for (int axis = 0; axis < 3; ++axis) {
            if (point[axis] > 0 && point[axis] < cubes[axis])
                point[axis] += 0.3 * (random.uniform(++draw) - 0.5);
        }
    }
    return mesh;
}

/// One value for each node, from its position.
template <class Formula>
DataArray at_nodes(const Mesh& mesh, DataArray::Kind kind, const Formula& formula) {
    DataArray array = {.name = "at nodes", .kind = kind};
    for (const Point& point : mesh.points) array.values.push_back(formula(point));
    return array;
}

inline constexpr std::array all_solids = {Shape::tetrahedron, Shape::pyramid, Shape::prism,
                                          Shape::hexahedron};

}  // namespace tecido
