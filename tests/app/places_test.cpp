#include <gmock/gmock.h>

#include "base/log.hpp"
#include "device/cpu_device.hpp"
#include "formats/vtk/vtk_writer.hpp"
#include "support/meshes.hpp"
#include "support/split_runs.hpp"

namespace tecido::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class PlacesFromFiles : public ::testing::Test {
protected:
    /// Two triangles across the block at some x, with arrays by node.
    [[nodiscard]] std::string plane_at(double x_mm, const std::vector<std::string>& arrays = {}) const {
        Mesh mesh{.points = {{x_mm, 0, 0}, {x_mm, 4, 0}, {x_mm, 4, 4}, {x_mm, 0, 4}}};
        mesh.add_element(Shape::triangle, std::array{0, 1, 2});
        mesh.add_element(Shape::triangle, std::array{0, 2, 3});
        const std::vector<float> values = {1, 2, 3, 4};
        std::vector<NodeField> fields;
        fields.reserve(arrays.size());
        for (const std::string& name : arrays) fields.push_back({name, values});
        const std::filesystem::path path = space_.out().parent_path() / fmt::format("plane{}.vtu", x_mm);
        VtuWriter(mesh, 1).write(path, fields, 1);
        return fmt::format("data.p={{file='{}', length_unit='mm'}}", path.string());
    }

    [[nodiscard]] std::string list(const std::string& name, const std::string& text,
                                   const char* keys = "") const {
        return fmt::format("data.p={{file='{}'{}}}", space_.write(name, text).string(), keys);
    }

    [[nodiscard]] std::vector<Point> selected(const std::string& where, const Overrides& overrides) const {
        const PreparedTissue prepared =
            space_.prepare(Overrides{"probes={}", "stimulus.s1.where=" + where} + overrides);
        std::vector<Point> points_mm;
        for (const Slot slot : prepared.plan().stimuli[0].slots)
            points_mm.push_back(prepared.solved().geometry().position_mm(slot));
        return points_mm;
    }

    [[nodiscard]] std::string refusal_of(const std::string& where, const Overrides& overrides) const {
        return refusal([&] { static_cast<void>(selected(where, overrides)); });
    }

    std::unique_ptr<Device> device_ = make_cpu_device();
    Workspace space_{*device_};
    std::string block_ = use_mesh(space_, box_mesh(Shape::tetrahedron, {8, 8, 8}, 0.5));
    std::string box_ = "geometry={size=['4 mm', '4 mm', '4 mm'], spacing='0.5 mm'}";
};

TEST_F(PlacesFromFiles, ASurfaceSelectsItsOwnNodesInEveryKindOfGeometry) {
    for (const Overrides& geometry :
         {Overrides{block_}, {block_, "geometry.refine=1"}, {block_, "geometry.spacing=0.5 mm"}, {box_}}) {
        const char* rule = geometry.back().starts_with("geometry.spacing") || geometry[0] == box_
                               ? "x < 0.3 [mm]"
                               : "x == 0";
        EXPECT_EQ(selected("p", geometry + Overrides{plane_at(0)}), selected(rule, geometry))
            << geometry.back();
    }
}

TEST_F(PlacesFromFiles, ASurfaceBetweenTheNodesTakesTheNearestLayer) {
    EXPECT_EQ(selected("p", {block_, plane_at(1.1)}), selected("x == 1 [mm]", {block_}));
    EXPECT_EQ(selected("p", {block_, plane_at(-0.1)}), selected("x == 0", {block_}));
    EXPECT_THAT(refusal_of("p", {block_, plane_at(-3)}), HasSubstr("lies on no node of the tissue"));
}

TEST_F(PlacesFromFiles, ArraysThatOnlyNumberTheNodesNeverSpreadOverASolid) {
    const std::vector<Point> face = selected("x == 0", {block_});
    EXPECT_EQ(selected("p", {block_, plane_at(0, {"GlobalNodeID", "GlobalElementID"})}), face);
    EXPECT_EQ(selected("p > 0", {block_, plane_at(0, {"GlobalNodeID"})}), face);
    EXPECT_EQ(selected("p > 0", {block_, plane_at(0, {"GlobalNodeID"}), "data.p.array=GlobalNodeID"}), face);
    EXPECT_EQ(selected("p", {block_, plane_at(0, {"voltage"}), "data.p.place=true"}), face);
    EXPECT_EQ(selected("p", {block_, plane_at(0, {"thickness"})}), face);
    take_warnings();
    EXPECT_GT(selected("p > 0", {block_, plane_at(0, {"voltage"}), "data.p.array=voltage"}).size(),
              face.size());
    EXPECT_THAT(take_warnings(), ::testing::Contains(HasSubstr("add place = true")));
}

TEST_F(PlacesFromFiles, ListsSelectTheirNodesAndATableAlsoItsRows) {
    const std::string table =
        list("p.csv", "name,x [mm],y [mm],z [um]\nRV apex,1.1,2,3000\nLV,4,4,4100\nfar,90,0,0\n");
    const Point apex = {1, 2, 3};
    const Point corner = {4, 4, 4};
    take_warnings();
    EXPECT_THAT(selected("p", {block_, table}), ::testing::UnorderedElementsAre(apex, corner));
    EXPECT_THAT(take_warnings(), ::testing::Contains(HasSubstr("1 of its 3 points lie far")));
    EXPECT_THAT(selected("p_RV_apex", {block_, table}), ElementsAre(apex));
    EXPECT_THAT(selected("p_LV", {box_, table}), ElementsAre(Point{3.75, 3.75, 3.75}));
    EXPECT_EQ(selected("distance(p_far) < 86.01 [mm]", {block_, table}).size(), 8U);
    EXPECT_THAT(selected("p", {block_, list("p.pts", "1\n1000 2000 3000\n")}), ElementsAre(apex));
    EXPECT_THAT(selected("p", {block_, list("p.txt", "1000 2000 3000\n", ", place=true")}),
                ElementsAre(apex));
    EXPECT_THAT(selected("p", {block_, list("n.txt", "728\n", ", place=true")}), ElementsAre(corner));
    for (const char* row : {"1000,2000,3000\r\n", "# apex\n1000,5; 2000; 3000\n", "1000\t2000\t3000"})
        EXPECT_THAT(selected("p", {block_, list("p.csv", row)}), ElementsAre(apex)) << row;
    EXPECT_THAT(selected("p", {block_, list("n.csv", "node\n728\n")}), ElementsAre(corner));
}

