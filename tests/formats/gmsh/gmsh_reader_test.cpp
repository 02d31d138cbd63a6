#include "formats/mesh_files.hpp"

#include <gmock/gmock.h>

#include "base/refused.hpp"
#include "formats/input_samples.hpp"

namespace tecido {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::Pair;

std::string section(std::string_view name, std::string_view content) {
    return fmt::format("${0}\n{1}\n$End{0}\n", name, content);
}

std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
    return text.replace(text.find(old), old.size(), fresh);
}

// One mesh in each form: two tetrahedra in "wall", the second also in "scar"; a triangle in "endo" and
// "base"; and a point in "apex".
const std::string names =
    section("PhysicalNames", "5\n0 1 \"apex\"\n2 1 \"endo\"\n2 3 \"the base\"\n3 1 \"wall\"\n3 2 \"scar\"");
const std::string start2 = section("MeshFormat", "2.2 0 8");
const std::string nodes2 = section("Nodes", "5\n2000000000 1 1 1\n10 0 0 0\n20 1 0 0\n40 0 0 1\n30 0 1 0");
const std::string text2 = start2 + names + nodes2 +
                          section("Elements",
                                  "6\n1 15 2 1 7 20\n2 2 2 1 7 10 20 30\n3 2 2 3 7 10 20 30\n"
                                  "4 4 2 1 7 10 20 30 40\n5 4 2 1 8 20 30 40 2000000000\n"
                                  "6 4 4 2 8 1 -3 20 30 40 2000000000");
const std::string entities4 =
    section("Entities",
            "1 0 1 2\n7 1 0 0 1 1\n7 0 0 0 1 1 0 2 1 -3 0\n7 0 0 0 1 1 1 1 1 1 -7\n8 0 0 0 1 1 1 2 1 2 0");
const std::string text4 = section("MeshFormat", "4.1 0 8") + names + entities4 +
                          section("Nodes",
                                  "2 5 10 2000000000\n3 8 0 2\n2000000000\n40\n1 1 1\n0 0 1\n"
                                  "2 7 1 3\n10\n20\n30\n0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1") +
                          section("Elements",
                                  "4 4 1 6\n0 7 15 1\n1 20\n2 7 2 1\n2 10 20 30\n3 7 4 1\n4 10 20 30 40\n"
                                  "3 8 4 1\n6 20 30 40 2000000000");

class GmshFile : public InputSamples {
protected:
    Mesh mesh_of(std::string_view bytes) { return read_gmsh_mesh(put("a.msh", bytes), {}); }

    static std::string binary2(std::endian order) {
        const auto ints = [=](std::initializer_list<int> list) { return packed(order, list); };
        const auto node = [&](int number, std::initializer_list<double> at) {
            return ints({number}) + packed(order, at);
        };
        return section("MeshFormat", "2.2 1 8\n" + ints({1})) + names +
               section("Nodes", "5\n" + node(10, {0, 0, 0}) + node(50, {1, 1, 1}) + node(20, {1, 0, 0}) +
                                    node(30, {0, 1, 0}) + node(40, {0, 0, 1})) +
               section("Elements", "6\n" + ints({15, 1, 2, 1, 1, 7, 20}) + ints({2, 2, 2}) +
                                       ints({2, 1, 7, 10, 20, 30}) + ints({3, 3, 7, 10, 20, 30}) +
                                       ints({4, 3, 2}) + ints({4, 1, 7, 10, 20, 30, 40}) +
                                       ints({5, 1, 8, 20, 30, 40, 50}) + ints({6, 2, 8, 20, 30, 40, 50})) +
               section("NodeData", "1\n\"v\"\n0\n3\n0\n1\n1\n" + node(10, {2.5}));
    }

    template <class Size>
    static std::string binary4(std::endian order) {
        const auto ints = [=](std::initializer_list<int> list) { return packed(order, list); };
        const auto sizes = [=](std::initializer_list<Size> list) { return packed(order, list); };
        const auto entity = [&](int tag, std::initializer_list<int> groups) {
            return ints({tag}) + std::string(48, '\0') + sizes({static_cast<Size>(groups.size())}) +
                   ints(groups) + sizes({0});
        };
        return section("MeshFormat", fmt::format("4.1 1 {}\n", sizeof(Size)) + ints({1})) + names +
               section("Entities", sizes({1, 0, 1, 2}) + ints({7}) + std::string(24, '\0') + sizes({1}) +
                                       ints({1}) + entity(7, {1, 3}) + entity(7, {1}) + entity(8, {1, 2})) +
               section("Nodes", sizes({1, 5, 1, 5}) + ints({3, 7, 0}) + sizes({5, 5, 1, 2, 3, 4}) +
                                    packed<double>(order, {1, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1})) +
               section("Elements", sizes({4, 4, 1, 4}) + ints({0, 7, 15}) + sizes({1, 1, 2}) +
                                       ints({2, 7, 2}) + sizes({1, 2, 1, 2, 3}) + ints({3, 7, 4}) +
                                       sizes({1, 3, 1, 2, 3, 4}) + ints({3, 8, 4}) +
                                       sizes({1, 4, 2, 3, 4, 5}));
    }

