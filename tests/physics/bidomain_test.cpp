#include <gmock/gmock.h>

#include <numbers>

#include "app/examples.hpp"
#include "device/cpu_device.hpp"
#include "physics/cardiac/tissue/cardiac_tissue.hpp"
#include "support/devices.hpp"
#include "support/meshes.hpp"

namespace tecido::testing {
namespace {

using std::numbers::pi;
using ::testing::AllOf;
using ::testing::HasSubstr;

TECIDO_ON_EACH_DEVICE(Bidomain);

const Overrides cable = {"physics=bidomain", "tissue={intracellular='0.21 S/m', extracellular='0.42 S/m'}"};
const Overrides sheet =
    cable + Overrides{"geometry={size=['3.1 mm', '2.2 mm'], spacing='0.1 mm'}",
                      "probes={near=['1.5 mm', '1 mm'], far=['3 mm', '2 mm']}",
                      "tissue={intracellular=['0.3 S/m', '0.03 S/m'], extracellular=['0.3 S/m', '0.15 S/m'], "
                      "fibre=[2, 1, 0]}",
                      "region.bath={where='y < 0.5 [mm]', bath='2 S/m'}", "time.end=4 ms"};

struct Potentials {
    std::vector<double> voltage_mV;
    std::vector<double> outside_mV;
};

Potentials final_potentials(Device& device, const PreparedTissue& prepared) {
    CardiacTissue tissue({device}, prepared.plan(), prepared.geometry(),
                         CardiacKernels({device}, prepared.plan()));
    while (tissue.steps() < prepared.steps()) tissue.step();
    EXPECT_FALSE(tissue.check().has_value());
    const std::size_t size = tissue.voltage_mV().size();
    return {tissue.voltage_mV().read(0, size), tissue.extracellular()->potential_mV().read(0, size)};
}

/// The error of Amorim (2009), equation 6.1.
double relative_error(const std::vector<double>& values, const std::vector<double>& exact) {
    double error = 0;
    double size = 0;
    for (std::size_t at = 0; at < exact.size(); ++at) {
        error += std::pow(values[at] - exact[at], 2);
        size += exact[at] * exact[at];
    }
    return std::sqrt(error / size);
}

TEST_P(Bidomain, EqualAnisotropyIsAMonodomainWithAPotentialThatMirrorsV) {
    const Workspace space(device());
    for (const std::string& geometry :
         {std::string("geometry={size=['3 mm', '2 mm'], spacing='0.1 mm'}"),
          use_mesh(space, box_mesh(Shape::quadrilateral, {30, 20, 0}, 0.1, true))}) {
        const Overrides common = {geometry, "probes={}", "time={end='4 ms', step='0.005 ms'}",
                                  "method.diffusion=crank-nicolson", "stimulus.s1.where=x + y < 1.5 [mm]"};
        const PreparedTissue two =
            space.prepare(common + Overrides{"physics=bidomain",
                                             "tissue={intracellular=['0.3 S/m', '0.06 S/m'], "
                                             "extracellular=['0.6 S/m', '0.12 S/m'], fibre=[2, 1, 0]}"});
        const auto [voltage_mV, outside_mV] = final_potentials(device(), two);
        const std::vector<double> alone_mV = space.final_voltages(space.prepare(
            common + Overrides{"tissue={conductivity=['0.2 S/m', '0.04 S/m'], fibre=[2, 1, 0]}"}));
        EXPECT_GT(std::ranges::max(voltage_mV) - std::ranges::min(voltage_mV), 80)
            << "the front is in the sheet";
        for (const Slot slot : two.geometry().select(1.0)) {
            ASSERT_NEAR(voltage_mV[slot], alone_mV[slot], 0.3);
            ASSERT_NEAR(outside_mV[slot] + voltage_mV[slot] / 3, outside_mV[0] + voltage_mV[0] / 3, 2e-3);
        }
    }
}

// Tissue fills x < 1 and a bath 1 < x < 2. With k = pi, the potentials
//   phi = cosh(k (2 - x)) cos(k y) in the bath, and (a + b x^2) cos(k y) in the tissue,
//   V + phi = cos(k x) cos(k y),
// meet every condition at the walls and at the interface. Sources make them the steady state.
TEST_P(Bidomain, AManufacturedSolutionWithABathConvergesAtSecondOrder) {
    const Workspace space(device());
    const double b = -3 * pi * std::sinh(pi) / (2 * 0.5);
    const double a = std::cosh(pi) - b;
    const auto outside = [&](const Point& at) {
        return (at[0] < 1 ? a + b * at[0] * at[0] : std::cosh(pi * (2 - at[0]))) * std::cos(pi * at[1]);
    };
    const Overrides problem = {
        "physics=bidomain",
        space.use_model(model_text("membrane.V = 0", "source - 200 * V", "source = 0")),
        "tissue={intracellular=['1 S/m', '0.25 S/m'], extracellular=['0.5 S/m', '2 S/m'], "
        "surface_to_volume='100 1/mm'}",
        "region.bath={where='x > 1 [mm]', bath='3 S/m'}",
        fmt::format("define={{X='x / 1 [mm]', wave='cos(pi * y / 1 [mm])', inner='cos(pi * X) * wave', "
                    "outer='({} + {} * X^2) * wave', "
                    "membrane='-1.25 * pi^2 * inner', spread='0.5 * 2 * {} * wave - 2 * pi^2 * outer'}}",
                    a, b, b),
        "model.parameters.source=200 * (inner - outer) - membrane",
        "stimulus.sources={where='x < 1 [mm]', duration='1 s', extracellular_current='-(membrane + spread) * "
        "1 [uA/mm^3]'}",
        "time={end='0.1 ms', step='0.002 ms'}",
        "solver.tolerance=1e-8"};
    for (const bool is_mesh : {false, true}) {
        const auto errors = [&](int cubes) {
            Overrides own = {fmt::format("geometry={{size=['2 mm', '1 mm'], spacing='{} mm'}}", 1.0 / cubes)};
            if (is_mesh) {
                // A node on the interface is half in the tissue.
                own = {use_mesh(space, box_mesh(Shape::quadrilateral, {2 * cubes, cubes, 0}, 1.0 / cubes)),
                       "stimulus.sources.where=x <= 1 [mm]",
                       "stimulus.sources.extracellular_current=-(membrane + spread) * if(x < 1 [mm], 1, 0.5) "
                       "* 1 [uA/mm^3]"};
            }
            const PreparedTissue prepared = space.prepare(problem + own, diffusion_case);
            const Potentials found = final_potentials(device(), prepared);
            std::array<double, 2> worst = {};
            for (const Slot slot : prepared.geometry().select(1.0)) {
                const Point at = prepared.geometry().position_mm(slot);
                worst[0] = std::max(worst[0], std::abs(found.outside_mV[slot] - outside(at)));
                if (!prepared.plan().is_bath(slot))
                    worst[1] = std::max(worst[1], std::abs(found.voltage_mV[slot] + outside(at) -
                                                           std::cos(pi * at[0]) * std::cos(pi * at[1])));
            }
            return worst;
        };
        const std::array coarse = errors(32);
        const std::array fine = errors(64);
        EXPECT_NEAR(std::log2(coarse[0] / fine[0]), 2, 0.2) << is_mesh;
        EXPECT_NEAR(std::log2(coarse[1] / fine[1]), 2, 0.35) << is_mesh;
    }
}

TEST_P(Bidomain, UnequalAnisotropyGivesTheDogBone) {
    const Workspace space(device());
    const Overrides passive = {
        space.use_model(model_text("membrane.V = 0", "-0.5 * V")), "stimulus.s1.current=0 A/F",
        "time.step=0.2 ms", "output.pictures=false",
        "probes={along=['1.25 mm', '0 mm'], across=['0 mm', '1.25 mm'], lobe=['1.25 mm', '1.65 mm']}"};
    const auto final_mV = [&](const std::string& probe) { return space.traces().at(probe + ".V").back(); };
    space.run(passive, std::string(example_text("shock")));
    EXPECT_GT(final_mV("across"), 0);
    EXPECT_LT(final_mV("along"), 0) << "a virtual anode";
    EXPECT_GT(final_mV("lobe"), 0) << "the bone's ends are wider than its middle";
    space.run(passive + Overrides{"tissue.extracellular=['0.2 S/m', '0.02 S/m']"},
              std::string(example_text("shock")));
    EXPECT_GT(final_mV("along"), 0);
    EXPECT_GT(final_mV("along"), final_mV("lobe"));
}

TEST_P(Bidomain, AFieldPolarisesTheEndsOfACableAsTheoryHasIt) {
    const Workspace space(device());
    // The space constant is 1 mm, so V = -(I / sigma_e) sinh(x - 2) / cosh(2) with the sign of the anode at x
    // = 0.
    const Overrides passive =
        cable +
        Overrides{space.use_model(model_text("membrane.V = 0", "-0.1 * V")),
                  "geometry={size=['4 mm'], spacing='0.01 mm'}",
                  "time={end='100 ms', step='0.2 ms'}",
                  "method.diffusion=backward-euler",
                  "probes={a=['0.505 mm'], b=['0 mm'], c=['4 mm']}",
                  "output.trace_every=10 ms",
                  "stimulus={anode={where='x < 0.01 [mm]', duration='1 s', extracellular_current='4.2 uA'}}"};
    const double exact_mV = 10 * std::sinh(0.505 - 2) / std::cosh(2);
    space.run(passive + Overrides{"stimulus.cathode={where='x > 3.99 [mm]', duration='1 s', "
                                  "extracellular_current='-420 uA/mm^3'}"});
    EXPECT_NEAR(space.traces().at("a.V").back(), exact_mV, 0.01);
    const double drop_mV = space.traces().at("b.phi_e").back() - space.traces().at("c.phi_e").back();
    EXPECT_NEAR(space.traces().at("b.phi_e").back(), drop_mV / 2, 1e-3) << "the mean is zero";

    const Overrides grounded = passive + Overrides{"ground.end.where=x > 3.99 [mm]"};
    space.run(grounded);
    EXPECT_NEAR(space.traces().at("a.V").back(), exact_mV, 0.01);
    EXPECT_EQ(space.traces().at("c.phi_e").back(), 0);
    space.run(grounded +
              Overrides{fmt::format(
                  "stimulus.anode={{where='x < 0.01 [mm]', duration='1 s', extracellular_voltage='{} mV'}}",
                  drop_mV)});
    EXPECT_NEAR(space.traces().at("a.V").back(), exact_mV, 0.01);
}

TEST_P(Bidomain, EveryPreconditionerIsWithinATenThousandthOfATightSolve) {
    const Workspace space(device());
    const Potentials exact = final_potentials(
        device(), space.prepare(sheet + Overrides{"solver.tolerance=1e-12", "method.precision=double"}));
    std::vector<std::string> choices = {"{}", "{preconditioner='algebraic'}", "{preconditioner='jacobi'}",
                                        "{tolerance=1e-12}"};
    if (!device().is_gpu())
        choices.insert(choices.end(), {"{preconditioner='ilu'}", "{preconditioner='ilu', ilu_blocks=3}"});
    for (const std::string& choice : choices) {
        const PreparedTissue prepared = space.prepare(sheet + Overrides{"solver=" + choice});
        Potentials found = final_potentials(device(), prepared);
        for (std::vector<double>* values : {&found.voltage_mV, &found.outside_mV})
            values->resize(std::size_t{31} * 22);
        EXPECT_LT(relative_error(exact.voltage_mV, found.voltage_mV), 1e-4) << choice;
        EXPECT_LT(relative_error(exact.outside_mV, found.outside_mV), 1e-4) << choice;
    }
}

TEST_P(Bidomain, IterationsHardlyGrowWithTheGrid) {
    const Workspace space(device());
    for (const char* choice : {"solver.preconditioner=geometric", "solver.preconditioner=algebraic"}) {
        const auto iterations = [&](const std::string& spacing) {
            return space
                .run(sheet + Overrides{choice, "geometry.spacing=" + spacing, "time.end=0.02 ms",
                                       "solver.tolerance=1e-8", "region.bath.bath=300 S/m",
                                       "model.initial.V=if(x < 1 [mm], 20 [mV], -80 [mV])",
                                       "output.maps=false"})
                .elliptic.value()
                .iterations.most;
        };
        EXPECT_LE(iterations("0.0125 mm"), 1.5 * iterations("0.1 mm")) << choice;
    }
}

TEST_P(Bidomain, SolvingLessOftenSavesSolvesAndKeepsTheWave) {
    const Workspace space(device());
    const RunSummary every = space.run(cable);
    const RunSummary fifth = space.run(cable + Overrides{"solver.elliptic_every=5"});
    EXPECT_EQ(every.elliptic.value().iterations.solves, 2001);
    EXPECT_EQ(fifth.elliptic.value().iterations.solves, 401);
    EXPECT_NEAR(travel_ms(every) / travel_ms(space.run({})), 1, 0.01);
    EXPECT_NEAR(travel_ms(fifth) / travel_ms(every), 1, 0.03);
}

TEST_P(Bidomain, PiecesThatScarCutsOffAreSolvedToo) {
    const Workspace space(device());
    const RunSummary summary =
        space.run(sheet + Overrides{"region.f={where='y > 0.5 [mm]', fibrosis.fraction=0.4, insulating=true}",
                                    "probes={}"});
    EXPECT_EQ(summary.elliptic.value().preconditioner, "algebraic");
    EXPECT_LE(summary.elliptic.value().iterations.most, 10);
    EXPECT_GT(summary.activated_fraction, 0.25);
}

TEST_P(Bidomain, AFloatingBathOfAnyContrastConverges) {
    const Workspace space(device());
    for (const char* bath : {"region.bath.bath=1e-6 S/m", "region.bath.bath=1e6 S/m"}) {
        const Potentials exact = final_potentials(
            device(),
            space.prepare(sheet + Overrides{bath, "solver.tolerance=1e-10", "method.precision=double"}));
        Potentials found = final_potentials(device(), space.prepare(sheet + Overrides{bath}));
        found.voltage_mV.resize(std::size_t{31} * 22);
        EXPECT_LT(relative_error(exact.voltage_mV, found.voltage_mV), 1e-4) << bath;
    }
}

TEST_P(Bidomain, ASolveThatFailsSaysWhatToTry) {
    const Workspace space(device());
    EXPECT_THAT(
        [&] { space.run(sheet + Overrides{"solver={preconditioner='jacobi', max_iterations=20}"}); },
        ::testing::ThrowsMessage<RunError>(AllOf(HasSubstr("the extracellular potential did not converge"),
                                                 HasSubstr("solver.max_iterations"))));
}

class BidomainCases : public ::testing::Test {
protected:
    std::unique_ptr<Device> device_ = make_cpu_device();
    Workspace space_{*device_};
};

TEST_F(BidomainCases, TheBathHasAPotentialButNoVoltageAndCountsInNoFraction) {
    const RunSummary summary =
        space_.run(sheet + Overrides{"probes.wet=['1 mm', '0.1 mm']", "time.end=15 ms", "output.record=['h']",
                                     "output.every=15 ms", "output.formats=['vtk', 'opencarp']"});
    EXPECT_EQ(summary.elliptic.value().bath_nodes, 31 * 5);
    EXPECT_EQ(summary.activated_fraction, 1);
    EXPECT_FALSE(summary.probes.at("wet").activation_ms.has_value());
    const Columns traces = space_.traces();
    EXPECT_TRUE(std::isnan(traces.at("wet.V")[20]) && std::isnan(traces.at("wet.h")[20]));
    EXPECT_GT(std::abs(traces.at("wet.phi_e")[20]), 0.1);
    EXPECT_LT(traces.at("near.h").back(), 0.99);
    EXPECT_EQ(std::filesystem::file_size(space_.out() / "phie.igb"), 1024 + sizeof(float) * 2 * 31 * 22);
}

TEST_F(BidomainCases, ANodeOnAMeshsSurfaceHasTheCellsOfItsTissue) {
    const PreparedTissue prepared = space_.prepare(
        cable + Overrides{use_mesh(space_, box_mesh(Shape::line, {100, 0, 0}, 0.1)),
                          "region.bath={where='x >= 8 [mm]', bath='1 S/m'}",
                          "region.outer={where='x > 5 [mm] and x < 8 [mm]', model.scale.tau_in=0.9}"});
    EXPECT_EQ(prepared.plan().bath_nodes, 20);
    const auto kind_at = [&](double x_mm) {
        return prepared.plan().cells[0].layout.cell_of(prepared.geometry().nearest({x_mm, 0, 0}).value()) < 0;
    };
    EXPECT_EQ(kind_at(8), kind_at(7));
    EXPECT_NE(kind_at(8), kind_at(1));
}

TEST_F(BidomainCases, RunInTheInterpreterAndAtEveryVectorWidth) {
    const Overrides grounded =
        sheet + Overrides{"ground.g.where=y < 0.1 [mm]", "ecg.electrodes.a=['2 mm', '0.3 mm']"};
    const std::unique_ptr<Device> plain = make_cpu_device({.use_compiler = false});
    const double wanted_ms = activation_ms(Workspace(*plain).run(grounded), "near");
    ASSERT_GT(wanted_ms, 1);
    for (const int bytes : {16, 64})
        EXPECT_NEAR(activation_ms(Workspace(*make_cpu_device({.vector_bytes = bytes})).run(grounded), "near"),
                    wanted_ms, 1e-3);
}

TEST_F(BidomainCases, CurrentsBalanceHoweverTheyAreTimedAndTheLastRowStillHasThem) {
    const RunSummary summary =
        space_.run(cable + Overrides{"time.end=0.6 ms", "stimulus={}",
                                     "stimulus.plus={where='x < 1 [mm]', start='0.1 ms', duration='0.0005 "
                                     "s', extracellular_current='0.3 mA'}",
                                     "stimulus.first={where='x > 9 [mm]', start='0.1 ms', duration='0.2 ms', "
                                     "extracellular_current='-0.3 mA'}",
                                     "stimulus.second={where='x > 9 [mm]', after='first', interval='0.2 ms', "
                                     "duration='0.3 ms', extracellular_current='-0.3 mA'}"});
    EXPECT_NEAR(space_.traces().at("near.phi_e").back() - space_.traces().at("far.phi_e").back(),
                300 * 4 / 0.63, 5);
    EXPECT_THAT(summary.warnings, ::testing::IsEmpty());
}

TEST_F(BidomainCases, BadInputIsRefused) {
    const std::string shock =
        "stimulus.shock={where='x < 1 [mm]', duration='1 ms', extracellular_current='1 mA'}";
    for (const auto& [overrides, phrase] : std::vector<std::pair<Overrides, std::string>>{
             {sheet + Overrides{shock}, "unbalanced: 1000 uA"},
             {sheet +
                  Overrides{
                      shock,
                      "stimulus.back={where='x > 2 [mm]', duration='2 ms', extracellular_current='-1 mA'}"},
              "unbalanced"},
             {sheet +
                  Overrides{shock, "ground.g.where=x > 3 [mm]",
                            "region.cut={where='abs(x - 2 [mm]) < 0.1 [mm]', scar=true, insulating=true}"},
              "unbalanced"},
             {sheet + Overrides{shock, "ground.g.where=x < 0.2 [mm]"}, "Keep them apart"},
             {sheet + Overrides{"ground.g.where=x < 0"}, "selects no node"},
             {sheet + Overrides{"stimulus.s1.where=y < 0.3 [mm]"}, "no node but in the bath"},
             {sheet + Overrides{"region.bath.where=true"}, "all is bath"},
             {sheet + Overrides{"region.bath.bath=0 S/m"}, "it is zero"},
             {sheet + Overrides{"region.bath.bath=1e40 S/m"}, "beyond any material"},
             {sheet + Overrides{"region.bath.model.scale.tau_in=2"}, "a bath has no cells"},
             {sheet + Overrides{"region.bath.insulating=true"}, "only scar can insulate"},
             {sheet + Overrides{"region.s={where='x > 3 [mm]', scar=true, tissue.intracellular='1 S/m'}"},
              "takes only tissue.extracellular"},
             {sheet + Overrides{"tissue.conductivity=1 S/m"}, "intracellular"},
             {sheet + Overrides{"method.diffusion=explicit"}, "only where they are stable"},
             {sheet + Overrides{"solver.ilu_blocks=2"}, "would not be used"},
             {sheet + Overrides{"solver.preconditioner=geometric", "geometry.level_set=x - 3 [mm]"},
              "whole box"},
             {sheet + Overrides{"ecg.electrodes.a=['30 mm', '0 mm']"}, "far outside"},
             {{shock}, "no extracellular space"},
             {{"region.bath={where='x < 1 [mm]', bath='1 S/m'}"}, "has no bath"}}) {
        const Overrides& own = overrides;
        EXPECT_THAT(refusal([&] { static_cast<void>(space_.prepare(own)); }), HasSubstr(phrase))
            << own.back();
    }
}

}  // namespace
}  // namespace tecido::testing
