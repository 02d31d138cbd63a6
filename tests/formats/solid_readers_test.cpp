#include <gmock/gmock.h>

#include "base/inputs.hpp"
#include "base/refused.hpp"
#include "formats/input_samples.hpp"
#include "formats/mesh_files.hpp"

namespace tecido {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class SolidFiles : public InputSamples {
protected:
    Mesh read(std::string_view name, std::string_view bytes) { return read_mesh(put(name, bytes), {}, 1); }

    static std::string item(std::string_view dimensions, std::string_view numbers) {
        return fmt::format(R"(<DataItem Dimensions="{}">{}</DataItem>)", dimensions, numbers);
    }

    /// Two tetrahedra as the first grid, with some attributes, and then further grids.
    static std::string xdmf(std::string_view attributes, std::string_view grids = "") {
        return fmt::format(
            "<Xdmf><Domain><Grid>\n<Topology "
            "TopologyType='Tetrahedron'>{}</Topology>\n<Geometry>{}</Geometry>\n{}</Grid>\n{}</Domain></"
            "Xdmf>",
            item("2 4", "0 1 2 3 1 2 3 4"), item("5 3", "0 0 0 1 0 0 0 1 0 0 0 1 1 1 1"), attributes, grids);
    }
};

TEST_F(SolidFiles, TetgenTakesRegionsAndFaceMarkersAsTags) {
    const std::string nodes =
        "# any\n4 3 0 1\n1 0 0 0 5\n2 1 0 0 5 # more\n3 0 1 0\n\n4 0 0 1 0\n# the end\n";
    put("a.1.node", nodes);
    put("a.1.face", "2 1\n1 1 2 3 0\n2 1 2 4 2\n");
    const InputLog log;
    const Mesh mesh = read("a.1.ele", "1 4 1\n1 4 3 2 1 2\n");
    EXPECT_EQ(log.files.size(), 3);
    EXPECT_THAT(mesh.corners, ElementsAre(3, 2, 1, 0, 0, 1, 3));
    EXPECT_THAT(mesh.tags, ElementsAre(2, 12));
    EXPECT_THAT(mesh.node_data.at(0).values, ElementsAre(5, 5, 0, 0));
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("surface 2 has the tag 12")));
    read_damaged("a.1.node", nodes, [](const auto& path) { expect_consistent(read_mesh(path, {}, 1)); });
    EXPECT_REFUSED(read("a.1.ele", "1 4 0\n1 0 1 2 3\n"), "a.1.ele:2", "from 1 to 4");
    EXPECT_REFUSED(read("a.1.ele", "2 4 0\n1 4 1 2 3\n"), "announces 2 elements");
    EXPECT_REFUSED(read("b.node", nodes), "cannot read", "b.ele");
}

TEST_F(SolidFiles, TetgenMayBePackedAsChasteDoes) {
    const auto order = std::endian::little;
    put("a.node", "3\t2\t0\t0\tBIN\n" + packed<double>(order, {0, 0, 1, 0, 0, 2}) + "#\n# any");
    const Mesh mesh =
        read("a.ele", "1\t3\t1\tBIN\n" + packed<int>(order, {2, 0, 1}) + packed<double>(order, {7}));
    EXPECT_EQ(mesh.points.at(2), (Point{0, 2, 0}));
    EXPECT_THAT(mesh.corners, ElementsAre(2, 0, 1));
    EXPECT_THAT(mesh.tags, ElementsAre(7));
}

TEST_F(SolidFiles, XdmfMatchesMeshTagsByTheirCorners) {
    const auto tags = [](const char* type, const std::string& corners, const std::string& values) {
        return fmt::format(
            "<Grid><xi:include/><Topology TopologyType='{}'>{}</Topology><Attribute Name='f' "
            "Center='Cell'>{}</Attribute></Grid>\n",
            type, corners, values);
    };
    const std::string text =
        xdmf("", tags("Triangle", item("3 3", "0 1 2 1 2 3 0 1 3"), item("3 1", "4 0 18446744073709551615")) +
                     tags("Tetrahedron", item("2 4", "4 3 2 1 3 0 1 2"), item("2", "6 5")));
    const Mesh mesh = read("a.xdmf", text);
    EXPECT_THAT(mesh.shapes, ElementsAre(Shape::tetrahedron, Shape::tetrahedron, Shape::triangle));
    EXPECT_THAT(mesh.tags, ElementsAre(5, 6, 4));
    EXPECT_THAT(mesh.element_data.at(0).values, ElementsAre(5, 6, 4));
    read_damaged("a.xdmf", text, [](const auto& path) { expect_consistent(read_mesh(path, {}, 1)); });
}

TEST_F(SolidFiles, XdmfReadsDolfinsCheckpoints) {
    const auto function = [](const char* family, int degree, const std::string& items) {
        return fmt::format(
            "<Attribute Name='u' Center='Other' ElementFamily='{}' ElementDegree='{}'>{}</Attribute>", family,
            degree, items);
    };
    const Mesh mesh = read(
        "a.xdmf", xdmf(function("CG", 1, item("8 1", "4 3 2 1 3 2 1 0") + item("5 1", "10 11 12 13 14")) +
                       function("DG", 0, item("4 1", "2 3 0 1") + item("4 1", "5 6 7 8"))));
    EXPECT_THAT(mesh.node_data.at(0).values, ElementsAre(14, 13, 12, 11, 10));
    EXPECT_THAT(mesh.element_data.at(0).values, ElementsAre(7, 8, 5, 6));
    EXPECT_TRUE(read("a.xdmf", xdmf(function("RT", 1, ""))).node_data.empty());
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("is left out")));
}

TEST_F(SolidFiles, XdmfNamesTheLineOfDamage) {
    EXPECT_REFUSED(read("a.xdmf", xdmf("<Attribute Name='u'>" + item("4", "1 2 3 4") + "</Attribute>")),
                   "a.xdmf:4", "4 nodes, but there are 5");
    EXPECT_REFUSED(read("a.xdmf", xdmf("", "<Grid><Geometry>" + item("3", "1 2 3") + "</Geometry></Grid>")),
                   "a.xdmf:5", "other points");
    put("a.h5", "no HDF5");
    EXPECT_REFUSED(
        read("a.xdmf",
             xdmf("<Attribute><DataItem Dimensions='5' Format='HDF'>a.h5:/u</DataItem></Attribute>")),
        "a.xdmf:4", "a.h5 is cut short");
}

}  // namespace
}  // namespace tecido