    static std::vector<std::string> every_form() {
        return {text2,
                text4,
                binary2(std::endian::little),
                binary2(std::endian::big),
                binary4<std::uint64_t>(std::endian::little),
                binary4<std::uint32_t>(std::endian::big)};
    }
};

TEST_F(GmshFile, GivesOneMeshInEveryForm) {
    for (const std::string& bytes : every_form()) {
        const Mesh mesh = mesh_of(bytes);
        EXPECT_EQ(mesh.points, (std::vector<Point>{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 1}}));
        EXPECT_THAT(mesh.corners, ElementsAre(0, 1, 2, 0, 1, 2, 0, 1, 2, 3, 1, 2, 3, 4));
        EXPECT_THAT(mesh.tags, ElementsAre(11, 3, 1, 2));
        EXPECT_THAT(mesh.tag_names,
                    ElementsAre(Pair("endo", 11), Pair("scar", 2), Pair("the base", 3), Pair("wall", 1)));
        ASSERT_FALSE(mesh.node_data.empty());
        EXPECT_EQ(mesh.node_data.back().name, "apex");
        EXPECT_EQ(mesh.node_data.back().kind, DataArray::Kind::set);
        EXPECT_THAT(mesh.node_data.back().values, ElementsAre(0, 1, 0, 0, 0));
        EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("surface 1 has the tag 11")));
        ASSERT_EQ(mesh.further_tags.size(), 1);
        const std::vector<bool>& in_wall = mesh.further_tags.at(mesh.tag_names.at("wall"));
        EXPECT_EQ(std::count(in_wall.begin(), in_wall.end(), true), 1);
    }
}

TEST_F(GmshFile, TagsByEntityWithoutGroups) {
    const Mesh mesh = mesh_of(replaced(text4, entities4, ""));
    EXPECT_THAT(mesh.tags, ElementsAre(17, 7, 8));
    EXPECT_TRUE(mesh.tag_names.empty());
    EXPECT_TRUE(mesh.node_data.empty());
    EXPECT_THAT(take_warnings(), ::testing::Contains(HasSubstr("names are ignored")));
}

TEST_F(GmshFile, KeepsNamesAndTheUngroupedApart) {
    const Mesh mesh =
        mesh_of(start2 + section("PhysicalNames", "3\n1 5 \"empty\"\n2 4 \"lv\"\n3 5 \"lv\"") + nodes2 +
                section("Elements", "3\n1 2 2 4 1 10 20 30\n2 4 2 5 1 10 20 30 40\n3 1 2 0 5 10 20"));
    EXPECT_THAT(mesh.tags, ElementsAre(4, 5, 0));
    EXPECT_THAT(mesh.tag_names, ElementsAre(Pair("empty", 25), Pair("lv", 5), Pair("lv_4", 4)));
}

TEST_F(GmshFile, KeepsTheCornersOfHigherOrders) {
    const Mesh mesh = mesh_of(start2 + nodes2 +
                              section("Elements", "2\n1 11 0 10 20 30 40 10 10 10 10 10 10\n2 8 0 20 30 10"));
    EXPECT_THAT(mesh.shapes, ElementsAre(Shape::tetrahedron, Shape::line));
    EXPECT_THAT(mesh.corners, ElementsAre(0, 1, 2, 3, 1, 2));
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("higher order")));
}

TEST_F(GmshFile, ListsARepeatedElementOnce) {
    EXPECT_EQ(mesh_of(start2 + nodes2 + section("Elements", "2\n1 2 0 10 20 30\n2 2 0 30 20 10")).elements(),
              1);
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("1 elements repeat")));
}

TEST_F(GmshFile, JoinsPartitions) {
    const std::string parts = section("PartitionedEntities",
                                      "2\n0\n0 0 1 2\n7 3 1 2 1 2 0 0 0 1 1 0 1 1 0\n"
                                      "7 3 1 1 1 0 0 0 1 1 1 1 1 0\n8 3 1 1 2 0 0 0 1 1 1 1 1 0");
    EXPECT_THAT(mesh_of(replaced(text4, entities4, parts)).tags, ElementsAre(1, 1));
}

