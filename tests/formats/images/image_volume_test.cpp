#include "formats/images/image_volume.hpp"

#include <gmock/gmock.h>
#include <zlib.h>

#include "base/refused.hpp"
#include "formats/input_samples.hpp"
#include "formats/mesh_files.hpp"
#include "geometry/voxels/voxel_centres.hpp"

namespace tecido {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

class LabelFiles : public InputSamples {
protected:
    static VoxelImage voxels_in(const std::filesystem::path& path, std::optional<double> unit_mm = {}) {
        return voxels_of_labels(labels_of(read_image_volumes(path, {})[0]), {.unit_mm = unit_mm});
    }

    static std::string deflated(const std::string& bytes) {
        std::string result(100, '\0');
        uLongf size = result.size();
        compress(reinterpret_cast<Bytef*>(result.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
                 bytes.size());
        return result.substr(0, size);
    }
};

TEST_F(LabelFiles, NrrdIsReadInEveryEncoding) {
    const std::string header =
        "NRRD0004\n# any\ntype: short\nendian: big\ndimension: 3\nspace: LPS\nsizes: 2 1 2\n"
        "space directions: (0,-2,0) (2, 0, 0) (0,0,2)\nspace origin: (10,20,30)\nSegment0_Name:=left wall\n"
        "Segment0_LabelValue:=300\nencoding: ";
    const std::string values = packed<std::int16_t>(std::endian::big, {1, 0, 2, 300});
    put("a.raw", "skip" + values);
    const std::array files = {header + "raw\n\n" + values, header + "ASCII\n\n1 0\n2 300\n",
                              header + "gzip\n\n" + deflated(values),
                              header + "raw\nbyte skip: -1\ndata file: a.raw\n"};
    for (const std::string& bytes : files) {
        const VoxelImage image = voxels_in(put("a.nrrd", bytes));
        EXPECT_THAT(image.tags, ElementsAre(1, 2, 300));
        EXPECT_THAT(voxel_centre_mm(image, 2), is_at({10, 18, 32}));
        EXPECT_THAT(image.tag_names, ElementsAre(Pair("left wall", 300)));
        read_damaged("a.nrrd", bytes, [](const auto& path) { expect_consistent(read_mesh(path, {}, 1)); });
    }
    EXPECT_REFUSED(voxels_in(put("a.nrrd", header + "bzip2\n\n")), "a.nrrd:12", "raw, gzip or ascii");
    EXPECT_REFUSED(voxels_in(put("a.nrrd", header + "raw\n\nshort")), "need 8 bytes, but 5 follow");
    EXPECT_REFUSED(voxels_in(put("a.nrrd", header + "text\n\n1 0\nx 3")), "a.nrrd:15", "\"x\"");
    EXPECT_REFUSED(voxels_in(put("a.nrrd", header + "gz\n\n" + deflated(values).substr(0, 9))), "cut short");
}

TEST_F(LabelFiles, NrrdTakesItsUnitFromTheHeaderOrTheUser) {
    const std::string header = "NRRD0001\ntype: uchar\nsizes: 1 1\nspacings: 5 5\nencoding: raw\n";
    EXPECT_DOUBLE_EQ(voxels_in(put("a.nrrd", header + "units: \"um\" \"um\"\n\n\1")).spacing_mm, 0.005);
    EXPECT_REFUSED(voxels_in(put("a.nrrd", header + "\n\1")), "geometry.unit");
}

TEST_F(LabelFiles, SlicersOverlappingSegmentsGoToTheSmallest) {
    const VoxelImage image = voxels_in(put(
        "a.seg.nrrd",
        "NRRD0004\ntype: uchar\nspace: LPS\nsizes: 2 3 1 1\nspace directions: none (1,0,0) (0,1,0) (0,0,1)\n"
        "Segment0_Name:=scar\nSegment0_Layer:=0\nSegment1_Name:=wall\nSegment1_Layer:=1\nencoding: "
        "ascii\n\n0 1 1 1 0 1"));
    EXPECT_THAT(image.tags, ElementsAre(2, 1, 2));
    EXPECT_THAT(image.tag_names, ElementsAre(Pair("scar", 1), Pair("wall", 2)));
}

TEST_F(LabelFiles, VtkImagesHaveVoxelsAboutPointsOrInCells) {
    const std::string legacy =
        "# vtk DataFile Version 3.0\nno DATASET POLYDATA\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 2 1 "
        "2\n"
        "SPACING 2 2 2\nORIGIN 10 20 30\nPOINT_DATA 4\nSCALARS a int\nLOOKUP_TABLE default\n0 0 3 4\n";
    const VoxelImage by_point = voxels_in(put("a.vtk", legacy), 1);
    EXPECT_THAT(by_point.tags, ElementsAre(3, 4));
    EXPECT_THAT(voxel_centre_mm(by_point, 1), is_at({12, 20, 32}));
    const Mesh nodes = read_mesh(path_of("a.vtk"), {}, 10);
    EXPECT_THAT(nodes.points.at(3), is_at({120, 200, 320}));
    EXPECT_THAT(nodes.node_data.at(0).values, ElementsAre(0, 0, 3, 4));

    const std::string xml =
        R"(<VTKFile type="ImageData"><ImageData Origin="10 20 30" Spacing="2 2 2" Direction="0 -1 0 1 0 0 0 0 1">
        <Piece Extent="1 2 0 1 0 2"><CellData><DataArray type="Int32" Name="a">5 6</DataArray></CellData></Piece>
        </ImageData></VTKFile>)";
    const VoxelImage by_cell = voxels_in(put("a.vti", xml), 1);
    EXPECT_THAT(by_cell.tags, ElementsAre(5, 6));
    EXPECT_THAT(voxel_centre_mm(by_cell, 1), is_at({9, 23, 33}));

    EXPECT_REFUSED(voxels_in(put("a.vtk", legacy.substr(0, legacy.size() - 2)), 1), "a.vtk:11",
                   "3 of the array's 4");
    for (const auto& [name, bytes] : {std::pair{"a.vtk", legacy}, {"a.vti", xml}})
        read_damaged(name, bytes, [](const auto& path) { expect_consistent(read_mesh(path, {}, 1)); });
}

}  // namespace
}  // namespace tecido
