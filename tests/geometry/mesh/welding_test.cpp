#include "geometry/mesh/welding.hpp"

#include <gmock/gmock.h>

namespace tecido {
namespace {

using ::testing::ElementsAre;

/// Adds a square of two triangles, with four nodes of its own.
void add_own_square(Mesh& mesh, double x) {
    const int first = mesh.nodes();
    mesh.points.insert(mesh.points.end(), {{x, 0, 0}, {x + 1, 0, 0}, {x + 1, 1, 0}, {x, 1, 0}});
    mesh.add_element(Shape::triangle, std::array{first, first + 1, first + 2});
    mesh.add_element(Shape::triangle, std::array{first, first + 2, first + 3});
}

int nodes_when_joined(std::initializer_list<double> squares, std::vector<int> piece_starts) {
    Mesh mesh = {.piece_starts = std::move(piece_starts)};
    for (const double x : squares) add_own_square(mesh, x);
    weld_nodes(mesh, find_accidental_twins(mesh));
    return mesh.nodes();
}

TEST(Welding, JoinsPiecesButNoLineOfBlockOrBilayer) {
    EXPECT_EQ(nodes_when_joined({0, 1 + 1e-6}, {0, 4}), 6);
    EXPECT_EQ(nodes_when_joined({0, 1.01}, {0, 4}), 8);
    EXPECT_EQ(nodes_when_joined({0, 1}, {0}), 8);
    EXPECT_EQ(nodes_when_joined({0, 1, 2}, {0, 8}), 10);
    EXPECT_EQ(nodes_when_joined({0, 0}, {0, 4}), 8);
}

TEST(Welding, JoinsLooseElementsAndKeepsTheirData) {
    Mesh mesh = {.points = {{0, 0, 0}, {1, 0, 0}, {1, 0, 0}, {2, 0, 0}},
                 .node_data = {{"a", 1, {5, 6, 7, 8}}, {"set", 1, {0, 0, 1, 0}, {}, DataArray::Kind::set}}};
    mesh.add_element(Shape::line, std::array{0, 1});
    mesh.add_element(Shape::line, std::array{2, 3});
    weld_nodes(mesh, find_accidental_twins(mesh));
    EXPECT_THAT(mesh.points, ElementsAre(Point{0, 0, 0}, Point{1, 0, 0}, Point{2, 0, 0}));
    EXPECT_THAT(mesh.corners, ElementsAre(0, 1, 1, 2));
    EXPECT_THAT(mesh.node_data[0].values, ElementsAre(5, 6, 8));
    EXPECT_THAT(mesh.node_data[1].values, ElementsAre(0, 1, 0));
}

}  // namespace
}  // namespace tecido
