#include <gmock/gmock.h>

#include <numbers>

#include "support/devices.hpp"
#include "support/meshes.hpp"

namespace tecido::testing {
namespace {

using ::testing::HasSubstr;

TECIDO_ON_EACH_DEVICE(Ecg);

Columns ecg_of(const Workspace& space) { return read_csv(space.out() / "ecg.csv"); }

// A step in V across a bar is a layer of dipoles, whose potential is given by the solid angle that it fills.
TEST_P(Ecg, AFrontGivesThePotentialOfItsSolidAngle) {
    const Workspace space(device());
    for (const std::string& geometry :
         {std::string("geometry={size=['2 mm', '1 mm', '1 mm'], spacing='0.05 mm'}"),
          use_mesh(space, box_mesh(Shape::tetrahedron, {40, 20, 20}, 0.05))}) {
        space.run({geometry, space.use_model(passive_model), "stimulus={}", "probes={}", "time.end=0.02 ms",
                   "tissue.conductivity=['0.3 S/m', '0.1 S/m']", "tissue.fibre=[1, 0, 0]",
                   "model.initial.V=-30 [mV] - 50 [mV] * tanh((x - 1 [mm]) / 0.03 [mm])",
                   "ecg={conductivity='0.6 S/m', electrodes={ahead=['3 mm', '0.5 mm', '0.5 mm'], "
                   "behind=['-40 mm', '0.5 mm', '0.5 mm'], beside=['1 mm', '3 mm', '0.5 mm']}}"});
        const auto exact_mV = [](double distance_mm) {
            return 100 * 0.3 / 0.6 * std::asin(1 / (1 + 4 * distance_mm * distance_mm)) / std::numbers::pi;
        };
        const Columns ecg = ecg_of(space);
        EXPECT_NEAR(ecg.at("ahead")[0] / exact_mV(2), 1, 0.003);
        EXPECT_NEAR(ecg.at("behind")[0] / -exact_mV(41), 1, 0.003);
        EXPECT_NEAR(ecg.at("beside")[0], 0, 1e-3);
    }
}

TEST_P(Ecg, TenElectrodesGiveTheTwelveLeads) {
    const Workspace space(device());
    Overrides torso = {
        "ecg.electrodes={RA=['-90 mm', '60 mm'], LA=['100 mm', '60 mm'], LL=['40 mm', '-200 mm'], RL=['-40 "
        "mm', '-200 mm']}",
        "time.end=10 ms", "output.pictures=true"};
    for (int chest = 1; chest <= 6; ++chest)
        torso.push_back(fmt::format("ecg.electrodes.V{}=['{} mm', '0 mm', '30 mm']", chest, 15 * chest - 40));
    space.run(torso + Overrides{"ecg.leads.chest=['V6', 'V1']"});
    const Columns ecg = ecg_of(space);
    const auto at = [&](const char* name) { return ecg.at(name)[80]; };
    const double tolerance = 1e-5 * at("V5");
    EXPECT_GT(at("I"), 0) << "the wave runs towards the left arm";
    EXPECT_NEAR(at("I"), at("LA") - at("RA"), tolerance);
    EXPECT_NEAR(at("I") + at("III"), at("II"), tolerance);
    EXPECT_NEAR(at("aVR"), -(at("I") + at("II")) / 2, tolerance);
    EXPECT_NEAR(at("aVL"), at("I") - at("II") / 2, tolerance);
    EXPECT_NEAR(at("aVF"), at("II") - at("I") / 2, tolerance);
    EXPECT_NEAR(at("V5"), at("V5.electrode") - (at("RA") + at("LA") + at("LL")) / 3, tolerance);
    EXPECT_NEAR(at("chest"), at("V6") - at("V1"), tolerance);
    EXPECT_EQ(ecg.at("time_ms"), space.traces().at("time_ms"));
    EXPECT_EQ(space.traces().size(), 3U);
    EXPECT_TRUE(std::filesystem::exists(space.out() / "ecg.png"));
}

TEST_P(Ecg, ALeadFieldFromAFileIsTheElectrodeThatItDescribes) {
    const Workspace space(device());
    std::string ohms;
    for (int voxel = 0; voxel < 100; ++voxel)
        ohms += fmt::format("{}\n", 1 / (4 * std::numbers::pi * 0.2 * 1e-3 * (15 - 0.05 - 0.1 * voxel)));
    space.run({"data.z_lead={unit='ohm', file='" + space.write("lead.dat", ohms).string() + "'}",
               "ecg={electrodes.point=['15 mm'], lead_fields.given='z_lead'}", "time.end=10 ms"});
    const Columns ecg = ecg_of(space);
    EXPECT_GT(ecg.at("point")[80], 0.01);
    EXPECT_THAT(ecg.at("given"), ::testing::Pointwise(::testing::DoubleNear(1e-6), ecg.at("point")));
    EXPECT_THAT(refusal([&] { space.run({"ecg.lead_fields.a=x"}); }), HasSubstr("must be"));
    EXPECT_THAT(refusal([&] { space.run({"ecg={electrodes.point=['15 mm'], leads.l=['point', 'pont']}"}); }),
                HasSubstr("Did you mean"));
}

TEST_P(Ecg, InABidomainItIsThePotentialInTheBath) {
    const Workspace space(device());
    space.run({"physics=bidomain", "tissue={intracellular='0.2 S/m', extracellular='0.4 S/m'}",
               "region.bath={where='x > 6 [mm]', bath='1 S/m'}", "time.end=5 ms",
               "ecg={electrodes={a=['3.05 mm'], b=['7.05 mm']}, leads.across=['b', 'a']}"});
    const Columns traces = space.traces();
    EXPECT_EQ(ecg_of(space).at("b"), traces.at("far.phi_e"));
    EXPECT_NEAR(ecg_of(space).at("across").back(),
                traces.at("far.phi_e").back() - traces.at("near.phi_e").back(), 1e-5);
}

}  // namespace
}  // namespace tecido::testing
