#include "formats/mesh_files.hpp"

#include <zlib.h>

#include "formats/vtk/vtk_samples.hpp"

namespace tecido {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string text_piece = R"(<Piece NumberOfPoints="3" NumberOfCells="1">
<Points><DataArray type="Float32" NumberOfComponents="3" format="ascii">0 0 0
1 0 0 <!-- 5 -->
0 1 0<InformationKey name="L2_NORM_RANGE"><Value index="0">9</Value></InformationKey>
</DataArray></Points>
<Cells><DataArray type="Int64" Name="connectivity" format="ascii">0 1
2</DataArray><DataArray type="Int64" Name="offsets" format="ascii">3</DataArray>
<DataArray type="UInt8" Name="types" format="ascii">5</DataArray></Cells>
<PointData><Array type="String" Name="labels" format="ascii">97 0 0 0</Array></PointData>
<CellData><DataArray type="Float64" Name="a &amp; b" NumberOfComponents="2">4 -1</DataArray></CellData>
</Piece>
)";

std::string xml_grid(const std::string& pieces = text_piece) {
    return "<VTKFile type=\"UnstructuredGrid\"><UnstructuredGrid>" + pieces + "</UnstructuredGrid></VTKFile>";
}

std::string to_base64(const std::string& bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t first = 0; first < bytes.size(); first += 3) {
        const std::size_t count = std::min<std::size_t>(3, bytes.size() - first);
        unsigned bits = 0;
        for (std::size_t i = 0; i < 3; ++i) bits = bits << 8 | (i < count ? bytes[first + i] & 0xFF : 0);
        for (std::size_t i = 0; i < 4; ++i) text += i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}

/// Writes a tetrahedron with one array in some binary encoding.
struct BinarySample {
    enum Storage { inline_base64, appended_base64, appended_raw } storage = appended_raw;
    bool zlib = false;
    bool wide = false;
    bool big_endian = false;
    int last_corner = 3;
    std::string appended;

    [[nodiscard]] std::string header(const std::vector<std::uint64_t>& sizes) const {
        return wide ? stored_numbers(sizes, big_endian)
                    : stored_numbers<std::uint32_t>({sizes.begin(), sizes.end()}, big_endian);
    }

    [[nodiscard]] std::string encode(const std::string& plain) const {
        const auto coded = [&](const std::string& bytes) {
            return storage == appended_raw ? bytes : to_base64(bytes);
        };
        if (!zlib) return coded(header({plain.size()}) + plain);
        constexpr std::size_t block = 16;
        std::vector<std::uint64_t> sizes = {(plain.size() + block - 1) / block, block, plain.size() % block};
        std::string packed;
        for (std::size_t first = 0; first < plain.size(); first += block) {
            std::array<Bytef, 64> buffer = {};
            uLongf size = buffer.size();
            compress(buffer.data(), &size, reinterpret_cast<const Bytef*>(&plain[first]),
                     std::min(block, plain.size() - first));
            packed.append(buffer.begin(), buffer.begin() + size);
            sizes.push_back(size);
        }
        return coded(header(sizes)) + coded(packed);
    }

    template <class Value>
    std::string array(const char* type, const char* name, const std::vector<Value>& values) {
        const std::string data = encode(stored_numbers(values, big_endian));
        const std::string start = fmt::format(R"(<DataArray type="{}" Name="{}" )", type, name);
        if (storage == inline_base64) return start + "format=\"binary\">\n  " + data + "\n</DataArray>\n";
        appended += data;
        return start + fmt::format("format=\"appended\" offset=\"{}\"/>\n", appended.size() - data.size());
    }

