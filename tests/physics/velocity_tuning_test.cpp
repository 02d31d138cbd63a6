#include "device/cpu_device.hpp"
#include "support/cases.hpp"
#include "support/devices.hpp"
#include "support/meshes.hpp"

namespace tecido::testing {
namespace {

using ::testing::HasSubstr;

const Overrides long_cable = {"model.source=tentusscher2006-epi", "geometry.size=['20 mm']",
                              "time={end='70 ms'}", "stimulus.s1.where=x < 2 [mm]",
                              "probes={near=['8.01 mm'], far=['16.01 mm']}"};

const std::string flat_probes = "probes={near=['8.01 mm', '0 mm'], far=['16.01 mm', '0 mm']}";

TECIDO_ON_EACH_DEVICE(VelocityTuning);

TEST_P(VelocityTuning, ACoarserGridIsGivenMoreConductivityForTheSameVelocity) {
    const Workspace space(device());
    double last_S_per_m = 0;
    for (const char* spacing : {"geometry.spacing=0.1 mm", "geometry.spacing=0.5 mm"}) {
        const RunSummary run = space.run(
            long_cable + Overrides{spacing, "tissue={velocity='40 cm/s', surface_to_volume='2000 1/cm'}"});
        EXPECT_NEAR(8 / travel_ms(run), 0.4, 0.002) << spacing;
        const double S_per_m = run.tuned_S_per_m.at("tissue.velocity").at(0);
        EXPECT_GT(S_per_m, 1.5 * last_S_per_m);
        last_S_per_m = S_per_m;
    }
}

TEST_P(VelocityTuning, EachDirectionAndEachRegionsOwnCellsAreTuned) {
    const Workspace space(device());
    const Overrides strip =
        long_cable + Overrides{"geometry={size=['20 mm', '0.5 mm'], spacing='0.25 mm'}", flat_probes,
                               "tissue={velocity=['0.7 m/s', '0.3 m/s'], fibre=[0, 1, 0]}"};
    EXPECT_NEAR(8 / travel_ms(space.run(strip)), 0.3, 0.002);
    const RunSummary slowed = space.run(
        strip +
        Overrides{"region.sick={where='x > 3 [mm]', model={scale={gNa=0.6}}, tissue={velocity='0.5 m/s'}}"});
    EXPECT_NEAR(8 / travel_ms(slowed), 0.5, 0.003);
    EXPECT_EQ(slowed.tuned_S_per_m.at("region.sick.tissue.velocity").size(), 1U);
}

TEST_P(VelocityTuning, AMeshComesCloseToTheVelocity) {
    const Workspace space(device());
    const RunSummary run =
        space.run(long_cable + Overrides{use_mesh(space, box_mesh(Shape::triangle, {80, 4, 0}, 0.25, false)),
                                         flat_probes, "tissue={velocity='0.6 m/s'}"});
    EXPECT_NEAR(8 / travel_ms(run), 0.6, 0.03);
}

TEST(Velocities, ThatNoWaveHasAreRefused) {
    const std::unique_ptr<Device> cpu = make_cpu_device();
    const Workspace space(*cpu);
    const auto refusal_of = [&](const Overrides& changes) {
        return refusal([&] { static_cast<void>(space.prepare(long_cable + changes)); });
    };
    EXPECT_THAT(refusal_of({"tissue.velocity=0.5 m/s"}), HasSubstr("takes the place of the conductivity"));
    EXPECT_THAT(refusal_of({"tissue={velocity='500 m/s'}"}), HasSubstr("beyond any tissue"));
    EXPECT_THAT(refusal_of({"tissue={velocity='0.01 m/s'}", "geometry.spacing=2 mm"}),
                HasSubstr("finer grid"));
    EXPECT_THAT(refusal_of({"tissue={velocity='0.5 m/s'}", space.use_model(passive_model)}),
                HasSubstr("does not fire"));
}

}  // namespace
}  // namespace tecido::testing
