#include <numbers>
#include <random>

#include "app/examples.hpp"
#include "base/refused.hpp"
#include "physics/potential/prepared_potential.hpp"
#include "support/cases.hpp"
#include "support/devices.hpp"

namespace tecido::testing {
namespace {

using std::numbers::pi;
using ::testing::HasSubstr;
using Exact = std::function<double(double x_m, double y_m, double z_m)>;

const std::string plates = R"toml(physics = "potential"
define = { X = "x / 1 [m]", Y = "y / 1 [m]", Z = "z / 1 [m]", r = "sqrt(X^2 + Y^2 + Z^2)" }
geometry = { type = "cloud", size = ["1 m", "1 m"], spacing = "50 mm", jitter = 0.4 }
material = { conductivity = "2 S/m" }
boundary.low = { where = "Y < 1e-6", potential = "0 V" }
boundary.high = { where = "Y > 1 - 1e-6", potential = "10 V" }
method.shape_functions = "mls"
solver = { tolerance = 1e-11 }
output = { maps = false, pictures = false }
)toml";

/// An eighth of the space between two spheres, with insulated cuts.
const Overrides spheres = {R"(geometry.size=["1 m", "1 m", "1 m"])", "geometry.level_set=max(0.4 - r, r - 1)",
                           "boundary.low.where=r > 1 - 1e-6", "boundary.high.where=r < 0.4 + 1e-6"};

const Overrides shapes = {"method.shape_functions=mls", "method.shape_functions=rpim"};

PreparedPotential prepare(const Workspace& space, const Overrides& overrides,
                          const std::string& text = plates) {
    return {read_potential_case(load_case_file(space.write("case.toml", text), overrides)), {space.device()}};
}

PotentialSummary run(const Workspace& space, const Overrides& overrides, const std::string& text = plates) {
    return PotentialSummary(run_case(prepare(space, overrides, text), space.device(),
                                     {.folder = space.out(), .overwrite = true}));
}

struct Errors {
    double potential_V = 0;  ///< the root mean square over the nodes
    std::vector<Terminal> terminals;
};

Errors measure(const Workspace& space, const Overrides& overrides, const Exact& exact) {
    const PreparedPotential prepared = prepare(space, overrides);
    const CloudSystem& system = *prepared.cloud();
    GeneralSolver solver({space.device()}, prepared.settings().solver);
    solver.set_matrix(system.matrix());
    const DeviceArray<double> solution(space.device(), system.nodes());
    const GeneralReport report = solver.solve(system.right_side(system.conditions()), solution);
    EXPECT_TRUE(report.converged);
    EXPECT_LE(report.iterations, 20);
    std::vector<LocalValue> values(system.output_slots());
    system.visit_nodes(solution, system.conditions(),
                       [&](Slot slot, const LocalValue& value) { values[slot] = value; });
    double sum = 0;
    for (auto value = values.begin(); const kernel::CloudNode& node : system.read_nodes())
        sum += std::pow(value++->potential_V -
                            exact(node.position[0] / 1e3, node.position[1] / 1e3, node.position[2] / 1e3),
                        2);
    return {std::sqrt(sum / static_cast<double>(values.size())),
            measure_terminals(system, prepared.settings().boundaries.size(), solution, system.conditions())};
}

/// Gives the errors at the finer spacing. Those of shaken clouds scatter, so several may be averaged.
Errors expect_second_order(const Workspace& space, const Overrides& overrides, double coarse_mm,
                           double fine_mm, const Exact& exact, int clouds = 1) {
    Errors last;
    const auto at = [&](double spacing_mm) {
        double sum_V = 0;
        for (int seed = 1; seed <= clouds; ++seed) {
            last = measure(space,
                           overrides + Overrides{fmt::format("geometry.spacing={} mm", spacing_mm),
                                                 fmt::format("geometry.seed={}", seed)},
                           exact);
            sum_V += last.potential_V;
        }
        return sum_V;
    };
    const double coarse_V = at(coarse_mm);
    EXPECT_GT(std::log(coarse_V / at(fine_mm)) / std::log(coarse_mm / fine_mm), 1.7) << overrides.back();
    return last;
}

TECIDO_ON_EACH_DEVICE(Meshless);

TEST_P(Meshless, EachSolverAndShapeFunctionGivesParallelPlatesExactly) {
    const Workspace space(device());
    for (const std::string& shape : shapes) {
        for (const char* method : krylov_names) {
            const PotentialSummary summary = run(
                space, {shape, fmt::format("solver.method={}", method), R"(probes.a=["0.313 m", "0.25 m"])"});
            EXPECT_NEAR(summary.probes.at("a").potential_V, 2.5, 1e-5) << method;
            EXPECT_NEAR(summary.probes.at("a").gradient_V_per_m[1], 10, 1e-4) << method;
            EXPECT_NEAR(summary.boundaries.at("high").inflow, 20, 1e-3) << method;
            EXPECT_LE(summary.solver.residual, 1e-11) << method;
            EXPECT_LE(summary.solver.iterations, 20) << method;
        }
    }
    EXPECT_THAT(read_text_file(space.out() / "summary.json"),
                ::testing::ContainsRegex("\"resistance_ohm_m\": 0.(5000|4999)"));
}

TEST_P(Meshless, TwoDielectricsConvergeWithTheJumpInGradient) {
    const Workspace space(device());
    const double series = std::log(2.5) / 4 + std::log(2);
    const Exact exact = [&](double x, double y, double) {
        const double r = std::hypot(x, y);
        return 10 * (r > 0.5 ? -std::log(r) / series : 1 - std::log(r / 0.2) / 4 / series);
    };
    const Overrides line = {"geometry.level_set=max(0.2 - r, r - 1)", "boundary.low.where=r > 1 - 1e-6",
                            "boundary.high.where=r < 0.2 + 1e-6", "material={}",
                            "region.sleeve={where='r < 0.5', material={relative_permittivity=4}}"};
    for (const std::string& shape : shapes) {
        const Errors errors = expect_second_order(space, line + Overrides{shape}, 40, 10, exact);
        EXPECT_LT(errors.potential_V, 1e-3);
        EXPECT_NEAR(-errors.terminals[1].inflow / 8.8541878e-12, 10 * pi / 2 / series, 0.02);
    }
    const PotentialSummary summary =
        run(space, line + Overrides{"geometry.spacing=10 mm",
                                    R"(probes={a=["0.3 m", "0.3999 m"], b=["0.3 m", "0.4001 m"]})"});
    EXPECT_NEAR(length_of(summary.probes.at("b").gradient_V_per_m) /
                    length_of(summary.probes.at("a").gradient_V_per_m),
                4, 0.02);
}

TEST_P(Meshless, ConcentricSpheresConverge) {
    const Workspace space(device());
    for (const std::string& shape : shapes) {
        const Errors errors = expect_second_order(
            space, spheres + Overrides{shape}, 100, 40,
            [](double x, double y, double z) { return 10 * (1 / std::hypot(x, y, z) - 1) / 1.5; });
        EXPECT_LT(errors.potential_V, 5e-3);
        EXPECT_NEAR(-errors.terminals[1].inflow / (10 * 2 * pi / 2 / 1.5), 1, 0.01);
        EXPECT_NEAR(errors.terminals[1].area, pi / 2, 2e-3);
    }
}

TEST_P(Meshless, ASourceAVaryingConductivityAndFluxesConverge) {
    const Workspace space(device());
    const Overrides made = {"define.u=sin(2 * X + 0.3) * exp(Y)",
                            "define.k=exp(Y)",
                            "material={conductivity='k * 1 [S/m]', source='2 * k * u * 1 [A/m^3]'}",
                            "boundary.low.potential=u * 1 [V]",
                            "boundary.high={where='Y > 1 - 1e-6', flux='k * u * 1 [A/m^2]'}",
                            "boundary.sides={where='abs(X - 0.5) > 0.5 - 1e-6', flux='(4 * X - 2) * k * "
                            "cos(2 * X + 0.3) * exp(Y) * 1 [A/m^2]'}"};
    for (const std::string& shape : shapes) {
        const Errors errors = expect_second_order(
            space, made + Overrides{shape}, 50, 6.25,
            [](double x, double y, double) { return std::sin(2 * x + 0.3) * std::exp(y); }, 4);
        EXPECT_LT(errors.potential_V, 1e-3);
    }
}

TEST_P(Meshless, AThinLayerAndAGoodConductorLeaveTheSolverQuick) {
    const Workspace space(device());
    for (const std::string& shape : shapes) {
        const PotentialSummary summary = run(
            space,
            {shape, "solver.tolerance=1e-8", "geometry.spacing=20 mm",
             "region.metal={where='(X - 0.305)^2 + (Y - 0.5)^2 < 0.09', material={conductivity='1e5 S/m'}}"});
        EXPECT_LE(summary.solver.iterations, 20);
        EXPECT_NEAR(summary.boundaries.at("high").inflow / summary.boundaries.at("low").inflow, -1, 0.02);
    }
}

TEST_P(Meshless, ABiasAndAJumpWithinAFormulaDoNoHarm) {
    const Workspace space(device());
    const PotentialSummary biased =
        run(space, {"boundary.low.potential=1000 V", "boundary.high.potential=1000.001 V",
                    "solver.tolerance=1e-6", "probes.a=['0.5 m', '0.5 m']"});
    EXPECT_NEAR(biased.inflow_per_volt.value_or(0), 2, 1e-3);
    EXPECT_NEAR(biased.probes.at("a").potential_V, 1000.0005, 1e-7);
    const PotentialSummary layered = run(space, {"geometry.spacing=20 mm", "geometry.jitter=0",
                                                 "material.conductivity=if(Y < 0.51, 1, 0.01) * 1 [S/m]"});
    EXPECT_NEAR(10 / layered.boundaries.at("high").inflow, 49.51, 1);
    EXPECT_NEAR(-10 / layered.boundaries.at("low").inflow, 49.51, 1);
}

TEST(MeshlessCases, WhatACloudCannotResolveIsWarnedOf) {
    const std::unique_ptr<Device> device = make_cpu_device({.use_compiler = false});
    const Workspace space(*device);
    take_warnings();
    EXPECT_THAT(run(space, {}).warnings, ::testing::IsEmpty());
    for (const auto& [change, phrase] :
         {std::pair{"region.slit={where='abs(Y - 0.52) < 0.01 and X < 0.5', scar=true}",
                    "thinner than the spacing"},
          {"boundary.high.where=Y > 1 - 1e-6 and X < 0.3", "conserves the flux"}})
        EXPECT_THAT(run(space, {change}).warnings, ::testing::Contains(HasSubstr(phrase)));
    EXPECT_REFUSED(prepare(space, {"geometry.level_set=sqrt(X - 0.5) - 9"}), "level_set", "not a number");
}

TEST_P(Meshless, PartsAgreeAndTakeFewMoreIterations) {
    const Workspace space(device());
    const Overrides common = {"geometry.spacing=4.5 mm", "probes.a=['0.3 m', '0.6 m']",
                              "material.source=X * 1 [A/m^3]"};
    for (const Overrides& own :
         {Overrides{"solver.method=bicgstab"},
          {"solver.method=bicg", "geometry={size=['1 m', '1 m'], spacing='4 mm'}", "method={}"}}) {
        const PotentialSummary whole = run(space, common + own);
        const PotentialCase source = prepare(space, common + own).settings();
        const PotentialSummary split(
            spread_for_result(device(), {.count = 3, .weights = {1, 3, 2}}, [&](const Part& part) {
                return tecido::Run(PreparedPotential(source, part), part, {}).finish();
            }));
        EXPECT_NEAR(split.probes.at("a").potential_V, whole.probes.at("a").potential_V, 1e-8);
        EXPECT_NEAR(split.boundaries.at("low").inflow, whole.boundaries.at("low").inflow, 1e-6);
        EXPECT_LE(split.solver.iterations, whole.solver.iterations + 4);
    }
}

TEST_P(Meshless, TheUsersOwnPointsServe) {
    const Workspace space(device());
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::string table = "x,y,nx,ny\n";
    for (int ring = 0; ring <= 30; ++ring) {
        const int side = ring == 0 ? -1 : ring / 30;
        for (int step = 0; step < 100; ++step) {
            const auto shaken = [&](int index) {
                return index + (side == 0 ? std::uniform_real_distribution(-0.3, 0.3)(random) : 0);
            };
            const double radius = 0.2 * std::pow(5, shaken(ring) / 30);
            const double angle = 2 * pi * shaken(step) / 100;
            table += fmt::format("{},{},{},{}\n", radius * std::cos(angle), radius * std::sin(angle),
                                 side * std::cos(angle), side * std::sin(angle));
        }
    }
    space.write("points.csv", table);
    const Overrides own = {fmt::format("geometry={{type='cloud', file='{}', unit='m'}}",
                                       (space.out().parent_path() / "points.csv").string()),
                           "boundary.low.where=r > 0.5", "boundary.high={where='r < 0.5', total='3 A/m'}"};
    for (const std::string& shape : shapes) {
        const Errors errors = measure(space, own + Overrides{shape}, [](double x, double y, double) {
            return -3 * std::log(std::hypot(x, y)) / (4 * pi);
        });
        EXPECT_LT(errors.potential_V, 3e-3);
        EXPECT_NEAR(errors.terminals[1].inflow, -3, 0.03);
    }
}

TEST_P(Meshless, LeadFieldsGiveTheSignalOfAWaveInADisc) {
    const Workspace space(device());
    // Near the centre of a disc, the field of a lead across it is twice that in an infinite sheet.
    run(space, {"geometry.origin=['-1 m', '-1 m']", "geometry.size=['2 m', '2 m']",
                "geometry.level_set=r - 1", "geometry.spacing=20 mm", "geometry.jitter=0",
                "boundary={ground={where='Y < -0.999', potential='0 V'}}",
                "electrodes={a=['1 m', '0 m'], b=['-1 m', '0 m']}", "output.maps=true"});
    const Workspace heart(device());
    const auto peak_mV = [&](const Overrides& lead) {
        heart.run(lead);
        return std::ranges::max(read_csv(heart.out() / "ecg.csv").at("lead"));
    };
    const double computed_mV =
        peak_mV({fmt::format("data={{a={{run='{0}'}}, b={{run='{0}'}}}}", space.out().string()),
                 "ecg.lead_fields.lead=(a - b) / 1 [m]"});
    EXPECT_NEAR(computed_mV / peak_mV({"ecg.lead_fields.lead=2 / pi / 2 [S/m] * x / 1 [m^2]"}), 1, 0.01);
}

TEST(MeshlessCases, TheExampleWritesItsCapacitanceAndPictures) {
    const std::unique_ptr<Device> device = make_cpu_device();
    const Workspace space(*device);
    EXPECT_NEAR(run(space, {}, std::string(example_text("coaxial"))).inflow_per_volt.value_or(0), 60.325e-12,
                0.02e-12);
    for (const char* file : {"maps.vtu", "potential.png", "gradient.png"})
        EXPECT_TRUE(std::filesystem::exists(space.out() / file)) << file;
    const PotentialSummary again = run(space, {}, read_text_file(space.out() / "case.toml"));
    EXPECT_NEAR(again.probes.at("gap").potential_V, 0.24196, 5e-5);
}

TEST(MeshlessCases, RunWithoutACompilerAndOnVoxels) {
    const std::unique_ptr<Device> device = make_cpu_device({.use_compiler = false});
    const Workspace space(*device);
    EXPECT_NEAR(run(space, {}).inflow_per_volt.value_or(0), 2, 1e-4);
    EXPECT_NEAR(run(space, {"geometry={size=['1 m', '1 m'], spacing='50 mm'}", "method={}"})
                    .inflow_per_volt.value_or(0),
                2, 1e-8);
}

TEST(MeshlessCases, BadInputIsRefusedWithItsPlace) {
    const std::unique_ptr<Device> device = make_cpu_device({.use_compiler = false});
    const Workspace space(*device);
    EXPECT_REFUSED(prepare(space, {"boundary={}"}), "no potential is fixed", "MLPG5");
    EXPECT_REFUSED(prepare(space, {"geometry.level_set=0.15 - abs(X - 0.5)",
                                   "boundary={a={where='X < 1e-6', potential='1 V'}}"}),
                   "piece of the domain at (");
    EXPECT_REFUSED(prepare(space, {"geometry.level_set=abs(X - 0.5) - 1e-4"}), "near (499.9", "one line");
    EXPECT_REFUSED(prepare(space, {"geometry.level_set=1 + X"}), "no node is left");
    EXPECT_REFUSED(prepare(space, {"geometry.jitter=0.5"}), "geometry.jitter", "below 0.5");
    EXPECT_REFUSED(prepare(space, {"material.conductivity=(X - 0.5) * 1 [S/m]"}), "material.conductivity",
                   "negative at (");
    EXPECT_REFUSED(prepare(space, {"material.relative_permittivity=2"}), "conductivities or permittivities");
    EXPECT_REFUSED(prepare(space, {"boundary.low.flux=1 A/m^2"}), "just one of");
    EXPECT_REFUSED(prepare(space, {"boundary.low.where=Y < -1"}), "selects no part");
    EXPECT_REFUSED(prepare(space, {"probes.a=['3 m', '0 m']"}), "probes.a", "far from all nodes");
    EXPECT_REFUSED(prepare(space, {"electrodes.a=['0.5 m', '0.5 m']"}), "electrodes.a", "from the boundary");
    EXPECT_REFUSED(space.prepare({"geometry={type='cloud', size=['1 m', '1 m'], spacing='50 mm'}"}),
                   "serves only");
    EXPECT_THAT([&] { run(space, {"solver.max_iterations=1"}); },
                ::testing::ThrowsMessage<RunError>(HasSubstr("true residual")));
}

}  // namespace
}  // namespace tecido::testing
