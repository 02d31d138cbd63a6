#include <gmock/gmock.h>

#include "app/examples.hpp"
#include "device/cpu_device.hpp"
#include "support/program.hpp"
#include "support/species.hpp"

namespace tecido::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class SpeciesCases : public ::testing::Test {
protected:
    std::string refuse(const Overrides& overrides) {
        return refusal([&] { prepare_species(space_, overrides, std::string(example_text("immune"))); });
    }

    std::unique_ptr<Device> device_ = make_cpu_device();
    Workspace space_{*device_};
};

TEST_F(SpeciesCases, BadInputIsRefusedWithItsKeyAndARemedy) {
    const std::vector<std::pair<Overrides, std::vector<std::string>>> cases = {
        {{"species.LSP={}"}, {"species.LSP", "no state", "LPS"}},
        {{"species.mu_N.diffusion=1 mm^2/s"}, {"no state", "LPS, MR"}},
        {{"species.N.chemotaxis.IL8=1 mm^2/s"}, {"species.N.chemotaxis.IL8", "no state"}},
        {{"species.N.chemotaxis=1 mm^2/s"}, {"names no attractant"}},
        {{"species.N.diffusion=-1 um^2/day"}, {"species.N.diffusion", "negative"}},
        {{"species.N.diffusion=(x - 1 [mm]) * 1 [um/day]"}, {"negative at (0.05,"}},
        {{"species.N.diffusion=3"}, {"species.N.diffusion", "unit"}},
        {{"species.N.diffusion=1 m^2/s", "method.stepping=explicit"},
         {"species.N.diffusion", "explicit steps"}},
        {{"species.N.difusion=1 mm^2/s"}, {"diffusion"}},
        {{"species.N.initial=log(0 * x / 1 [mm])"}, {"species.N.initial", "finite"}},
        {{"species.LPS.fixed=1"}, {"species.LPS.initial", "Remove one"}},
        {{"model.initial.LPS=1"}, {"also set at"}},
        {{"model.voltage=N"}, {"model.voltage"}},
        {{"region.a={where='x < 2 [mm]', model.source='innate-immune'}"}, {"one model"}},
        {{"region.a={where='x < 2 [mm]', model.parameters.source_N='0 1/day'}"},
         {"no constant", "model.scale"}},
        {{"region.a={where='x < 2 [mm]', species.N.fixed=1}",
          "region.b={where='y < 2 [mm]', species.N.fixed=2}"},
         {"overlap", "species.N.fixed", "priority"}},
        {{"time.step=0.01 day", "method.tolerance=1e-3"}, {"method.tolerance", "not be used"}},
        {{"method.tolerance=1e-9"}, {"double"}},
        {{"method.reaction=euler"}, {"time.step"}},
        {{"geometry.spacing=0.1 um"}, {"memory"}},
        {{"geometry={type='icosphere', subdivisions=1, radius='1 mm'}"}, {"a box or a mesh"}},
        {{"tissue.conductivity=1 S/m"}, {"tissue"}}};
    for (const auto& [overrides, words] : cases) {
        const std::string message = refuse(overrides);
        for (const std::string& word : words) EXPECT_THAT(message, HasSubstr(word)) << overrides[0];
    }
}

TEST_F(SpeciesCases, TheImmuneModelTakesAtMost100BytesAPoint) {
    const PreparedSpecies prepared = prepare_species(space_, {}, std::string(example_text("immune")));
    EXPECT_LE(prepared.device_bytes() / static_cast<double>(prepared.geometry().nodes()), 100);
}

TEST_F(SpeciesCases, ValuesAreConvertedToTheModelsUnits) {
    const std::string model = space_.use_model(
        "[[model]]\nc.u = 1\nc.a = 0\n[c]\nt = 0 [s] in [s] bind time\ndot(u) = 0\ndot(a) = 0 in [uM]\n");
    const SpeciesEnd end = solve_species(
        space_,
        {model, "time.end=3 ms",
         "species={u={diffusion='10 cm^2/s', chemotaxis.a='1 mm^2/ms/mM'}, a.fixed='2 [mM/mm] * x'}"});
    EXPECT_NEAR(end.means[1], 1000, 1e-9);
    EXPECT_NEAR(end.values[0][1] / end.values[0][0], std::exp(0.1), 1e-6);
}

