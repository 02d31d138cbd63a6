#include <gmock/gmock.h>

#include <numbers>

#include "app/examples.hpp"
#include "base/files.hpp"
#include "case/case_sections.hpp"
#include "device/disk_cache.hpp"
#include "discretize/ventricles/ventricle_fields.hpp"
#include "support/devices.hpp"
#include "support/meshes.hpp"
#include "support/program.hpp"

namespace tecido::testing {
namespace {

using ::testing::HasSubstr;

constexpr double degree = std::numbers::pi / 180;
constexpr FibreRule rule = {{60 * degree, -60 * degree}, {-20 * degree, 20 * degree}};

/// A cup: a tube from z = -40 to 0 with radii of 10 and 18 mm, closed by half a spherical shell.
double radius_in_cup(const Point& point) {
    return std::hypot(point[0], point[1], std::min(0.0, point[2] + 40));
}

VentricleSurfaces surfaces_of(const Wall& wall) {
    const WallLattice lattice(wall);
    return find_surfaces(wall, lattice, find_cavities(lattice)).value();
}

/// The cup, turned about x.
struct Cup {
    explicit Cup(double spacing_mm, double turn = 0) : turn_(turn) {
        const Source level = [this](const Site& site) {
            const Point own = upright(site.position_mm);
            return std::max({10 - radius_in_cup(own), radius_in_cup(own) - 18, own[2]});
        };
        wall = wall_of(VoxelShape{3,
                                  {-20, -20, -62},
                                  {40 / spacing_mm, (turn == 0 ? 40 : 70) / spacing_mm, 76 / spacing_mm},
                                  spacing_mm,
                                  Field::from_source(level, {})});
    }
    [[nodiscard]] Vector upright(const Vector& v) const {
        return {v[0], std::cos(turn_) * v[1] + std::sin(turn_) * v[2],
                std::cos(turn_) * v[2] - std::sin(turn_) * v[1]};
    }

    /// The worst errors halfway up the tube: of the coordinate, and of the directions in degrees.
    [[nodiscard]] std::array<double, 3> errors() const {
        const Ventricles ventricles(wall, WallLattice(wall), surfaces_of(wall), rule);
        std::array<double, 3> worst = {};
        for (int node = 0; node < wall.nodes(); ++node) {
            const Point at = upright(wall.sites[node].position_mm);
            if (std::abs(at[2] + 20) > 3) continue;
            const double radius = radius_in_cup(at);
            const double depth = std::log(radius / 10) / std::log(1.8);
            const double helix = (60 - 120 * depth) * degree;
            const Vector outwards = {at[0] / radius, at[1] / radius, 0};
            const Vector fibre = {-outwards[1] * std::cos(helix), outwards[0] * std::cos(helix),
                                  std::sin(helix)};
            Vector sheet = times(std::cos((40 * depth - 20) * degree), outwards);
            add_times(sheet, std::sin((40 * depth - 20) * degree), cross(outwards, fibre));
            const Ventricles::Local local = ventricles.at({std::array{node}, wall.sites[node].position_mm});
            const std::array errors = {std::abs(local.transmural - depth),
                                       std::asin(length_of(cross(upright(local.fibre), fibre))) / degree,
                                       std::asin(length_of(cross(upright(local.sheet), sheet))) / degree};
            for (int at_error = 0; at_error < 3; ++at_error)
                worst[at_error] = std::max(worst[at_error], errors[at_error]);
        }
        return worst;
    }

