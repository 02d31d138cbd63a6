#include "run/observers/report.hpp"

#include <cmath>

#include "device/cpu_device.hpp"
#include "run/storage/output_folder.hpp"
#include "support/devices.hpp"
#include "support/meshes.hpp"
#include "support/program.hpp"
#include "support/reports.hpp"
#include "support/split_runs.hpp"

namespace tecido::testing {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using ::testing::HasSubstr;

const Overrides reported = {"output.report=true"};

std::size_t node_nearest(const json& scene, const Point& wanted_mm) {
    const std::vector<Point> points_mm = shown_points_mm(scene);
    return std::ranges::min_element(
               points_mm, {},
               [&](const Point& point_mm) { return length_of(difference(point_mm, wanted_mm)); }) -
           points_mm.begin();
}

/// Compares the frames at a node with a column of `probes.csv`, at the times that both have.
int expect_film_follows(const json& film, std::size_t node, const Columns& traces,
                        const std::string& column) {
    const std::vector<double>& times_ms = traces.at("time_ms");
    int compared = 0;
    for (std::size_t frame = 0; frame < film["frames"].size(); ++frame) {
        const double time_ms = film["times_ms"][frame];
        const auto row = std::ranges::lower_bound(times_ms, time_ms - 1e-9);
        if (row == times_ms.end() || *row > time_ms + 1e-9) continue;
        EXPECT_NEAR(unpack_rounded(film["frames"][frame]).at(node), traces.at(column)[row - times_ms.begin()],
                    rounding_of(film["frames"][frame]) + 1e-4)
            << column << " at " << time_ms;
        ++compared;
    }
    return compared;
}

void expect_cable_is_shown(const Workspace& space, const Overrides& overrides) {
    const RunSummary summary = space.run(overrides + reported);
    const json report = read_report(space.out());
    const json& scene = report["scene"];
    const ProbeSummary& probe = summary.probes.at("near");
    const std::size_t node = node_nearest(scene, {probe.node_mm[0], probe.node_mm[1], probe.node_mm[2]});
    EXPECT_GT(expect_film_follows(scene["films"][0], node, space.traces(), "near.V"), 50);
    ASSERT_EQ(scene["maps"][0]["name"], "activation_ms");
    EXPECT_NEAR(unpack_rounded(scene["maps"][0]["frames"][0])[node], probe.activation_ms.value(), 1e-3);
    json written = json::parse(read_text_file(space.out() / "summary.json"));
    written.erase("inputs");
    EXPECT_EQ(report["summary"], written);
    EXPECT_EQ(report["case"], read_text_file(space.out() / "case.toml"));
    EXPECT_THAT(unpack_floats(report["tables"][0]["columns"][2]),
                ::testing::Pointwise(::testing::FloatEq(), space.traces().at("near.V")));
}

TECIDO_ON_EACH_DEVICE(Reports);

TEST_P(Reports, ShowTheValuesOfTheRunOnVoxelsAndMeshes) {
    const Workspace space(device());
    expect_cable_is_shown(space, {});
    expect_cable_is_shown(space, {"method.precision=double", "time.step=auto"});
    expect_cable_is_shown(
        space,
        {"geometry={size=['10 mm', '0.4 mm', '0.3 mm'], spacing='0.1 mm', level_set='z - y - 0.05 [mm]'}",
         "probes={near=['3.05 mm', '0.25 mm', '0.15 mm'], far=['7 mm', '0.3 mm', '0 mm']}"});
    for (const Shape shape : {Shape::line, Shape::tetrahedron})
        expect_cable_is_shown(space, {use_mesh(space, box_mesh(shape, {100, 2, 2}, 0.1)), probes_on_nodes});
}

TEST(ReportsWithoutACompiler, ShowTheValuesOfTheRun) {
    expect_cable_is_shown(Workspace(*make_cpu_device({.use_compiler = false})), {});
}

TEST_P(Reports, ShowBothPotentialsOfABidomainAndNoVoltageInItsBath) {
    const Workspace space(device());
    const RunSummary summary = space.run(bathed_sheet + reported);
    const json scene = read_report(space.out())["scene"];
    const std::vector<double>& near_mm = summary.probes.at("near").node_mm;
    const std::size_t node = node_nearest(scene, {near_mm[0], near_mm[1]});
    EXPECT_GT(expect_film_follows(scene["films"][0], node, space.traces(), "near.V"), 10);
    EXPECT_GT(expect_film_follows(scene["films"][1], node, space.traces(), "near.phi_e"), 10);
    const std::vector<std::uint32_t> bath = unpack_codes(scene["bath"]);
    EXPECT_EQ(std::ranges::count(bath, 1), summary.elliptic->bath_nodes);
    const std::vector<double> voltage_mV = unpack_rounded(scene["films"][0]["frames"][5]);
    for (std::size_t at = 0; at < bath.size(); ++at) ASSERT_EQ(std::isnan(voltage_mV[at]), bath[at] == 1);
}

TEST_P(Reports, ShowEachSpecies) {
    const Workspace space(device());
    for (const char* step : {"time.step=0.02 ms", "time.step=auto"}) {
        run_into(space, "out", reported + Overrides{step, "probes.low=['0.325 mm', '0.325 mm']"}, {},
                 climbing_case);
        const json scene = read_report(space.out())["scene"];
        ASSERT_EQ(scene["films"].size(), 3);
        for (const json& film : scene["films"]) {
            EXPECT_GT(film["frames"].size(), 60);
            EXPECT_GE(expect_film_follows(film, node_nearest(scene, {0.325, 0.325}), space.traces(),
                                          "low." + film["name"].get<std::string>()),
                      5);
        }
    }
}

TEST_P(Reports, ChangeNoResultAndDoNotDependOnTheParts) {
    const Workspace space(device());
    for (const auto& [overrides, text] : {std::pair{curved_sheet, cable_case},
                                          {{"time.step=auto"}, cable_case},
                                          {{"time.step=0.03 ms"}, climbing_case},
                                          {{}, climbing_case}}) {
        const Summary without = run_into(space, "without", overrides, {}, text);
        EXPECT_FALSE(fs::exists(folder_of(space, "without") / report_name));
        EXPECT_EQ(run_into(space, "with", overrides + reported, {}, text).steps, without.steps);
        EXPECT_EQ(digest_results(folder_of(space, "with")), digest_results(folder_of(space, "without")));
        run_into(space, "split", overrides + reported, {.parts = {.count = 3}}, text);
        EXPECT_TRUE(read_report(folder_of(space, "split"))["scene"] ==
                    read_report(folder_of(space, "with"))["scene"])
            << text;
    }
}

TEST_P(Reports, OfAResumedRunHaveAllTracesAndAFilmFromTheCheckpoint) {
    const Workspace space(device());
    run_into(space, "out", reported + Overrides{"time.end=10 ms", "output.checkpoint_every=10 ms"});
    run_into(space, "out", reported, {.resume = space.out()});
    const json report = read_report(space.out());
    const json& film = report["scene"]["films"][0];
    EXPECT_DOUBLE_EQ(film["times_ms"].front(), 10);
    EXPECT_EQ(expect_film_follows(film, 70, space.traces(), "far.V"), film_spans + 1);
    EXPECT_EQ(unpack_floats(report["tables"][0]["columns"][0]).size(), 401);
}

TEST_P(Reports, OfAFailedRunSayWhyAndEndBeforeTheFailure) {
    const Workspace space(device());
    const Overrides doomed = {space.use_model(model_text("membrane.V = -80", "sqrt(9.9 - engine.time)"))};
    EXPECT_THROW(run_into(space, "out", doomed + reported, {.parts = {.count = 2}}), RunError);
    const json report = read_report(space.out());
    EXPECT_THAT(report["why_stopped"], HasSubstr("became NaN or infinite"));
    EXPECT_DOUBLE_EQ(report["scene"]["films"][0]["times_ms"].back(), 9.6);
}

TEST(ReportOfAFolder, HasItsResultsAndKeepsTheirTextsOutOfTheMarkup) {
    const TemporaryFolder folder;
    const std::string name = "</script><b>{nonce}<!--";
    OutputFolder results(folder.path());
    results.write("case.toml", name + "\xff");
    results.write("population.csv", name + "\n" + name);
    results.write("species_<b>.png", "\x89PNG");
    write_file_atomically(folder.path() / "private.csv", "no result");
    write_report(results, {.title = name, .why_stopped = name, .warnings = {name}},
                 json({{name, name}}).dump());

    const json report = read_report(folder.path());
    EXPECT_EQ(report["title"], name);
    EXPECT_EQ(report["summary"][name], name);
    EXPECT_EQ(report["case"], name + "\uFFFD");
    ASSERT_EQ(report["tables"].size(), 1);
    EXPECT_EQ(report["tables"][0]["rows"][0][0], name);
    EXPECT_EQ(from_base64(report["pictures"][0]["png"].get<std::string>()), "\x89PNG");
    const std::string page = read_text_file(folder.path() / report_name);
    EXPECT_NE(page.find("default-src 'none'"), std::string::npos);
    // The namespace of SVG is a name, and is never fetched.
    EXPECT_EQ(page.find("http:"), page.find("http://www.w3.org/2000/svg"));
    EXPECT_EQ(page.find("http:"), page.rfind("http:"));
    for (const char* banned : {"<b>", "<!--", "innerHTML", "https:"})
        EXPECT_EQ(page.find(banned), std::string::npos) << banned;
}

using ReportCommand = Program;

TEST_F(ReportCommand, CellsAndPotentialsHaveOneUnlessItIsTurnedOff) {
    write("plates.toml", R"(physics = "potential"
geometry = { type = "cloud", size = ["10 mm", "10 mm"], spacing = "1 mm" }
boundary.low = { where = "y < 0.01 [mm]", potential = "0 V" }
boundary.high = { where = "y > 9.99 [mm]", potential = "10 V" }
)");
    for (const std::string command : {"cell mitchell-schaeffer2003", "run plates.toml"}) {
        const std::string run = command + " --device cpu --out out --overwrite";
        EXPECT_THAT(tecido(run).out, HasSubstr("report   out/report.html"));
        EXPECT_FALSE(read_report(path("out"))["pictures"].empty());
        for (const char* off : {" --set output.report=false", " --set output.pictures=false"}) {
            EXPECT_EQ(tecido(run + off).status, 0);
            EXPECT_FALSE(exists("out/report.html")) << command << off;
        }
    }
    ASSERT_EQ(tecido("run plates.toml --out split --parts 2").status, 0);
    const json scene = read_report(path("split"))["scene"];
    const std::vector<double> potential_V = unpack_rounded(scene["maps"][0]["frames"][0]);
    ASSERT_GT(potential_V.size(), 100);
    for (std::size_t node = 0; const Point& point_mm : shown_points_mm(scene))
        ASSERT_NEAR(potential_V[node++], point_mm[1], 1e-2);
}

}  // namespace
}  // namespace tecido::testing