TEST_F(SpeciesCases, RowsFallOnTheirTimesAndLeaveEulersStepsAlone) {
    const Overrides decay = {space_.use_model(species_model({{"u", "1", "-1e-3 * u"}})),
                             "time={end='1 s', step='0.1 s'}", "probes.p=['0.5 mm']"};
    const SpeciesSummary summary = run_species(space_, decay + Overrides{"output.trace_every=0.25 s"});
    EXPECT_EQ(summary.steps, 10);
    EXPECT_NEAR(summary.probes.at("p")[0], std::pow(0.9, 10), 1e-14);
    const Columns means = read_csv(space_.out() / "means.csv");
    EXPECT_THAT(means.at("time_s"), ElementsAre(0, 0.25, 0.5, 0.75, 1));
    EXPECT_NEAR(means.at("u")[1], 0.81 * 0.95, 1e-14);
    EXPECT_THAT(space_.traces().at("time_ms"), ElementsAre(0, 250, 500, 750, 1000));
    run_species(space_, decay);
    EXPECT_EQ(space_.traces().at("p.u").size(), 201U);
}

TEST_F(Program, RunsAnExampleWithAModelFileOfItsOwn) {
    EXPECT_THAT(tecido("new vessels").out, HasSubstr("reduced-immune.mmt"));
    const Outcome outcome =
        tecido("run vessels.toml --device cpu --set geometry.spacing='50 um' --set output.every='2 day'");
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(outcome.errors, "");
    for (const char* name : {"means.png", "species_N.png", "maps.vti", "frames/frame_000002.vti"})
        EXPECT_TRUE(exists(std::string("out/vessels/") + name)) << name;
    EXPECT_THAT(read("out/vessels/means.csv"), ::testing::StartsWith("time_day,LPS,N,CH\n"));
    const nlohmann::json summary = read_json("out/vessels/summary.json");
    EXPECT_EQ(summary["time_unit"], "day");
    EXPECT_LT(summary["means"]["LPS"], read_csv(path("out/vessels/means.csv")).at("LPS")[0]);
    EXPECT_EQ(tecido("run vessels.toml --device cpu").status, 2);
}

TEST_F(Program, AnInfectionSlowsTheWaveAndChangesTheEcg) {
    ASSERT_EQ(tecido("new myocarditis").status, 0);
    EXPECT_THAT(tecido("check myocarditis.toml").errors,
                AllOf(HasSubstr("data.cytokine"), HasSubstr("first")));
    ASSERT_EQ(
        tecido("run infection.toml --device cpu --set geometry.spacing='1 mm' --set output.pictures=false")
            .status,
        0);
    const std::string brief =
        "run myocarditis.toml --device cpu --set geometry.spacing='0.4 mm' --set time.end='55 ms' --set "
        "output.pictures=false "
        R"(--set 'geometry.size=["10 mm", "24 mm", "0.8 mm"]' --set 'geometry.origin=["0 mm", "0 mm", "2.6 mm"]' )";
    const Outcome outcome = tecido(brief + "--out ill");
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    ASSERT_EQ(tecido(brief + "--out well --set define.severity=0").status, 0);
    const auto reached_ms = [&](const std::string& run, const char* probe) {
        return read_json(run + "/summary.json")["probes"][probe]["activation_ms"];
    };
    // Only the inflamed wall is subdivided, and each wave may be 3% off.
    EXPECT_NEAR(reached_ms("ill", "remote"), reached_ms("well", "remote"), 1.5);
    EXPECT_TRUE(reached_ms("ill", "inflamed").is_null() ||
                reached_ms("ill", "inflamed") > reached_ms("well", "inflamed").get<double>() + 5);
    const auto peak = [&](const std::string& run) {
        return std::ranges::max(read_csv(path(run + "/ecg.csv")).at("over_focus"));
    };
    EXPECT_LT(peak("ill"), 0.9 * peak("well"));
}

}  // namespace
}  // namespace tecido::testing