    Wall wall;

private:
    double turn_;
};

TEST(Ventricles, InATubeTheCoordinateIsLogarithmicAndFibresTurnWithIt) {
    const std::array<double, 3> coarse = Cup(1).errors();
    const std::array<double, 3> fine = Cup(0.5).errors();
    EXPECT_LT(fine[0], 0.04);
    EXPECT_LT(fine[0], 0.7 * coarse[0]);
    EXPECT_LT(fine[1], 6);
    EXPECT_LT(fine[2], 6);
}

TEST(Ventricles, TheBaseAndTheApexAreFoundWhicheverWayTheyLie) {
    const Cup cup(0.5, 0.6);
    const VentricleSurfaces surfaces = surfaces_of(cup.wall);
    EXPECT_TRUE(surfaces.right_endocardium.empty());
    const VentricleAxes axes = find_axes(cup.wall, surfaces, {});
    EXPECT_LT(length_of(cup.upright(axes.base_mm)), 1);
    EXPECT_LT(length_of(difference(cup.upright(axes.apex_mm), {0, 0, -58})), 1);
    EXPECT_LT(cup.errors()[1], 7);
}

TEST(Ventricles, InACupTheConsistentCoordinatesAreThoseOfArcLengthAngleAndDepth) {
    const Cup cup(0.5, 0.6);
    const Ventricles ventricles(cup.wall, WallLattice(cup.wall), surfaces_of(cup.wall), rule);
    for (int node = 0; node < cup.wall.nodes(); node += 7) {
        const Ventricles::Spot spot{std::span(&node, 1), cup.wall.sites[node].position_mm};
        const Point at = cup.upright(spot.position_mm);
        const double radius = radius_in_cup(at);
        const double arc_mm = radius * std::atan2(std::hypot(at[0], at[1]), std::max(0.0, -40 - at[2])) +
                              std::max(0.0, at[2] + 40);
        ASSERT_NEAR(ventricles.wall_apicobasal(spot), arc_mm / (40 + 90 * degree * radius), 0.035)
            << format_point(at);
        if (at[2] > -2 || at[2] < -45) continue;
        ASSERT_NEAR(ventricles.wall_transmural(spot), (radius - 10) / 8, 0.04);
        ASSERT_NEAR(ventricles.endocardial_depth_mm(spot), radius - 10, 0.3);
        // With the septum at -x and the base at +z, the front is at -y.
        const double turns = 5.0 / 6 - std::atan2(-at[1], -at[0]) / (360 * degree);
        ASSERT_NEAR(std::remainder(ventricles.rotational(spot) - turns, 1), 0, 0.01);
    }
}

TEST(Ventricles, LaplaceOnElementsIsExactForALinearField) {
    for (const Shape shape : {Shape::tetrahedron, Shape::hexahedron, Shape::prism}) {
        const TissueMesh tissue(box_mesh(shape, {8, 4, 4}, 1, true), false);
        const Wall wall = wall_of(tissue);
        const auto faces_at = [&](double x) {
            return wall.select_faces(
                Field::from_source([x](const Site& site) { return site.position_mm[0] == x; }, {}));
        };
        EXPECT_NEAR(wall.area_of(faces_at(8)), 16, 1e-9);
        const std::vector<float> values =
            solve_laplace(wall, std::array<WallBoundary, 2>{{{faces_at(8)}, {faces_at(0)}}})[0];
        const std::vector<Gradient> gradients = gradient_of(wall, values);
        for (int node = 0; node < wall.nodes(); ++node) {
            ASSERT_NEAR(values[node], wall.sites[node].position_mm[0] / 8, 1e-4);
            ASSERT_LT(length_of(difference(widened(gradients[node]), {0.125, 0, 0})), 1e-3);
        }
    }
}

/// The space of the example with two ventricles, on coarse voxels.
class TwoVentricles {
public:
    explicit TwoVentricles(const Overrides& overrides = {})
        : case_{parse_case_file(example_text("ventricular-ecg"), "heart.toml",
                                Overrides{"geometry.spacing=1.2 mm"} + overrides)} {
        fields_ = read_space(SpatialRoot(case_.settings), case_);
    }

    double at(const std::string& expression, const Point& point_mm) {
        const VoxelGrid grid(case_.anatomy.shape, 8);
        return fields_.read(expression, {}).field.at(grid.site(grid.nearest(point_mm).value()));
    }

