#include <gmock/gmock.h>

#include "base/refused.hpp"
#include "formats/input_samples.hpp"
#include "formats/mesh_files.hpp"

namespace tecido {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

class SurfaceFiles : public InputSamples {
protected:
    Mesh read(std::string_view name, std::string_view bytes) { return read_mesh(put(name, bytes), {}, 1); }

    void expect_survival(std::string_view name, const std::string& bytes) {
        read_damaged(name, bytes,
                     [](const std::filesystem::path& path) { expect_consistent(read_mesh(path, {}, 1)); });
    }
};

TEST_F(SurfaceFiles, TextStlJoinsItsCornersAndNamesItsSolids) {
    const std::string text =
        "solid endo\nfacet normal nan 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 "
        "0\nendloop\nendfacet\n"
        "endsolid endo\nSOLID epi\nFACET NORMAL 0 0 1\nOUTER LOOP\nVERTEX 1 0 0\nVERTEX 1 1 -0\nVERTEX 0 1e0 "
        "0\n"
        "ENDLOOP\nENDFACET\nENDSOLID\n";
    const Mesh mesh = read("a.STL", text);
    EXPECT_THAT(mesh.corners, ElementsAre(0, 1, 2, 1, 3, 2));
    EXPECT_THAT(mesh.tags, ElementsAre(1, 2));
    EXPECT_THAT(mesh.tag_names, ElementsAre(Pair("endo", 1), Pair("epi", 2)));
    EXPECT_REFUSED(read("a.stl", text.substr(0, 64)), "a.stl:5", "ends where a coordinate");
    expect_survival("a.stl", text);
}

TEST_F(SurfaceFiles, BinaryStlMayStartLikeText) {
    const auto order = std::endian::little;
    const std::string bytes = fmt::format("{:80}", "solid") + packed<std::uint32_t>(order, {1}) +
                              packed<float>(order, {0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0}) + "xx";
    EXPECT_THAT(read("a.stl", bytes).points, ElementsAre(Point{0, 0, 0}, Point{2, 0, 0}, Point{0, 3, 0}));
    EXPECT_REFUSED(read("a.stl", bytes.substr(0, 120)), "byte 80", "announces 1 facets, but has room for 0");
    expect_survival("a.stl", bytes);
}

TEST_F(SurfaceFiles, PlyKeepsItsPropertiesInEveryEncoding) {
    const auto header = [](std::string_view format) {
        return fmt::format(
            "ply\nformat {} 1.0\ncomment any\nelement vertex 3\nproperty float y\nproperty float x\nproperty "
            "float nx\n"
            "property float quality\nelement face 1\nproperty list int int vertex_indices\nproperty list int "
            "int more\n"
            "property int region\nend_header\n",
            format);
    };
    const auto body = [](std::endian order) {
        return packed<float>(order, {0, 0, 9, 5, 0, 2, 9, 6, 3, 0, 9, 7}) +
               packed<int>(order, {3, 2, 1, 0, 1, 8, 4});
    };
    const std::string vertices = header("ascii") + "0 0 9 5\n0 2 9 6\n3 0 9 7\n";
    for (const std::string& bytes :
         {vertices + "3 2 1 0 1 8 4\n", header("binary_big_endian") + body(std::endian::big),
          header("binary_little_endian") + body(std::endian::little)}) {
        const Mesh mesh = read("a.ply", bytes);
        EXPECT_EQ(mesh.points.at(1), (Point{2, 0, 0}));
        EXPECT_THAT(mesh.corners, ElementsAre(2, 1, 0));
        EXPECT_THAT(names_of(mesh.node_data), ElementsAre("quality"));
        EXPECT_THAT(mesh.node_data.at(0).values, ElementsAre(5, 6, 7));
        EXPECT_THAT(mesh.element_data.at(0).values, ElementsAre(4));
        expect_survival("a.ply", bytes);
    }
    EXPECT_REFUSED(read("a.ply", vertices + "3 2 1 3 0 4\n"), "a.ply:17", "3 cannot be a vertex");
    EXPECT_REFUSED(read("a.ply", vertices), "announces 1", "only 0 follow");
}

TEST_F(SurfaceFiles, ObjCountsFromEitherEndAndTagsItsGroups) {
    const std::string text =
        "# any\nv 0 0 0 1 1 1\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1/1 3//1 4\ng base\nf -1 -2 \\\n "
        "-3\nl 1 3\n";
    const Mesh mesh = read("a.obj", text);
    EXPECT_THAT(mesh.shapes, ElementsAre(Shape::quadrilateral, Shape::triangle, Shape::line));
    EXPECT_THAT(mesh.corners, ElementsAre(0, 1, 2, 3, 3, 2, 1, 0, 2));
    EXPECT_THAT(mesh.tags, ElementsAre(0, 1, 1));
    EXPECT_THAT(mesh.tag_names, ElementsAre(Pair("base", 1)));
    EXPECT_REFUSED(read("a.obj", text + "f 1 2 5\n"), "a.obj:12", "one of the 4 vertices");
    expect_survival("a.obj", text);
}

TEST_F(SurfaceFiles, OtherFormatsGetTheCommandThatConvertsThem) {
    EXPECT_REFUSED(read_mesh("my heart's.off", {}, 1),
                   R"(meshio convert 'my heart'\''s.off' 'my heart'\''s.vtu')");
    EXPECT_REFUSED(read_mesh("heart.mha", {}, 1), "SimpleITK", "'heart.mha' 'heart.nrrd'");
}

}  // namespace
}  // namespace tecido
