#include <gmock/gmock.h>

#include <cmath>

#include "run/stepped_run.hpp"
#include "support/devices.hpp"
#include "support/meshes.hpp"
#include "support/split_runs.hpp"

namespace tecido::testing {
namespace {

using ::testing::HasSubstr;

const Overrides resolved = {"method.resolution=auto", "time.step=auto"};
const Overrides of_ten_tusscher = {"model.source=tentusscher2006-epi",
                                   "stimulus.s1={where='x < 1.5 [mm]', duration='2 ms', current='60 A/F'}"};
/// Across the fibres of the Niederer benchmark, extrapolated from the plain scheme at 0.02 and 0.01 mm.
constexpr double across_m_per_s = 0.223;

double velocity_m_per_s(const RunSummary& summary, const Vector& direction = {1, 0, 0}) {
    double distance_mm = 0;
    for (std::size_t axis = 0; axis < 3; ++axis)
        distance_mm += direction[axis] *
                       (summary.probes.at("far").node_mm[axis] - summary.probes.at("near").node_mm[axis]);
    return distance_mm / travel_ms(summary);
}

int subdivision_of(const Summary& summary) { return summary.results["resolution"]["subdivision"]; }

TECIDO_ON_EACH_DEVICE(Resolving);

TEST_P(Resolving, ACablesVelocityDoesNotDependOnTheSpacing) {
    const Workspace space(device());
    for (const char* model : {"tentusscher2006-epi", "courtemanche1998"}) {
        const Overrides cable =
            of_ten_tusscher + Overrides{fmt::format("model.source={}", model), "tissue.conductivity=0.02 S/m",
                                        "output.activation_threshold=-30 mV"};
        const double converged =
            velocity_m_per_s(space.run(cable + Overrides{"geometry.spacing=0.01 mm", "time.step=0.002 ms"}));
        for (const char* step : {"auto", "0.01 ms"}) {
            for (const double spacing_mm : {0.05, 0.1, 0.2, 0.25, 0.4, 0.5, 1.0}) {
                const RunSummary summary =
                    space.run(cable + resolved +
                              Overrides{fmt::format("geometry.spacing={} mm", spacing_mm),
                                        fmt::format("time.step={}", step)});
                EXPECT_NEAR(velocity_m_per_s(summary) / converged, 1, 0.03)
                    << model << " at " << spacing_mm << " mm and " << step;
                EXPECT_EQ(summary.nodes, std::lround(10 / spacing_mm));
            }
        }
    }
}

TEST_P(Resolving, AWaveAcrossObliqueFibresHasItsVelocityWithEachMethod) {
    const Workspace space(device());
    const Vector across = {std::cos(0.4), std::sin(0.4), 0};
    const std::string fibre = fmt::format("tissue.fibre=[{}, {}, 0]", -across[1], across[0]);
    const Overrides sheet =
        of_ten_tusscher + resolved +
        Overrides{
            "geometry={origin=['-8 mm', '-10 mm'], size=['16 mm', '20 mm'], spacing='0.4 mm'}",
            "time.end=21 ms",
            fmt::format("stimulus.s1.where=abs({} * x + {} * y + 2 [mm]) < 1 [mm]", across[0], across[1]),
            fmt::format("probes={{near=['0.1 mm', '0.1 mm'], far=['{} mm', '{} mm']}}", 3 * across[0],
                        3 * across[1])};
    const std::string monodomain = "tissue.conductivity=['0.1334 S/m', '0.0176 S/m']";
    for (const Overrides& method :
         {Overrides{monodomain}, Overrides{monodomain, "method.diffusion=crank-nicolson"},
          Overrides{"physics=bidomain",
                    "tissue={intracellular=['0.2001 S/m', '0.0264 S/m'], extracellular=['0.4002 S/m', "
                    "'0.0528 S/m']}"}}) {
        EXPECT_NEAR(velocity_m_per_s(space.run(sheet + method + Overrides{fibre}), across) / across_m_per_s,
                    1, 0.03)
            << method.back();
    }
}

TEST_P(Resolving, WavesOnUnevenTrianglesHaveTheirVelocities) {
    const Workspace space(device());
    const Overrides bar = of_ten_tusscher + resolved +
                          Overrides{use_mesh(space, box_mesh(Shape::triangle, {24, 5, 0}, 0.4, true)),
                                    "tissue.conductivity=['0.1334 S/m', '0.0176 S/m']",
                                    "probes={near=['3 mm', '1 mm', '0 mm'], far=['7 mm', '1 mm', '0 mm']}"};
    EXPECT_NEAR(velocity_m_per_s(space.run(bar + Overrides{"tissue.fibre=[0, 1, 0]"})) / across_m_per_s, 1,
                0.05);
    const RunSummary along = space.run(bar + Overrides{"tissue.fibre=[1, 0, 0]"});
    EXPECT_NEAR(velocity_m_per_s(along) / across_m_per_s / std::sqrt(0.1334 / 0.0176), 1, 0.05);
    EXPECT_EQ(along.nodes, 25 * 6);
}

TEST(Subdividing, KeepsTheConductanceBetweenTheSheetsOfABilayer) {
    const Mesh sheet = box_mesh(Shape::triangle, {3, 3, 0}, 1);
    Mesh mesh = sheet;
    for (const Point& point : sheet.points) mesh.points.push_back({point[0], point[1], 0.1});
    for (int element = 0; element < sheet.elements(); ++element) {
        std::array<int, 3> corners = {};
        std::ranges::transform(sheet.corners_of(element), corners.begin(),
                               [&](int node) { return node + sheet.nodes(); });
        mesh.add_element(Shape::triangle, corners);
    }
    for (int node = 0; node < sheet.nodes(); ++node)
        mesh.add_element(Shape::line, std::array{node, node + sheet.nodes()});
    const auto domain = make_mesh_domain(
        {.kind = Anatomy::Kind::mesh, .mesh = std::make_shared<TissueMesh>(mesh, false)}, std::nullopt, 8);
    const Subdivision finer = domain->subdivide(4);
    const Geometry& nodes = finer.fine->geometry();
    for (const std::optional<Field>& section_mm2 : {std::optional<Field>(), std::optional<Field>(9.0 / 16)}) {
        const auto map_of = [&](const Sites& sites) {
            return MaterialMap{{sites, {}},
                               {{.conductivity_S_per_m = {1.0}, .cross_section_mm2 = section_mm2}}};
        };
        const auto tissue = finer.fine->discretise(map_of(nodes), map_of, Scope::whole(nodes));
        const DiffusionOperator rates = tissue->assemble();
        double across_mS = 0;
        for (const Slot slot : nodes.select(1.0)) {
            SparseRow row;
            rates.append_row(slot, tissue->mass_uF(slot), row);
            for (const auto& [other, coupling_mS] : row)
                across_mS +=
                    nodes.position_mm(other)[2] > nodes.position_mm(slot)[2] + 0.05 ? coupling_mS : 0;
        }
        EXPECT_NEAR(across_mS, 9 / 0.1, 1e-9);
    }
}

TEST_P(Resolving, AVelocityGivesThePhysicalConductivity) {
    const Workspace space(device());
    const RunSummary summary = space.run(
        of_ten_tusscher + resolved +
        Overrides{"geometry.spacing=0.5 mm", fmt::format("tissue={{velocity='{} m/s'}}", across_m_per_s)});
    EXPECT_NEAR(summary.tuned_S_per_m.at("tissue.velocity")[0], 0.0176, 0.0002);
    EXPECT_NEAR(velocity_m_per_s(summary) / across_m_per_s, 1, 0.03);
}

TEST_P(Resolving, ThePlainSchemeKnowsItsOwnError) {
    const Workspace space(device());
    const RunSummary summary =
        space.run(of_ten_tusscher + Overrides{"geometry.spacing=0.2 mm", "tissue.conductivity=0.0176 S/m",
                                              "time.end=60 ms", "time.step=0.005 ms"});
    EXPECT_NEAR(summary.results["resolution"]["velocity_error"].get<double>(),
                1 - velocity_m_per_s(summary) / across_m_per_s, 0.02);
    EXPECT_EQ(subdivision_of(summary), 1);
}

/// A premature stimulus in the wake of a wave starts no wave, then one that runs backwards, and then two.
TEST_P(Resolving, TheVulnerableWindowIsThatOfAFineGrid) {
    const Workspace space(device());
    const auto edge_ms = [&](const Overrides& grid, const std::string& probe) {
        std::array<double, 2> bounds_ms = {300, 380};
        while (bounds_ms[1] - bounds_ms[0] > 0.35) {
            const double start_ms = (bounds_ms[0] + bounds_ms[1]) / 2;
            const RunSummary summary =
                space.run(of_ten_tusscher + grid +
                          Overrides{"geometry.size=['12 mm']", "tissue.conductivity=0.06 S/m",
                                    "probes={back=['1 mm'], on=['11 mm']}",
                                    fmt::format("stimulus.s2={{where='abs(x - 6 [mm]) < 2 [mm]', start='{} "
                                                "ms', duration='2 ms', current='40 A/F'}}",
                                                start_ms),
                                    fmt::format("time={{end='{} ms'}}", std::ceil(start_ms) + 50),
                                    "output={measure_from='300 ms', activation_threshold='-30 mV', "
                                    "pictures=false, report=false}"});
            bounds_ms.at(summary.probes.at(probe).activation_ms ? 1 : 0) = start_ms;
        }
        return bounds_ms[1];
    };
    const Overrides fine = {"geometry.spacing=0.04 mm"};
    const Overrides coarse = {"geometry.spacing=0.4 mm", "method.resolution=auto"};
    const std::array edges_ms = {edge_ms(fine, "back"), edge_ms(fine, "on")};
    ASSERT_GT(edges_ms[1] - edges_ms[0], 3);
    EXPECT_NEAR(edge_ms(coarse, "back"), edges_ms[0], 2.5);
    EXPECT_NEAR(edge_ms(coarse, "on"), edges_ms[1], 2.5);
}

TEST_P(Resolving, ASpiralHasThePeriodOfAFineGrid) {
    const Workspace space(device());
    const auto period_ms = [&](const Overrides& grid) {
        space.run(grid + Overrides{"geometry.size=['48 mm', '48 mm']", "tissue.conductivity=0.03 S/m",
                                   "model.parameters={tau_close='60 ms', tau_open='80 ms'}",
                                   "stimulus.s1={where='x < 2 [mm]', duration='2 ms', current='40 A/F'}",
                                   "stimulus.s2={where='max(x, y) < 24 [mm]', start='240 ms', duration='2 "
                                   "ms', current='40 A/F'}",
                                   "time={end='1400 ms'}", "probes={corner=['42 mm', '42 mm']}",
                                   "output={pictures=false, report=false, trace_every='0.5 ms'}"});
        const Columns traces = space.traces();
        const std::vector<double>& voltages_mV = traces.at("corner.V");
        std::vector<double> beats_ms;
        for (std::size_t row = 1; row < voltages_mV.size(); ++row) {
            if (voltages_mV[row - 1] < -40 && voltages_mV[row] >= -40)
                beats_ms.push_back(traces.at("time_ms")[row]);
        }
        EXPECT_GE(beats_ms.size(), 6);
        return (beats_ms.back() - beats_ms.at(beats_ms.size() - 5)) / 4;
    };
    EXPECT_NEAR(period_ms({"geometry.spacing=0.5 mm", "method.resolution=auto"}) /
                    period_ms({"geometry.spacing=0.15 mm"}),
                1, 0.03);
}

TEST_P(Resolving, TheCorrectionConservesCharge) {
    const Workspace space(device());
    // The excitable cells beyond the scar give the passive ones a correction.
    for (const char* step : {"auto", "0.02 ms"}) {
        const PreparedTissue prepared = space.prepare(
            resolved +
            Overrides{space.use_model(model_text("membrane.V = -85", "0")), "method.precision=double",
                      "geometry={size=['16 mm', '12 mm'], spacing='0.4 mm'}",
                      "tissue={conductivity=['0.25 S/m', '0.08 S/m'], fibre=['1 + y / 9 [mm]', 1, 0]}",
                      "region.gap={where='abs(x - 14 [mm]) < 0.5 [mm]', scar=true}",
                      "region.cells={where='x > 14 [mm]', model={source='tentusscher2006-epi'}}",
                      "stimulus.s1={where='max(x, y) < 2 [mm]', start='0.3 ms', duration='0.77 ms', "
                      "current='200 A/F'}",
                      "probes={}", fmt::format("time={{end='6 ms', step='{}'}}", step)});
        ASSERT_FALSE(prepared.subdivision);
        ASSERT_GT(prepared.plan().front.strength, 0);
        const std::vector<double> voltages_mV = space.final_voltages(prepared);
        double sum_mV = 0;
        for (const Slot slot : prepared.geometry().select(1.0))
            sum_mV += prepared.geometry().position_mm(slot)[0] < 14 ? voltages_mV[slot] + 85 : 0;
        EXPECT_NEAR(sum_mV, 25 * 0.77 * 200, 1e-7) << step;
    }
}

TEST_P(Resolving, SubdividedRunsAgreeBitForBitInPartsAndAfterACheckpoint) {
    const Workspace space(device());
    const Overrides slow =
        resolved + Overrides{"region={}", "output.checkpoint_every=4 ms", "geometry.spacing=0.25 mm"};
    for (const Overrides& overrides :
         {curved_sheet + slow +
              Overrides{"tissue.conductivity=['0.035 S/m', '0.012 S/m']",
                        "region.patch={fibrosis={fraction=0.1}}"},
          curved_sheet + slow + Overrides{"tissue.conductivity=['0.1 S/m', '0.008 S/m']"},
          curved_sheet + slow +
              Overrides{use_mesh(space, box_mesh(Shape::triangle, {12, 12, 0}, 0.3, true)),
                        "tissue={conductivity='0.03 S/m'}", "probes={a=['1 mm', '1 mm', '0 mm']}",
                        "ecg={}"}}) {
        EXPECT_GT(subdivision_of(run_into(space, "whole", overrides)), 1);
        const auto whole = digest_results(folder_of(space, "whole"));
        run_into(space, "split", overrides, {.parts = {.count = 3, .weights = {1, 4, 2}}});
        EXPECT_EQ(digest_results(folder_of(space, "split")), whole);
        run_into(space, "resumed", overrides + Overrides{"time.end=4 ms"});
        run_into(space, "resumed", overrides, {.resume = folder_of(space, "resumed")});
        EXPECT_EQ(digest_results(folder_of(space, "resumed")), whole);
    }
}

TEST_P(Resolving, WhatIsThinnerThanTheSpacingKeepsItsNodes) {
    const Workspace space(device());
    const Overrides cable = of_ten_tusscher + resolved +
                            Overrides{"geometry.spacing=0.4 mm", "tissue.conductivity=0.0176 S/m",
                                      "stimulus.s1.where=abs(x - 0.2 [mm]) < 0.01 [mm]"};
    const RunSummary open = space.run(cable);
    EXPECT_EQ(subdivision_of(open), 2);
    EXPECT_TRUE(open.probes.at("far").activation_ms);
    const RunSummary cut =
        space.run(cable + Overrides{"region.cut={where='abs(x - 5 [mm]) < 0.01 [mm]', scar=true}"});
    EXPECT_TRUE(cut.probes.at("near").activation_ms);
    EXPECT_FALSE(cut.probes.at("far").activation_ms);
}

TEST_P(Resolving, ThinPartsSurviveBesideThickOnes) {
    const Workspace space(device());
    const Overrides sheet = of_ten_tusscher + resolved +
                            Overrides{"geometry={size=['8 mm', '4 mm'], spacing='0.4 mm'}",
                                      "tissue.conductivity=0.0176 S/m", "probes={far=['7 mm', '2.2 mm']}"};
    const auto arrival_ms = [&](const Overrides& more) {
        return activation_ms(space.run(sheet + more), "far");
    };
    for (const char* edge : {"1.6", "1.75", "1.85"})
        EXPECT_LT(arrival_ms({fmt::format("region.cut={{where='abs(x - 4.2 [mm]) < 0.05 [mm] or (x > 2 [mm] "
                                          "and y < {} [mm])', scar=true}}",
                                          edge)}),
                  0)
            << edge;
    EXPECT_LT(arrival_ms({"geometry.level_set=0.05 [mm] - abs(x - 4.2 [mm])"}), 0);
    EXPECT_GT(arrival_ms({"geometry.level_set=abs(y - 2.2 [mm]) - 0.09 [mm]"}), 0);
    EXPECT_GT(arrival_ms({"region.cut={where='x > 3.2 [mm] and abs(y - 2.2 [mm]) > 0.09 [mm]', scar=true}"}),
              0);
    EXPECT_NEAR(arrival_ms({"stimulus.s1.where=x < 2.4 [mm] or abs(x - 7 [mm]) < 0.01 [mm]"}), 1, 1);
}

TEST_P(Resolving, TheSlowestTissueThatCarriesAWaveDecidesTheGrid) {
    const Workspace space(device());
    const auto factor_of = [&](const Overrides& more) {
        return space
            .prepare(of_ten_tusscher + resolved +
                     Overrides{"geometry={size=['240 mm', '240 mm'], spacing='0.4 mm'}", "probes={}"} + more)
            .resolution()
            .factor;
    };
    EXPECT_EQ(factor_of({"tissue={conductivity=['0.14 S/m', '0 S/m'], fibre=[1, 0, 0]}"}), 1);
    EXPECT_EQ(factor_of({"region.slow={where='max(abs(x - 9 [mm]), abs(y - 9 [mm])) < 0.3 [mm]', "
                         "tissue={conductivity='0.0176 S/m'}}"}),
              2);
    take_warnings();
    EXPECT_EQ(factor_of({"region.dead={where='x > 200 [mm]', tissue={conductivity='1e-4 S/m'}}"}), 1);
    EXPECT_THAT(take_warnings(), ::testing::Contains(HasSubstr("not resolved")));
}

TEST_P(Resolving, AStateIsSetAndReadOnTheUsersNodes) {
    const Workspace space(device());
    SteppedRun run(to_be_prepared_as<PreparedTissue>(
                       space.parse(of_ten_tusscher + resolved +
                                   Overrides{"geometry.spacing=0.4 mm", "tissue.conductivity=0.0176 S/m"}))
                       .prepare({device()}),
                   device());
    std::vector<double> voltages_mV = run.get("V");
    ASSERT_EQ(voltages_mV.size(), 25);
    voltages_mV[20] = voltages_mV[21] = 10;
    run.set("V", voltages_mV);
    EXPECT_EQ(run.get("V"), voltages_mV);
    run.advance_by(8);
    EXPECT_GT(run.maps().at("activation_ms")[18], 0);
}

TEST_P(Resolving, ASubdividedCaseIsThatOfItsFineGridWithElectrodesModelsAndRecords) {
    const Workspace space(device());
    const Overrides strip =
        of_ten_tusscher + resolved +
        Overrides{"physics=bidomain",
                  "tissue={intracellular='0.02 S/m', extracellular='0.2 S/m'}",
                  "region.atrial={where='x > 4.8 [mm]', model={source='courtemanche1998'}}",
                  "stimulus.s1={where='x < 0.8 [mm]', duration='2 ms', extracellular_voltage='-6 V'}",
                  "ground.far.where=x > 9.6 [mm]",
                  "output.record=['Cai']",
                  "time.end=50 ms",
                  "probes={near=['3 mm'], far=['7 mm']}"};
    const RunSummary coarse = space.run(strip + Overrides{"geometry.spacing=0.4 mm"});
    const double calcium = space.traces().at("near.Cai").back();
    ASSERT_GT(subdivision_of(coarse), 1);
    const RunSummary fine = space.run(strip + Overrides{"geometry.spacing=0.08 mm"});
    EXPECT_NEAR(travel_ms(coarse) / travel_ms(fine), 1, 0.03);
    EXPECT_NEAR(calcium / space.traces().at("near.Cai").back(), 1, 0.02);
}

TEST_P(Resolving, TheStatedErrorIncludesThatOfALongStep) {
    const Workspace space(device());
    const RunSummary summary =
        space.run(of_ten_tusscher + Overrides{"method.resolution=auto", "time.step=0.2 ms",
                                              "geometry.spacing=0.2 mm", "tissue.conductivity=0.0176 S/m"});
    const double error = std::abs(velocity_m_per_s(summary) / across_m_per_s - 1);
    EXPECT_GT(error, 0.03);
    EXPECT_GT(summary.results["resolution"]["velocity_error"].get<double>(), 0.9 * error);
}

TEST_P(Resolving, WhatNoMemoryCanResolveIsRefusedWithTheRemedy) {
    const Workspace space(device());
    const Overrides heart =
        of_ten_tusscher + resolved +
        Overrides{"geometry={size=['300 mm', '300 mm', '300 mm'], spacing='10 mm'}",
                  "tissue.conductivity=0.002 S/m", "stimulus.s1.where=x < 10 [mm]", "probes={}"};
    EXPECT_THAT(
        refusal([&] { return space.prepare(heart); }),
        ::testing::AllOf(HasSubstr("resolves the wavefront"), HasSubstr("method.resolution = \"quick\"")));
}

TEST_P(Resolving, QuickTakesFewerNodesAndSaysItsError) {
    const Workspace space(device());
    const RunSummary summary =
        space.run(of_ten_tusscher + Overrides{"method.resolution=quick", "time.step=auto",
                                              "geometry.spacing=0.4 mm", "tissue.conductivity=0.0176 S/m"});
    EXPECT_EQ(subdivision_of(summary), 1);
    EXPECT_NEAR(velocity_m_per_s(summary) / across_m_per_s, 1,
                summary.results["resolution"]["velocity_error"].get<double>());
}

}  // namespace
}  // namespace tecido::testing