    [[nodiscard]] const VentricleAxes& axes() const { return case_.anatomy.ventricles->axes(); }

private:
    SpatialCase case_;
    FieldReader fields_;
};

TEST(Ventricles, EachOfThreeWallsTurnsItsOwnWay) {
    TwoVentricles heart;
    const auto helix = [&](double x, double outwards) {
        return outwards * heart.at("atan(fibre_z / fibre_y)", {x, 0, -12}) / degree;
    };
    // The left free wall, the septum and the right free wall.
    for (const auto& [inner, outer] : {std::pair{24.5, 33.5}, {-24.5, -33.5}, {-53.0, -56.5}}) {
        EXPECT_GT(helix(inner, outer > 0 ? 1 : -1), 20) << inner;
        EXPECT_LT(helix(outer, outer > 0 ? 1 : -1), -20) << outer;
    }
    EXPECT_NEAR(helix(28.5, 1), 0, 12);
    EXPECT_LT(heart.at("right_ventricle", {30, 0, -12}), 0.01);
    EXPECT_GT(heart.at("right_ventricle", {-55, 0, -12}), 0.99);
    EXPECT_LT(heart.at("transmural", {-29, 0, -12}), 0.05);
    EXPECT_NEAR(heart.at("endocardial_depth / 1 [mm]", {30.1, 0, -12}), 6.3, 1);
    EXPECT_NEAR(heart.at("apicobasal", {0, 0, -75}), 0, 0.02);
}

/// The segments of the basal and the middle ring, the apical ring, the apex and the right free wall.
void expect_segments(TwoVentricles& heart, bool has_apex = true) {
    for (int sector = 0; sector < 6; ++sector) {
        // The right ventricle is at -x, and its junctions at about 70 degrees to either side.
        const double angle = std::array{88, 35, -35, -88, -150, 150}.at(sector) * degree;
        EXPECT_EQ(heart.at("aha", {-29 * std::cos(angle), -29 * std::sin(angle), -9}), 1 + sector);
        EXPECT_EQ(heart.at("aha", {-26 * std::cos(angle), -26 * std::sin(angle), has_apex ? -34.0 : -27.0}),
                  7 + sector);
    }
    EXPECT_EQ(heart.at("aha", {-55, 0, -12}), 0);
    if (!has_apex) return;
    for (int sector = 0; sector < 4; ++sector) {
        const double angle = 90 * (1 - sector) * degree;
        EXPECT_EQ(heart.at("aha", {-16 * std::cos(angle), -16 * std::sin(angle), -61}), 13 + sector);
    }
    EXPECT_EQ(heart.at("aha", {0, 0, -71}), 17);
}

TEST(Ventricles, TheConsistentCoordinatesGoThroughBothVentricles) {
    TwoVentricles heart;
    expect_segments(heart);
    for (const auto& [x, rotational] : {std::pair{29.0, 1.0 / 3}, {-29, 5.0 / 6}, {-55, 1.0 / 3}})
        EXPECT_NEAR(heart.at("rotational", {x, 0, -12}), rotational, 0.015) << x;
    EXPECT_GT(heart.at("rotational", {-40, -27, -12}), 0.45);
    EXPECT_LT(heart.at("rotational", {-40, 27, -12}), 0.22);
    EXPECT_GT(heart.at("wall_transmural", {-29, 0, -12}), 0.85);
    for (const double x : {-24.0, -34.2}) {
        EXPECT_LT(heart.at("wall_transmural", {x, 0, -12}), 0.25) << x;
        EXPECT_EQ(heart.at("transventricular", {x, 0, -12}), x < -29 ? 1 : 0);
    }
}

TEST(Ventricles, AreFoundWithValveRingsHolesOrAnOpenApex) {
    const std::string wall = "min(left_wall, right_wall)";
    const auto disc = [](const char* x_mm, const char* y_mm, const char* radius_mm) {
        return fmt::format("(((x - {} [mm])^2 + (y - {} [mm])^2) / ({} [mm])^2 - 1)", x_mm, y_mm, radius_mm);
    };
    // A roof over both cavities, with four valves in it.
    const std::string roof = fmt::format(
        "max(max(min(left_outer, right_outer) - 1, -z / 4 [mm] - 1), -min(min({}, {}), min({}, {})))",
        disc("8", "7", "12"), disc("0", "-14", "7"), disc("-43", "8", "7"), disc("-42", "-11", "5"));
    const std::string hole = "(1 - ((z + 30 [mm])^2 + y^2) / (4 [mm])^2 - max(0, x + 40 [mm]) / 1 [mm])";
    const std::string apical_cut = "(-z / 56 [mm] - 1)";
    for (const std::string& level_set :
         {fmt::format("min({}, {})", wall, roof), fmt::format("max({}, {})", wall, hole),
          fmt::format("max({}, {})", wall, apical_cut)}) {
        SCOPED_TRACE(level_set);
        TwoVentricles heart({"geometry.level_set=" + level_set});
        const bool has_apex = level_set.find(apical_cut) == std::string::npos;
        expect_segments(heart, has_apex);
        EXPECT_LT(length_of(difference(heart.axes().apex_mm, {0, 0, has_apex ? -76.0 : -56.0})), 4);
        EXPECT_NEAR(heart.at("wall_transmural", {29, 0, -20}), 0.55, 0.1);
    }
}

TEST(Ventricles, AreFoundWhereTheRightWallHangsTogetherOnlyByEdges) {
    TwoVentricles heart(
        {"geometry.spacing=2 mm",
         "define.right_outer=((x + 14 [mm]) / 41 [mm])^2 + (y / 33.1 [mm])^2 + (z / 64.1 [mm])^2"});
    EXPECT_TRUE(heart.axes().has_right_ventricle);
    EXPECT_GT(heart.axes().base_mm[2], -2);
    EXPECT_EQ(heart.at("aha", {-53, 0, -12}), 0);
    EXPECT_NEAR(heart.at("wall_apicobasal", {26, 0, -35}), 0.6, 0.06);
}

TEST(Ventricles, ABathOrWhatIsNotTheWallIsLeftOut) {
    TwoVentricles alone;
    const std::string whole = "geometry.level_set=-1";
    TwoVentricles in_bath({whole, "region.blood={where='min(left_wall, right_wall) >= 0', bath='0.7 S/m'}"});
    TwoVentricles chosen({whole, "ventricles.wall.where=min(left_wall, right_wall) < 0"});
    for (TwoVentricles* heart : {&in_bath, &chosen}) {
        for (const char* name : {"fibre_z", "transmural", "rotational"})
            EXPECT_EQ(heart->at(name, {29, 3, -20}), alone.at(name, {29, 3, -20})) << name;
        EXPECT_TRUE(std::isnan(heart->at("transmural", {0, 0, -20})));
        EXPECT_EQ(heart->at("aha + fibre_x", {0, 0, -20}), 0);
    }
}

TEST(Ventricles, ASingleOneTakesItsSeptumFromTheAortaOrFromAKey) {
    const std::string roof =
        "max(max(left_outer - 1, -z / 4 [mm] - 1), 1 - min(((x - 8 [mm])^2 + y^2) / (13 [mm])^2, ((x + 16 "
        "[mm])^2 + y^2) / (7 [mm])^2))";
    EXPECT_EQ(TwoVentricles({"geometry.level_set=min(left_wall, " + roof + ")"}).at("aha", {-29, 0, -9}), 2);
    EXPECT_NEAR(
        TwoVentricles({"geometry.level_set=left_wall", "ventricles.septum=['0 mm', '29 mm', '-20 mm']"})
            .at("rotational", {0, 29, -9}),
        5.0 / 6, 0.01);
}

TEST(Ventricles, AHoleInTheSeptumDoesNotMakeThemOne) {
    TwoVentricles heart(
        {"geometry.level_set=max(min(left_wall, right_wall), 1 - ((z + 22 [mm])^2 + y^2) / (4 [mm])^2 - "
         "max(0, abs(x + 28 [mm]) - 9 [mm]) / 1 [mm])"});
    EXPECT_TRUE(heart.axes().has_right_ventricle);
    expect_segments(heart);
}

TEST(Ventricles, ThePapillaryMusclesOfAStackAreNoValves) {
    TwoVentricles heart(
        {"geometry.level_set=min(left_wall, max(((x - 12 [mm])^2 + y^2) / (6 [mm])^2 - 1, left_outer - 1))"});
    EXPECT_TRUE(heart.axes().is_rightwards_assumed);
    EXPECT_GT(heart.axes().base_mm[2], -1);
}

TEST(Ventricles, ALandmarkOrABaseTurnsAStackOver) {
    const std::string stack = "geometry.level_set=max(left_wall, -z / 36 [mm] - 1)";
    EXPECT_LT(TwoVentricles({stack}).axes().apex_mm[2], -33);
    for (const char* key :
         {"ventricles.apex=['0 mm', '0 mm', '0 mm']", "ventricles.base.where=z < -35.9 [mm]"})
        EXPECT_LT(TwoVentricles({stack, key}).axes().base_mm[2], -33) << key;
    EXPECT_THAT(refusal([] { TwoVentricles({"ventricles.apex=['200 mm', '0 mm', '0 mm']"}); }),
                HasSubstr("Check its signs"));
}

TEST(Ventricles, AMirrorImageHasTheMirroredFibresAndSegments) {
    TwoVentricles heart;
    TwoVentricles mirrored({"ventricles.mirrored=true"});
    EXPECT_EQ(heart.at("aha", {0.6, -28, -12}), mirrored.at("aha", {0.6, 28, -12}));
    EXPECT_NEAR(heart.at("fibre_z / fibre_x", {0.6, -26, -12}),
                mirrored.at("fibre_z / fibre_x", {0.6, 26, -12}), 0.05);
}

TEST(Ventricles, WhatWasFoundInsteadIsDrawn) {
    const std::filesystem::path picture = cache_folder() / "ventricles.png";
    const std::string closed = "geometry.level_set=min(left_wall, max(left_outer - 1, -z / 6 [mm] - 1))";
    EXPECT_THAT(refusal([&] { TwoVentricles({closed}); }),
                ::testing::AllOf(HasSubstr("no cavity opens at a base"), HasSubstr(picture.string())));
    EXPECT_EQ(read_bytes(picture).substr(1, 3), "PNG");
}

TECIDO_ON_EACH_DEVICE(Bullseyes);

TEST_P(Bullseyes, HaveTheMeanOfEachSegment) {
    const Workspace space(device());
    const Overrides heart = {"geometry.spacing=1.5 mm",
                             "model={source='mitchell-schaeffer2003'}",
                             "region={}",
                             "tissue={conductivity='2 S/m'}",
                             "stimulus={s={where='aha == 17', duration='2 ms', current='60 A/F'}}",
                             "time.end=70 ms",
                             "output={extra_maps=['aha'], bullseye=['activation_ms', 'aha', 'alternans_ms'], "
                             "pictures=false, report=false}"};
    const std::string text(example_text("ventricular-ecg"));
    space.run(heart, text);
    const Columns table = read_csv(space.out() / "aha.csv");
    ASSERT_EQ(table.at("segment").size(), 17U);
    EXPECT_EQ(table.at("aha"), table.at("segment"));
    const std::vector<double>& times_ms = table.at("activation_ms");
    EXPECT_TRUE(times_ms[16] < times_ms[15] && times_ms[15] < times_ms[10] && times_ms[10] < times_ms[4]);
    EXPECT_NEAR(times_ms[4], times_ms[5], 1);
    EXPECT_TRUE(std::filesystem::exists(space.out() / "bullseye_activation_ms.png"));
    const CaseFile misspelt =
        parse_case_file(text, "heart.toml", heart + Overrides{"output.bullseye=['activation']"});
    EXPECT_THAT(refusal([&] { monodomain_physics.read(misspelt).prepare({device()}); }),
                HasSubstr("The maps are activation_ms"));
    EXPECT_THAT(refusal([&] { space.run({"output.bullseye=['activation_ms']"}); }),
                HasSubstr("Add a [ventricles]"));
}

using VentricleRuns = Program;

TEST_F(VentricleRuns, GoOnFromACheckpointWhoseBordersHaveShiftedALittle) {
    write("heart.toml", std::string(example_text("ventricular-ecg")));
    const auto run = [&](const std::string& border, const std::string& rest) {
        return tecido(
            "run heart.toml --set geometry.spacing=1.5mm --set method.resolution=grid --set "
            "output.pictures=false "
            "--set tissue={conductivity='\"1 S/m\"'} --set \"region={epi={where='transmural > " +
            border +
            "', model.source='courtemanche1998'}, infarct={where='x > 0 [mm] and z > -9 [mm] and transmural "
            "< " +
            border + "', scar=true}}\" " + rest);
    };
    ASSERT_EQ(run("0.6", "--out first --set time.end=5ms --set output.checkpoint_every=1s").status, 0)
        << read("stderr");
    ASSERT_EQ(run("0.597", "--out whole --set time.end=15ms").status, 0);
    ASSERT_EQ(run("0.597", "--out rest --resume first --set time.end=15ms").status, 0) << read("stderr");
    EXPECT_GT(read_json("rest/summary.json")["nodes"], read_json("first/summary.json")["nodes"]);
    EXPECT_NEAR(read_json("rest/summary.json")["activation"]["fraction"],
                read_json("whole/summary.json")["activation"]["fraction"], 2e-3);
    EXPECT_THAT(run("0.4", "--out far --resume first --set time.end=15ms").errors,
                HasSubstr("of another case"));
}

TEST_F(VentricleRuns, TakeTheSeptumAndPlacesFromTheLabelsOfAnImageAlsoInASweep) {
    ASSERT_EQ(tecido("new segmentation").status, 0);
    std::filesystem::copy(path("segmentation.nrrd"), path("other.nrrd"));
    write("left.toml", R"toml(physics = "monodomain"
geometry = {file = "segmentation.nrrd", spacing = "1.5 mm", tags = [2, 3], smooth = false}
ventricles.wall.where = "x^2 + y^2 < (36 [mm])^2 * (1 - (z / 84 [mm])^2)"
data.mask = {file = "segmentation.nrrd", tags = [3]}
region.by_mask.where = "mask"
region.by_tag.tags = [3]
model.source = "mitchell-schaeffer2003"
tissue.conductivity = "1 S/m"
method.resolution = "grid"
time.end = "1 ms"
output.pictures = false
)toml");
    ASSERT_EQ(tecido("sweep left.toml --out sweep --vary geometry.file=segmentation.nrrd,other.nrrd").status,
              0)
        << read("stderr");
    const Outcome outcome = tecido("run left.toml --out one");
    EXPECT_THAT(outcome.out, HasSubstr("the septum lies towards (-1.00"));
    const std::string regions = read("one/regions.csv");
    const auto nodes_of = [&](const std::string& name) {
        return std::stod(regions.substr(regions.find(name + ",activation_ms,") + name.size() + 15));
    };
    EXPECT_NEAR(nodes_of("by_mask") / nodes_of("by_tag"), 1, 0.1);
}

TEST_F(VentricleRuns, OfTheFirstReleaseKeepTheStepsOfThickSlices) {
    ASSERT_EQ(tecido("new segmentation").status, 0);
    const std::string run =
        "run segmentation.toml --set geometry.spacing=2mm --set method.resolution=grid --set "
        "output.pictures=false --set output.checkpoint_every=1s ";
    ASSERT_EQ(tecido(run + "--out old --set time.end=2ms --set geometry.smooth=false").status, 0)
        << read("stderr");
    ASSERT_EQ(tecido(run + "--out next --resume old --set time.end=3ms").status, 0) << read("stderr");
    std::string saved = read("old/case.toml");
    write("old/case.toml", saved.erase(saved.find("smooth = false"), 14));
    std::filesystem::remove(path("old/files.tecido"));
    ASSERT_EQ(tecido(run + "--out later --resume old --set time.end=3ms").status, 0) << read("stderr");
    EXPECT_EQ(read_json("later/summary.json")["nodes"], read_json("old/summary.json")["nodes"]);
}

TEST(Ventricles, SurfacesThatAreGivenAgreeWithThoseThatAreFound) {
    TwoVentricles found;
    TwoVentricles given({"ventricles.base.where=z > -0.1 [mm]",
                         "ventricles.endocardium.where=left_inner < 1.2",
                         "ventricles.right_endocardium.where=right_inner < 1.1 and left_inner > 1.2",
                         "ventricles.epicardium.where=right_inner >= 1.1 and left_inner > 1.2"});
    for (const Point& point : {Point{29, 0, -20}, Point{-29, 0, -20}, Point{-55, 0, -12}})
        EXPECT_NEAR(given.at("abs(fibre_z)", point), found.at("abs(fibre_z)", point), 0.02);
}

TEST(Ventricles, MistakesAreNamed) {
    const auto with = [](const std::string& change) { return refusal([&] { TwoVentricles({change}); }); };
    EXPECT_THAT(with("ventricles.base.where=z > 5 [mm]"), HasSubstr("selects no face"));
    EXPECT_THAT(with("ventricles.base.where=z < -70 [mm]"), HasSubstr("does not cut"));
    EXPECT_THAT(with("ventricles.base.where=transmural > 0"), HasSubstr("a name that follows from them"));
    EXPECT_THAT(with("ventricles.endocardium.where=left_inner < 1.2"), HasSubstr("ventricles.epicardium"));
    EXPECT_THAT(with("ventricles.helix=[60, -60]"), HasSubstr("needs its unit"));
    EXPECT_THAT(with("geometry.size=['96 mm', '72 km', '78 mm']"), HasSubstr("Ask for fewer"));
    EXPECT_THAT(with("geometry.level_set=left_outer - 1"), HasSubstr("no cavity was found"));
    EXPECT_THAT(with("geometry={size=['9 mm', '9 mm'], spacing='1 mm'}"), HasSubstr("needs a solid"));
}

}  // namespace
}  // namespace tecido::testing