TEST_F(PlacesFromFiles, BadListsAndDistancesAreRefusedWithTheirPlace) {
    EXPECT_THAT(refusal_of("p", {block_, list("n.csv", "node\n3\n729\n")}),
                ::testing::AllOf(HasSubstr("n.csv:3"), HasSubstr("no node 729")));
    EXPECT_THAT(refusal_of("p", {block_, list("p.csv", "x,y\n1,2\n")}), HasSubstr("z"));
    EXPECT_THAT(refusal_of("p", {box_, list("p.csv", "x,y,z\n1,2,3\n")}), HasSubstr("have no unit"));
    EXPECT_THAT(refusal_of("p", {box_, list("p.txt", "1 2 3\n")}), HasSubstr("add place = true"));
    EXPECT_THAT(refusal_of("distance(x) < 1 [mm]", {}), HasSubstr("needs a place or a condition"));
    EXPECT_THAT(refusal_of("distance(x < 0) < 1 [mm]", {}), HasSubstr("holds nowhere"));
    EXPECT_THAT(refusal_of("x > 0", {"geometry.level_set=distance(x < 1 [mm]) - 2 [mm]"}),
                HasSubstr("cannot help to define the tissue"));
}

TEST_F(PlacesFromFiles, APlaceServesAsScarAsAnElectrodeAndInALevelSet) {
    const Overrides none = {"probes={}", "stimulus={}"};
    EXPECT_EQ(space_.prepare(none + Overrides{block_, plane_at(0), "region.a={where='p', scar=true}"})
                  .geometry()
                  .nodes(),
              8 * 81);
    EXPECT_EQ(space_.prepare(none + Overrides{box_, plane_at(0), "geometry.level_set=distance(p) - 1 [mm]"})
                  .geometry()
                  .nodes(),
              2 * 64);
    const PreparedTissue bidomain = space_.prepare(
        none + Overrides{block_, plane_at(0), "physics=bidomain",
                         "tissue={intracellular='0.1 S/m', extracellular='0.2 S/m'}",
                         "stimulus.a={where='p', duration='1 ms', extracellular_current='1 uA'}",
                         "ground.g.where=x == 4 [mm]"});
    EXPECT_EQ(bidomain.plan().extracellular->electrodes.at(0).slots.size(), 81U);
}

TEST_F(PlacesFromFiles, SurfacesOfVentriclesMayBePlaces) {
    for (const std::string& geometry : {block_, box_}) {
        const Overrides wall = {
            geometry, plane_at(0), "data.q" + plane_at(4).substr(6),
            "ventricles={endocardium.where='p', epicardium.where='q', base.where='z > 3.9 [mm]', "
            "apex=['2 mm', '2 mm', '0 mm']}"};
        EXPECT_EQ(selected("transmural < 0.45", wall), selected("x < 1.8 [mm]", {geometry}));
    }
}

TEST_F(PlacesFromFiles, ABorderZoneCountsFromTheElementsOfATag) {
    Mesh mesh = box_mesh(Shape::tetrahedron, {8, 2, 2}, 0.5);
    for (int element = 0; element < mesh.elements(); ++element)
        mesh.tags[element] = mesh.centre_of(element)[0] < 1.5 ? 4 : 1;
    const Overrides infarct = {use_mesh(space_, mesh), "data.core.tags=[4]"};
    for (const char* distance : {"distance(tag == 4)", "geodesic_distance(core)"})
        EXPECT_EQ(selected(fmt::format("abs({} - 1 [mm]) < 1 [um]", distance), infarct),
                  selected("x == 2.5 [mm]", infarct));
}

TEST_F(PlacesFromFiles, ASubdividedCaseKeepsThePlaceAndMeasuresFinely) {
    const Overrides coarse = {"geometry={size=['4 mm', '1 mm'], spacing='0.5 mm'}", "method.resolution=auto",
                              "tissue.conductivity=0.01 S/m", list("p.csv", "x [mm],y [mm]\n0.25,0.25\n")};
    const std::vector<Point> voxel = selected("p", coarse);
    EXPECT_GT(voxel.size(), 1U);
    EXPECT_EQ(voxel, selected("x < 0.5 [mm] and y < 0.5 [mm]", coarse));
    const auto within = static_cast<double>(selected("distance(p) < 2.3 [mm]", coarse).size());
    EXPECT_NEAR(static_cast<double>(selected("geodesic_distance(p) < 2.3 [mm]", coarse).size()), within,
                0.02 * within);
}

TEST_F(PlacesFromFiles, ARunWithAPlaceResumesAsItsSavedCaseSays) {
    const Overrides run = {box_, plane_at(0), "probes={}", "stimulus.s1.where=p",
                           "output.checkpoint_every=1 ms"};
    run_into(space_, "first", run + Overrides{"time.end=1 ms"});
    EXPECT_EQ(run_into(space_, "first", run + Overrides{"time.end=2 ms", "data.p.place=true"},
                       {.resume = folder_of(space_, "first")})
                  .steps,
              50);
}

}  // namespace
}  // namespace tecido::testing
