#include "geometry/mesh/refinement.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "geometry/mesh/shape_faces.hpp"
#include "geometry/mesh/solid_samples.hpp"
#include "geometry/vectors.hpp"

namespace tecido {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using Kind = DataArray::Kind;
using NodeSet = std::set<int>;

/// With its sign, for flat faces.
double volume_of(const Mesh& mesh, int element) {
    double volume = 0;
    for (const std::vector<int>& ring : face_rings(mesh.shapes[element])) {
        const auto at = [&](std::size_t corner) {
            return mesh.points[mesh.corners_of(element)[ring[corner]]];
        };
        for (std::size_t next = 2; next < ring.size(); ++next)
            volume += dot(at(0), cross(at(next - 1), at(next))) / 6;
    }
    return volume;
}

/// The faces that belong to one solid alone.
std::set<NodeSet> open_faces(const Mesh& mesh) {
    std::set<NodeSet> faces;
    for (int element = 0; element < mesh.elements(); ++element) {
        for (const std::vector<int>& ring : face_rings(mesh.shapes[element])) {
            NodeSet face;
            for (const int corner : ring) face.insert(mesh.corners_of(element)[corner]);
            if (faces.erase(face) == 0) faces.insert(face);
        }
    }
    return faces;
}

void expect_filled(const Mesh& mesh, double volume) {
    double sum = 0;
    for (int element = 0; element < mesh.elements(); ++element) {
        EXPECT_GT(volume_of(mesh, element), 0) << element;
        sum += volume_of(mesh, element);
    }
    EXPECT_NEAR(sum, volume, 1e-10);
    EXPECT_EQ(std::set(mesh.points.begin(), mesh.points.end()).size(), mesh.points.size());
}

TEST(Refinement, FillsEverySolidWithChildrenThatFitTogether) {
    for (const Shape shape : all_solids) {
        const Mesh mesh = box_of_solids(shape, {2, 2, 1});
        const Mesh fine = refine_mesh(mesh);
        EXPECT_EQ(fine.elements(), mesh.elements() * (shape == Shape::pyramid ? 10 : 8));
        EXPECT_EQ(std::ranges::count(fine.shapes, shape),
                  mesh.elements() * (shape == Shape::pyramid ? 6 : 8));
        EXPECT_TRUE(std::equal(mesh.points.begin(), mesh.points.end(), fine.points.begin()));
        const Mesh finer = refine_mesh(fine);
        expect_filled(finer, 4);
        EXPECT_EQ(open_faces(finer).size(), 16 * open_faces(mesh).size());
    }
}

TEST(Refinement, KeepsMixedShapesJoinedAndSurfacesOnTheirFaces) {
    Mesh mesh = box_of_solids(Shape::hexahedron, {1, 1, 1});
    mesh.points.insert(mesh.points.end(), {{0.5, 0.5, 2}, {0.5, -1, 1.5}, {2, 0, 0}, {2, 0, 1}});
    mesh.add_element(Shape::pyramid, std::array{4, 5, 7, 6, 8});
    mesh.add_element(Shape::tetrahedron, std::array{4, 5, 8, 9});
    mesh.add_element(Shape::prism, std::array{1, 10, 3, 5, 11, 7});
    mesh.add_element(Shape::quadrilateral, std::array{3, 1, 0, 2}, 7);
    mesh.add_element(Shape::triangle, std::array{9, 5, 4}, 7);
    const Mesh fine = refine_mesh(mesh);
    const std::set<NodeSet> faces = open_faces(fine);
    EXPECT_EQ(faces.size(), 4 * open_faces(mesh).size());
    ASSERT_EQ(std::ranges::count(fine.tags, 7), 8);
    for (int element = fine.elements() - 8; element < fine.elements(); ++element) {
        EXPECT_TRUE(
            faces.contains(NodeSet(fine.corners_of(element).begin(), fine.corners_of(element).end())));
    }
}

TEST(Refinement, DoesNotLetTetrahedraDecay) {
    const auto worst_quality = [](const Mesh& mesh) {
        double worst = HUGE_VAL;
        for (int element = 0; element < mesh.elements(); ++element) {
            double longest = 0;
            for (const int from : mesh.corners_of(element)) {
                for (const int to : mesh.corners_of(element)) {
                    longest = std::max(longest, length_of(difference(mesh.points[from], mesh.points[to])));
                }
            }
            worst = std::min(worst, volume_of(mesh, element) / std::pow(longest, 3));
        }
        return worst;
    };
    for (const auto& nodes : {std::array{0, 1, 2, 3}, {0, 2, 3, 1}, {0, 3, 1, 2}}) {
        Mesh mesh = {.points = {{0, 0, 0}, {1, 0.1, 0}, {1.2, 0.9, 0}, {0.1, 1, 0.6}}};
        mesh.add_element(Shape::tetrahedron, nodes);
        const double at_first = worst_quality(mesh);
        for (int level = 0; level < 4; ++level) mesh = refine_mesh(mesh);
        EXPECT_GT(worst_quality(mesh), 0.99 * at_first);
    }
}

TEST(Refinement, KeepsTheJointsOfABilayerWhole) {
    Mesh mesh = {.points = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}, {5, 5, 5}}};
    mesh.add_element(Shape::line, std::array{3, 0}, 1);  // a joint
    mesh.add_element(Shape::line, std::array{0, 1}, 2);  // an edge
    mesh.add_element(Shape::line, std::array{5, 6}, 3);  // a free branch
    mesh.add_element(Shape::triangle, std::array{0, 1, 2}, 4);
    mesh.add_element(Shape::triangle, std::array{3, 4, 5}, 5);
    mesh.tag_names = {{"joint", 1}};
    mesh.element_data = {{"pair", 2, {1, -1, 2, -2, 3, -3, 4, -4, 5, -5}}};
    const Mesh fine = refine_mesh(mesh);
    EXPECT_THAT(fine.tags, ElementsAre(1, 2, 2, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5));
    EXPECT_THAT(fine.corners_of(0), ElementsAre(3, 0));
    EXPECT_EQ(fine.nodes(), 7 + 6 + 1);
    EXPECT_EQ(fine.corners_of(1)[1], fine.corners_of(5)[1]);
    EXPECT_EQ(fine.tag_names, mesh.tag_names);
    for (std::size_t element = 0; element < fine.tags.size(); ++element) {
        EXPECT_EQ(fine.element_data[0].values[2 * element + 1], -fine.tags[element]);
    }
}

