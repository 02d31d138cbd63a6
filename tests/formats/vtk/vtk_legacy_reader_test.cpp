#include "formats/mesh_files.hpp"

#include <cmath>

#include "formats/vtk/vtk_samples.hpp"

namespace tecido {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string text_grid = R"(# vtk DataFile Version 3.0

ascii
DATASET UNSTRUCTURED_GRID
POINTS 4 float
0 0 0  1 0 0
0 1 0  0 0 +2.5e0
Cells 2 9
4 0 1 2 3
3 0 1 3
CELL_TYPES 2
10 5
CELL_DATA 2
SCALARS elem%20tag%zz int
LOOKUP_TABLE default
7 -8
vectors fibre double
1 0 0 nan 1 0
)";

const std::string text_polygons = R"(# vtk DataFile Version 5.1
title
ASCII
DATASET POLYDATA
FIELD FieldData 1
TimeValue 1 1 double
3
POINTS 5 float
0 0 0  2 0 0  2 1 0  1 2 0  0 1 0
METADATA
COMPONENT_NAMES

y

INFORMATION 1
NAME L2_NORM_RANGE LOCATION vtkDataArray
DATA 2 0 2.2

TRIANGLE_STRIPS 1 6
5 0 1 4 2 2
POLYGONS 3 9
OFFSETS vtktypeint64
0 5 9
CONNECTIVITY vtktypeint64
0 1 2 3 4  0 1 2 4
LINES 1 4
3 0 1 2
VERTICES 1 2
1 3
CELL_DATA 5
FIELD FieldData 3
labels 1 5 string
a

b%20c
POINTS
e
NULL_ARRAY
id 1 5 long
0 1 2 3 4
)";

template <class Value>
std::string big(const std::vector<Value>& values) {
    return stored_numbers(values, true) + "\n";
}

std::string binary_grid() {
    return "# vtk DataFile Version 5.1\nx\nBINARY\nDATASET UNSTRUCTURED_GRID\nPOINTS 2 double\n" +
           big<double>({0, 0, 0, 0.1, 2, 3}) + "CELLS 2 2\nOFFSETS vtktypeint64\n" +
           big<std::int64_t>({0, 2}) + "CONNECTIVITY vtktypeint32\n" + big<int>({1, 0}) + "CELL_TYPES 1\n" +
           big<int>({3}) +
           "POINT_DATA 2\nSCALARS blanks unsigned_char\nLOOKUP_TABLE colours\n \n\nLOOKUP_TABLE colours "
           "1\nrgba\n" +
           "COLOR_SCALARS colour 1\n\x05\xFF\nGLOBAL_IDS id vtkIdType\n" + big<int>({-1, 9}) +
           "FIELD f 5\nnames 1 2 string\n\xC1\n\x80\x40" + std::string(64, 'x') + "\nflag 1 2 bit\n\x40\n" +
           "s 1 2 short\n" + big<std::int16_t>({-2, 300}) + "u 1 2 unsigned_long\n" +
           big<std::uint64_t>({1, 1ULL << 40}) + "f 1 2 float\n" + big<float>({0.5F, -4});
}

class LegacyVtk : public VtkReading<read_legacy_vtk> {
protected:
    /// One cell, on nodes 0, 1, ...
    Mesh read_cell(int type, int nodes) {
        std::string points;
        std::string list;
        for (int node = 0; node < nodes; ++node) {
            points += fmt::format("{} 0 0\n", node);
            list += fmt::format(" {}", node);
        }
        return read(
            fmt::format("# vtk DataFile Version 2.0\n\nASCII\nDATASET UNSTRUCTURED_GRID\n"
                        "POINTS {0} int\n{1}CELL_TYPES 1\n{2}\nCELLS 1 {3}\n{0}{4}",
                        nodes, points, type, nodes + 1, list));
    }
};