TEST_F(GmshFile, ReadsViews) {
    const std::string views = section("NodeData", "1\n\"v\"\n1\n0.0\n3\n0\n1\n1\n40 4") +
                              section("NodeData", "2\n\"v\"\n\"scheme\"\n0\n4\n0\n1\n1\n2\n10 1") +
                              section("NodeData", "1\n\"v\"\n0\n3\n7\n1\n0") +
                              section("ElementData", "1\n\"f\"\n0\n3\n0\n2\n3\n1 9 9\n6 5 6\n2 1 2");
    const Mesh mesh = mesh_of(text4 + section("Comments", "$Nodes") + text4 + views);
    ASSERT_EQ(mesh.node_data.size(), 3);
    EXPECT_THAT(mesh.node_data[0].values, ElementsAre(1, IsNan(), IsNan(), 4, IsNan()));
    EXPECT_EQ(mesh.node_data[1].name, "v_7");
    EXPECT_THAT(mesh.element_data.at(0).values, ElementsAre(1, 2, 1, 2, IsNan(), IsNan(), 5, 6));
    EXPECT_THAT(mesh_of(text2 + views).element_data.at(0).values,
                ElementsAre(1, 2, IsNan(), IsNan(), IsNan(), IsNan(), 5, 6));
    EXPECT_EQ(mesh_of(binary2(std::endian::big)).node_data.at(0).values[0], 2.5);
}

TEST_F(GmshFile, IsRefusedWhereItIsBroken) {
    EXPECT_REFUSED(mesh_of(replaced(text4, "4.1", "4")), "a.msh:2", "version 4,", "msh41");
    EXPECT_REFUSED(mesh_of("$NOD\n1\n"), "version 1");
    EXPECT_REFUSED(mesh_of("solid heart\n"), "$MeshFormat");
    EXPECT_REFUSED(mesh_of(start2 + nodes2), "no lines, faces or volumes");
    EXPECT_REFUSED(mesh_of(replaced(text2, nodes2, "")), "$Nodes must come before $Elements");
    EXPECT_REFUSED(mesh_of(replaced(text2, "$Nodes\n5", "$Nodes\n2000000000")), "a.msh:19", "only 5 follow");
    EXPECT_REFUSED(mesh_of(replaced(text2, "$Nodes\n5", "$Nodes\n4")), "a.msh:18", "$EndNodes");
    EXPECT_REFUSED(mesh_of(replaced(text4, "2 5 10", "2 6 10")), "6 nodes, but the blocks hold 5");
    EXPECT_REFUSED(mesh_of(replaced(text2, "40 0 0 1", "30 0 0 1")), "node 30 is listed twice");
    EXPECT_REFUSED(mesh_of(replaced(text2, "40 0 0 1", "40 0 nan 1")), "a.msh:17", "a coordinate");
    EXPECT_REFUSED(mesh_of(replaced(text2, "1 7 20\n", "1 7 21\n")), "a.msh:22", "no node 21");
    EXPECT_REFUSED(mesh_of(replaced(text2, "1 7 20\n", "1 7 20 30\n")), "a.msh:22", "the end of the line");
    EXPECT_REFUSED(mesh_of(replaced(text2, "1 15 2", "1 34 2")), "type 34");
    EXPECT_REFUSED(mesh_of(text2 + "$Comments\n"), "has no end");
    EXPECT_REFUSED(mesh_of(text2 + section("Nodes", "0")), "differs");
    EXPECT_REFUSED(mesh_of(text2 + section("ElementData", "0\n0\n3\n0\n1\n1\n9 1")), "no element 9");
}

TEST_F(GmshFile, CannotAskForMemoryOutOfAllProportion) {
    std::string nodes = "20000";
    for (int node = 1; node <= 20000; ++node) nodes += fmt::format("\n{} 0 0 0", node);
    std::string text = start2 + section("Nodes", nodes);
    for (int step = 0; step < 1000; ++step)
        text += section("NodeData", fmt::format("0\n0\n3\n{}\n9\n0", step));
    EXPECT_REFUSED(mesh_of(text), "memory");
}

TEST_F(GmshFile, IsReadOrRefusedWhenDamaged) {
    const std::string view = section("ElementData", "1\n\"f\"\n0\n3\n0\n1\n1\n2 1");
    const auto read = [](const auto& path) { expect_consistent(read_gmsh_mesh(path, {})); };
    for (const std::string& bytes : every_form()) read_damaged("a.msh", bytes, read);
    read_damaged("a.msh", text4 + view, read);
}

}  // namespace
}  // namespace tecido