    std::string file() {
        appended.clear();
        std::string xml =
            fmt::format(R"(<VTKFile type="UnstructuredGrid" byte_order="{}Endian" header_type="UInt{}"{}>)",
                        big_endian ? "Big" : "Little", wide ? 64 : 32,
                        zlib ? R"( compressor="vtkZLibDataCompressor")" : "");
        xml += R"(<UnstructuredGrid><Piece NumberOfPoints="4" NumberOfCells="1"><Points>)";
        xml +=
            array<double>("Float64", "Points", {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0.1}) + "</Points><Cells>";
        xml += array<int>("Int32", "connectivity", {0, 1, 2, last_corner});
        xml += array<std::int64_t>("Int64", "offsets", {4});
        xml += array<std::uint8_t>("UInt8", "types", {10}) + "</Cells><PointData>";
        xml += array<std::int16_t>("Int16", "n", {-1, '<', '_', 300}) +
               "</PointData></Piece></UnstructuredGrid>";
        if (storage == inline_base64) return xml + "</VTKFile>";
        return xml + fmt::format("<AppendedData encoding=\"{}\">\n _{}\n</AppendedData></VTKFile>",
                                 storage == appended_raw ? "raw" : "base64", appended);
    }
};

using XmlVtk = VtkReading<read_xml_vtk>;

TEST_F(XmlVtk, ReadsText) {
    const Mesh mesh = read(xml_grid());
    EXPECT_THAT(mesh.points, ElementsAre(Point{0, 0, 0}, Point{1, 0, 0}, Point{0, 1, 0}));
    EXPECT_THAT(mesh.shapes, ElementsAre(Shape::triangle));
    ASSERT_EQ(mesh.element_data.size(), 1U);
    EXPECT_EQ(mesh.element_data[0].name, "a & b");
    EXPECT_THAT(mesh.element_data[0].values, ElementsAre(4, -1));
    EXPECT_THAT(take_warnings(), ElementsAre(HasSubstr("labels")));
}

TEST_F(XmlVtk, ReadsEveryBinaryEncoding) {
    for (int i = 0; i < 24; ++i) {
        SCOPED_TRACE(i);
        BinarySample sample{static_cast<BinarySample::Storage>(i / 8), (i & 1) != 0, (i & 2) != 0,
                            (i & 4) != 0};
        const Mesh mesh = read(sample.file());
        EXPECT_EQ(mesh.points[3], (Point{0, 0, 0.1}));
        EXPECT_THAT(mesh.corners, ElementsAre(0, 1, 2, 3));
        EXPECT_THAT(mesh.node_data.at(0).values, ElementsAre(-1, '<', '_', 300));
    }
}

TEST_F(XmlVtk, JoinsPieces) {
    const std::string empty = R"(<Piece NumberOfPoints="0" NumberOfCells="0">
        <Points><DataArray type="Float32" format="appended" offset=""/></Points></Piece>)";
    const Mesh mesh = read(xml_grid(empty + text_piece + with_change(text_piece, "4 -1", "5 6") + empty));
    EXPECT_THAT(mesh.corners, ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_THAT(mesh.element_data.at(0).values, ElementsAre(4, -1, 5, 6));
    EXPECT_THAT(mesh.piece_starts, ElementsAre(0, 0, 3, 6));
    EXPECT_REFUSED(read(xml_grid(text_piece + with_change(text_piece, "&amp;", "or"))),
                   ":13:", "other arrays");
}

TEST_F(XmlVtk, GivesPolygonsTheirDataBeforeStrips) {
    const auto list = [](const char* name, const char* nodes, int end) {
        return fmt::format(R"(<{0}><DataArray type="Int32" Name="connectivity">{1}</DataArray>
            <DataArray type="Int32" Name="offsets">{2}</DataArray></{0}>)",
                           name, nodes, end);
    };
    const Mesh mesh = read(R"(<VTKFile type="PolyData"><PolyData>
        <Piece NumberOfPoints="4" NumberOfVerts="1" NumberOfStrips="1" NumberOfPolys="1">
        <CellData><DataArray type="Int32" Name="id">0 1 2</DataArray></CellData>
        <Points><DataArray type="Float32">0 0 0 1 0 0 0 1 0 1 1 0</DataArray></Points>)" +
                           list("Verts", "0", 1) + list("Strips", "0 1 2 3", 4) +
                           list("Polys", "0 1 3 2", 4) + "</Piece></PolyData></VTKFile>");
    EXPECT_THAT(mesh.shapes, ElementsAre(Shape::quadrilateral, Shape::triangle, Shape::triangle));
    EXPECT_THAT(mesh.element_data.at(0).values, ElementsAre(1, 2, 2));
}