TEST_F(LegacyVtk, ReadsATextGrid) {
    const Mesh mesh = read(text_grid);
    EXPECT_EQ(mesh.points[3], (Point{0, 0, 2.5}));
    EXPECT_THAT(mesh.shapes, ElementsAre(Shape::tetrahedron, Shape::triangle));
    EXPECT_THAT(mesh.corners, ElementsAre(0, 1, 2, 3, 0, 1, 3));
    EXPECT_THAT(mesh.tags, ElementsAre(0, 0));
    ASSERT_EQ(mesh.element_data.size(), 2U);
    EXPECT_EQ(mesh.element_data[0].name, "elem tag%zz");
    EXPECT_THAT(mesh.element_data[0].values, ElementsAre(7, -8));
    EXPECT_EQ(mesh.element_data[1].components, 3);
    EXPECT_TRUE(std::isnan(mesh.element_data[1].values[3]));
    EXPECT_THAT(take_warnings(), ElementsAre());
}

TEST_F(LegacyVtk, ReadsPointsAloneWithEveryKindOfAttribute) {
    const Mesh mesh = read(
        "# vtk DataFile Version 4.2\r\nx\r\nASCII\r\nDATASET POLYDATA\r\nPOINTS 1 float\r\n1 2 3\r\n"
        "POINT_DATA 1\r\nSCALARS s char 2\r\nLOOKUP_TABLE t\r\n206 -3\r\nLOOKUP_TABLE t 1\r\n0 0.5 1 1\r\n"
        "COLOR_SCALARS c 1\r\n0.027451\r\nNORMALS n float 0 0 1\r\nTEXTURE_COORDINATES uv 2 float 0 1\r\n"
        "TENSORS t float 1 2 3 4 5 6 7 8 9\r\nTENSORS6 u float 1 2 3 4 5 6\r\nPEDIGREE_IDS p "
        "string\r\na\r\n");
    EXPECT_EQ(mesh.elements(), 0);
    std::vector<int> components;
    components.reserve(mesh.node_data.size());
    for (const DataArray& array : mesh.node_data) components.push_back(array.components);
    ASSERT_THAT(components, ElementsAre(2, 1, 3, 2, 9, 6));
    EXPECT_THAT(mesh.node_data[0].values, ElementsAre(-50, -3));
    EXPECT_THAT(mesh.node_data[1].values, ElementsAre(7));
}

TEST_F(LegacyVtk, SplitsPolygonalDataAndRepeatsItsValues) {
    const Mesh mesh = read(text_polygons);
    EXPECT_THAT(mesh.corners, ElementsAre(0, 1, 1, 2,                 // the polyline
                                          0, 1, 2, 0, 2, 3, 0, 3, 4,  // the pentagon
                                          0, 1, 2, 4,                 // the quadrilateral
                                          0, 1, 4, 4, 1, 2));         // the strip
    ASSERT_EQ(mesh.element_data.size(), 1U);
    EXPECT_THAT(mesh.element_data[0].values, ElementsAre(1, 1, 2, 2, 2, 3, 4, 4));
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("vertices"), HasSubstr("TimeValue, labels")));
}

