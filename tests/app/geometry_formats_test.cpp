#include <gmock/gmock.h>

#include "device/cpu_device.hpp"
#include "support/cases.hpp"

namespace tecido::testing {
namespace {

class GeometryFormats : public ::testing::Test {
protected:
    /// The nodes of the tissue, and those that a stimulus with these keys reaches.
    [[nodiscard]] std::pair<int, int> nodes(const std::string& file, const std::string& keys,
                                            const std::string& stimulus = "where='x > -9 [mm]'",
                                            const Overrides& more = {}) const {
        const PreparedTissue prepared = space_.prepare(
            Overrides{fmt::format("geometry={{file='{}', unit='mm'{}}}", file, keys), "probes={}",
                      fmt::format("stimulus.s1={{duration='1 ms', current='1 A/F', {}}}", stimulus)} +
            more);
        return {prepared.geometry().nodes(), prepared.plan().stimuli[0].slots.size()};
    }

    std::unique_ptr<Device> device_ = make_cpu_device();
    Workspace space_{*device_};
};

TEST_F(GeometryFormats, AnElementIsInAllItsGmshGroups) {
    const std::string file = space_.write("a.msh",
                                          "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n2\n3 1 "
                                          "\"wall\"\n3 2 \"scar\"\n$EndPhysicalNames\n$Nodes\n12\n"
                                          "1 0 0 0\n2 0 1 0\n3 0 1 1\n4 0 0 1\n5 1 0 0\n6 1 1 0\n7 1 1 1\n8 "
                                          "1 0 1\n9 2 0 0\n10 2 1 0\n11 2 1 1\n12 2 0 1\n"
                                          "$EndNodes\n$Elements\n3\n1 5 2 1 1 1 2 3 4 5 6 7 8\n2 5 2 1 2 5 6 "
                                          "7 8 9 10 11 12\n3 5 2 2 2 5 6 7 8 9 10 11 12\n$EndElements\n");
    EXPECT_EQ(nodes(file, ", tags=['wall']", "tags=['scar']"), std::pair(12, 8));
    EXPECT_EQ(nodes(file, ", refine=1", "tags=['wall']"), std::pair(45, 45));
    EXPECT_EQ(nodes(file, ", spacing='0.5 mm', tags=['wall']", "tags=['scar']"), std::pair(16, 8));
    EXPECT_EQ(nodes(file, ", spacing='0.5 mm', tags=['scar']", "tags=['wall']"), std::pair(8, 8));
}

TEST_F(GeometryFormats, LooseElementsAreJoinedUnlessTheCaseSaysOtherwise) {
    const std::string file =
        space_.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\nf 4 5 6\n");
    const std::string rows = fmt::format("data.d='{}'", space_.write("d.dat", "0\n0\n0\n0\n1\n0\n").string());
    EXPECT_EQ(nodes(file, "", "where='d > 0.5'", {rows}), std::pair(4, 1));
    EXPECT_EQ(nodes(file, ", weld=false").first, 6);
}

TEST_F(GeometryFormats, AFilledSurfaceTakesItsOwnNodesAndAnImageAsData) {
    const std::string file = space_.write("a.obj",
                                          "v 0 0 0\nv 0 2 0\nv 0 2 2\nv 0 0 2\nv 2 0 0\nv 2 2 0\nv 2 2 2\nv "
                                          "2 0 2\nv 9 0 0\ng wall\nf 1 2 3 4\nf 5 6 7 8\n"
                                          "f 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\ng flap\nf 6 7 9\n");
    const Overrides data = {
        fmt::format("data.side='{}'", space_.write("s.vtx", "4\nintra\n0\n1\n2\n3\n").string()),
        fmt::format("data.lge='{}'", space_
                                         .write("l.nrrd",
                                                "NRRD0004\ntype: float\nsizes: 4 4 4\nspacings: 0.5 0.5 "
                                                "0.5\nspace origin: (0.25,0.25,0.25)\n"
                                                "encoding: raw\nendian: little\n\n" +
                                                    std::string(128, '\0') + std::string(128, '@'))
                                         .string())};
    EXPECT_EQ(nodes(file, ", spacing='0.5 mm', tags=['wall']", "where='side and lge > 1'", data),
              std::pair(64, 8));
    EXPECT_THAT(refusal([&] { static_cast<void>(nodes(file, ", spacing='0.5 mm'")); }),
                ::testing::HasSubstr("is open"));
}

}  // namespace
}  // namespace tecido::testing