TEST(Refinement, RefinesCollapsedElementsAsTheShapesTheyAre) {
    const std::vector<std::pair<Shape, std::array<int, 8>>> collapses = {
        {Shape::prism, {0, 1, 2, 2, 3, 4, 5, 5}},
        {Shape::pyramid, {0, 1, 2, 3, 4, 4, 4, 4}},
        {Shape::tetrahedron, {0, 1, 2, 2, 3, 3, 3, 3}}};
    for (const auto& [shape, corners] : collapses) {
        const Mesh proper = box_of_solids(shape, {2, 1, 1});
        Mesh mesh = {.points = proper.points};
        for (int element = 0; element < proper.elements(); ++element) {
            std::array<int, 8> nodes = corners;
            for (int& node : nodes) node = proper.corners_of(element)[node];
            mesh.add_element(Shape::hexahedron, nodes);
        }
        const Mesh fine = refine_mesh(mesh);
        expect_filled(fine, 2);
        EXPECT_EQ(open_faces(fine).size(), 4 * open_faces(proper).size());
    }
}

TEST(Refinement, SurvivesAnyRepeatedNodes) {
    Mesh mesh = box_of_solids(Shape::hexahedron, {1, 1, 1});
    const CounterRandom random(2, "corners");
    for (int element = 0; element < 2000; ++element) {
        std::array<int, 8> nodes = {};
        for (int at = 0; at < 8; ++at)
            nodes[at] = static_cast<int>((1 + element % 8) * random.uniform(8 * element + at));
        mesh.add_element(static_cast<Shape>(element % 7), nodes);
    }
    const Mesh fine = refine_mesh(mesh);
    EXPECT_EQ(std::ranges::min(fine.corners), 0);
    EXPECT_EQ(std::ranges::max(fine.corners), fine.nodes() - 1);
    EXPECT_LT(fine.nodes(), 256);  // at most one for each set of the cube's corners
    EXPECT_EQ(refine_mesh({}).nodes(), 0);
}

TEST(Refinement, AveragesNodeDataByItsKind) {
    Mesh mesh = box_of_solids(Shape::hexahedron, {2, 1, 1});
    const auto linear = [](const Point& point) { return dot(point, {1, 2, 4}); };
    const auto floor = [](const Point& point) { return point[2] == 0; };
    mesh.node_data = {at_nodes(mesh, Kind::numbers, linear), at_nodes(mesh, Kind::set, floor)};
    const Mesh fine = refine_mesh(mesh);
    EXPECT_EQ(fine.node_data[0].values, at_nodes(fine, Kind::numbers, linear).values);
    EXPECT_EQ(fine.node_data[1].values, at_nodes(fine, Kind::set, floor).values);
    EXPECT_EQ(fine.node_data[1].kind, Kind::set);

    Mesh lines = {.points = std::vector<Point>(4)};
    for (int node = 0; node < 3; ++node) lines.add_element(Shape::line, std::array{node, node + 1});
    lines.node_data = {{"fibre", 3, {20, 0, 0, -0.6, -0.8, 0, 0, 0, 0, 0, 0, 0}, {}, Kind::direction}};
    const std::vector<double> fibres = refine_mesh(lines).node_data[0].values;
    const double fifth = std::sqrt(0.2);
    EXPECT_THAT(
        std::span(fibres).subspan(12),
        Pointwise(DoubleNear(1e-12), std::vector<double>{2 * fifth, fifth, 0, -0.6, -0.8, 0, 0, 0, 0}));
}

}  // namespace
}  // namespace tecido