TEST_F(LegacyVtk, ReadsBinaryData) {
    const Mesh mesh = read(binary_grid());
    EXPECT_EQ(mesh.points[1], (Point{0.1, 2, 3}));
    EXPECT_THAT(mesh.corners, ElementsAre(1, 0));
    const std::vector<std::vector<double>> expected = {{' ', '\n'}, {5, 255},    {-1, 9},  {0, 1},
                                                       {-2, 300},   {1, 0x1p40}, {0.5, -4}};
    ASSERT_EQ(mesh.node_data.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(mesh.node_data[i].values, expected[i]);
}

TEST_F(LegacyVtk, ReordersPixelsAndVoxels) {
    EXPECT_THAT(read_cell(8, 4).corners, ElementsAre(0, 1, 3, 2));
    EXPECT_THAT(read_cell(11, 8).corners, ElementsAre(0, 1, 3, 2, 4, 5, 7, 6));
    EXPECT_THAT(read_cell(12, 8).corners, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

TEST_F(LegacyVtk, KeepsTheCornersOfHigherOrders) {
    EXPECT_THAT(read_cell(24, 10).corners, ElementsAre(0, 1, 2, 3));
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("only their corners")));
    EXPECT_THAT(read_cell(73, 18).shapes, ElementsAre(Shape::prism));
}

TEST_F(LegacyVtk, RefusesCellsThatItCannotUse) {
    EXPECT_REFUSED(read_cell(42, 4), ":11: CELL_TYPES[0]", "polyhedra", "Tetrahedralize");
    EXPECT_REFUSED(read_cell(15, 10), "type 15");
    EXPECT_REFUSED(read_cell(10, 5), "has 5 nodes, but needs 4");
    EXPECT_REFUSED(read_cell(24, 3), "at least 4");
    EXPECT_REFUSED(read_cell(7, 5), "no area");
    EXPECT_REFUSED(read_cell(7, 501), "Triangulate");
}

TEST_F(LegacyVtk, NamesTheLineOfAMistakeInText) {
    const auto changed = [&](const char* old, const char* text) {
        return read(with_change(text_grid, old, text));
    };
    EXPECT_REFUSED(changed("3 0 1 3", "3 0 1 4"), ":10: CELLS[8]", "from 0 to 3");
    EXPECT_REFUSED(changed("3 0 1 3", "3 0 1 0.5"), ":10:", "0.5 cannot be a node");
    EXPECT_REFUSED(changed("+2.5e0", "nan"), ":7:", "point 3");
    EXPECT_REFUSED(changed("+2.5e0", "2,5"), ":7:", "\"2,5\"");
    EXPECT_REFUSED(changed("POINTS 4", "POINTS 99999999999"), ":8:", "after 12 of");
    EXPECT_REFUSED(changed("POINTS 4", "POINTS 3"), ":7:", "count of POINTS");
    EXPECT_REFUSED(changed("Cells 2", "Cells 3"), ":8:", "2 cells, not 3");
    EXPECT_REFUSED(changed("2\n10 5", "1\n10"), ":11:", "1 types for 2 cells");
    EXPECT_REFUSED(changed("2 9\n4 0 1 2 3\n3 0 1 3", "2 10\n4 0 1 2 3\n3 0 1 3 0"), ":10:", "only 9");
    EXPECT_REFUSED(changed("CELL_TYPES 2\n10 5", ""), "no CELL_TYPES");
    EXPECT_REFUSED(changed("CELL_DATA", "POINT_DATA"), "elem tag", "2 points, but there are 4");
    EXPECT_REFUSED(changed("double", "real"), ":17:", "\"real\"");
    EXPECT_REFUSED(changed("nan 1 0\n", "nan"), ":18:", "the file ends");
    EXPECT_REFUSED(changed("Cells", "POINTS"), ":8:", "twice");
}

TEST_F(LegacyVtk, NamesTheArrayAndIndexOfAMistakeInBinary) {
    EXPECT_REFUSED(read(with_change(binary_grid(), big<int>({1, 0}), big<int>({1, -5}))),
                   "mesh: CONNECTIVITY[1]", "-5");
    EXPECT_REFUSED(read(with_change(binary_grid(), "POINTS 2", "POINTS 2000000000")), "mesh: POINTS",
                   "are left");
}

TEST_F(LegacyVtk, RefusesOtherFiles) {
    EXPECT_REFUSED(read(with_change(text_grid, "UNSTRUCTURED_GRID", "STRUCTURED_GRID")),
                   ":4:", "STRUCTURED_GRID", "ParaView");
    EXPECT_REFUSED(read("<?xml?>"), ".vtu");
    EXPECT_REFUSED(read(text_grid.substr(0, text_grid.find("POINTS"))), "no points");
}

TEST_F(LegacyVtk, SurvivesDamage) {
    for (const std::string& file : {text_grid, text_polygons, binary_grid()}) expect_robust(file, 300);
}

}  // namespace
}  // namespace tecido