TEST_F(XmlVtk, NamesTheLineOfAMistakeInText) {
    const auto changed = [&](const char* old, const char* text) {
        return read(with_change(xml_grid(), old, text));
    };
    EXPECT_REFUSED(changed("\n2<", "\n3<"), ":7: Cells/connectivity[2]", "from 0 to 2");
    EXPECT_REFUSED(changed("0 1 0<", "0 inf 0<"), ":4:", "point 2");
    EXPECT_REFUSED(changed("1 0 0 ", "1 x 0 "), ":3:", "\"x\"");
    EXPECT_REFUSED(changed("Points=\"3", "Points=\"2"), ":4:", "goes on after its 6");
    EXPECT_REFUSED(changed("Points=\"3", "Points=\"2000000000"), "after 9 of");
    EXPECT_REFUSED(changed("Points=\"3", "Points=\"-3"), ":1:", "NumberOfPoints");
    EXPECT_REFUSED(changed("Cells=\"1", "Cells=\"0"), "offsets", "goes on");
    EXPECT_REFUSED(changed("\"types\"", "\"kinds\""), "lacks the array Cells/types");
    EXPECT_REFUSED(changed("Float64", "Real"), ":10:", "Float64");
    EXPECT_REFUSED(changed("</Cells>", ""), ":11:", "malformed");
}

TEST_F(XmlVtk, NamesTheArrayOfAMistakeInBinary) {
    EXPECT_REFUSED(read(BinarySample{.last_corner = 4}.file()), "connectivity[3]", "from 0 to 3");
    for (const bool zlib : {false, true}) {
        const std::string file = BinarySample{.zlib = zlib}.file();
        EXPECT_REFUSED(read(with_change(file, "Points=\"4", "Points=\"3")), "Points", "96 bytes", "need 72");
        EXPECT_REFUSED(read(file.substr(0, file.find("\n</Appended") - 1)), "n: ", "end too early");
    }
    std::string damaged = BinarySample{.zlib = true}.file();
    damaged[damaged.find("\n</Appended") - 1] ^= 1;
    EXPECT_REFUSED(read(damaged), "block 0");
    EXPECT_REFUSED(read(with_change(BinarySample{BinarySample::inline_base64}.file(), "AAAA", "A*AA")),
                   "base64");
}

TEST_F(XmlVtk, BoundsWhatItsDataExpandTo) {
    BinarySample sample{.zlib = true, .wide = true};
    const std::string file = with_change(sample.file(), "Points=\"4", "Points=\"2000000000");
    EXPECT_REFUSED(read(with_change(file, sample.header({6, 16, 0}), sample.header({6, 8'000'000'000, 0}))),
                   "too short");
    const std::string points_again =
        R"(<DataArray type="Float64" NumberOfComponents="3" format="appended" offset="0"/></PointData>)";
    EXPECT_REFUSED(read(with_change(sample.file(), "</PointData>", points_again)), "overlap");
}

TEST_F(XmlVtk, RefusesOtherFiles) {
    EXPECT_REFUSED(read(with_change(BinarySample{.zlib = true}.file(), "ZLib", "LZ4")), "LZ4", "ZLib");
    EXPECT_REFUSED(read("<VTKFile type=\"PUnstructuredGrid\"/>"), "PUnstructuredGrid", "ParaView");
    EXPECT_REFUSED(read("<html/>"), "VTKFile");
    EXPECT_REFUSED(read("# vtk DataFile Version 3.0"), ".vtk");
}

TEST_F(XmlVtk, SurvivesDamage) {
    expect_robust(xml_grid(), 300);
    expect_robust(BinarySample{BinarySample::inline_base64}.file(), 300);
    expect_robust(BinarySample{BinarySample::appended_base64, true}.file(), 300);
    expect_robust(BinarySample{BinarySample::appended_raw, true, true}.file(), 300);
}

}  // namespace
}  // namespace tecido
