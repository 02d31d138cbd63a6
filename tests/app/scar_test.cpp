#include <gmock/gmock.h>

#include "device/cpu_device.hpp"
#include "geometry/fibrosis.hpp"
#include "support/meshes.hpp"

namespace tecido::testing {
namespace {

using ::testing::HasSubstr;

class Scars : public ::testing::Test {
protected:
    [[nodiscard]] RunSummary run(const Overrides& overrides) const {
        const bool is_network = overrides[0].find("icosphere") != std::string::npos;
        return space_.run(overrides + Overrides{"probes={}", "time.end=25 ms"},
                          is_network ? network_case : cable_case);
    }

    std::unique_ptr<Device> device_ = make_cpu_device();
    Workspace space_{*device_};
    /// Each is about 3 mm long.
    std::vector<Overrides> geometries_ = {
        {R"(geometry={size=["3 mm", "2 mm"], spacing="0.1 mm"})"},
        {use_mesh(space_, box_mesh(Shape::triangle, {30, 20, 0}, 0.1))},
        {use_mesh(space_, box_mesh(Shape::tetrahedron, {3, 2, 1}, 1)), "geometry.spacing=0.1 mm"},
        {R"(geometry={type="myocytes", size=["3.2 mm", "0.4 mm"], spacing="16 um"})", "tissue={}"},
        {R"(geometry={type="icosphere", subdivisions=4, radius="3 mm"})"}};
};

TEST_F(Scars, BlockEveryGeometryUnlessAChannelCrossesThem) {
    const std::string wall = "region.wall={where='abs(x - 2 [mm]) < 0.3 [mm]', scar=true}";
    for (const Overrides& geometry : geometries_) {
        const RunSummary blocked = run(geometry + Overrides{wall});
        EXPECT_THAT(blocked.activated_fraction, ::testing::AllOf(::testing::Gt(0.6), ::testing::Lt(0.92)))
            << geometry[0];
        const Overrides channel =
            geometry + Overrides{wall, "region.channel={where='abs(y) < 0.35 [mm]', scar=false}"};
        EXPECT_EQ(run(channel).nodes, blocked.nodes) << "a tie goes to the scar";
        EXPECT_EQ(run(channel + Overrides{"region.channel.priority=1"}).activated_fraction, 1) << geometry[0];
    }
}

TEST_F(Scars, FibrosisIsSeededOnEveryGeometry) {
    for (const Overrides& geometry : geometries_) {
        const double healthy_ms = run(geometry).mean_activation_ms.value();
        for (const char* pattern : {"pattern='diffuse'", "pattern='patchy', size='0.3 mm'"}) {
            const Overrides fibrotic =
                geometry + Overrides{fmt::format("region.f={{fibrosis={{fraction=0.3, {}}}}}", pattern)};
            const double first_ms = run(fibrotic).mean_activation_ms.value();
            EXPECT_NE(first_ms, healthy_ms) << geometry[0];
            EXPECT_EQ(run(fibrotic).mean_activation_ms, first_ms);
            EXPECT_NE(run(fibrotic + Overrides{"region.f.fibrosis.seed=2"}).mean_activation_ms, first_ms);
        }
    }
    const Overrides sheet = geometries_[0];
    EXPECT_GT(run(sheet + Overrides{"region.f.fibrosis.fraction=0.3"}).mean_activation_ms,
              1.1 * run(sheet).mean_activation_ms.value());
}

TEST_F(Scars, FibrosisMayChangeTheTissueInsteadOfRemovingIt) {
    const Overrides altered =
        geometries_[0] + Overrides{"region.f={fibrosis.fraction=0.5, tissue.conductivity='0.02 S/m'}"};
    EXPECT_THAT(refusal([&] { static_cast<void>(run(altered)); }), HasSubstr("scar = false"));
    const RunSummary summary = run(altered + Overrides{"region.f.scar=false"});
    EXPECT_EQ(summary.nodes, 600);
    EXPECT_GT(summary.mean_activation_ms, run(geometries_[0]).mean_activation_ms);
}

TEST_F(Scars, ThatTakeAllOrNothingAreReported) {
    for (const Overrides& geometry : geometries_) {
        EXPECT_THAT(refusal([&] {
                        static_cast<void>(run(geometry + Overrides{"region.all={where=true, scar=true}"}));
                    }),
                    HasSubstr("no tissue is left"));
        EXPECT_THAT(run(geometry + Overrides{"region.none={where='x > 1 [m]', scar=true}"}).warnings,
                    ::testing::ElementsAre(HasSubstr("no effect")));
    }
    EXPECT_THAT(refusal([&] { static_cast<void>(run({"region.f.fibrosis.fraction=30"})); }),
                HasSubstr("from 0 to 1"));
}

TEST(FibrosisNoise, TakesItsFractionInPatchesOfTheGivenSize) {
    const Source patchy = patchy_noise(1, {2, 0.5, 1});
    const Source diffuse = diffuse_noise(1, box_grain({0.05, 0.05, 0.05}));
    for (const auto& [noise, axis, wanted_mm] :
         {std::tuple{&patchy, 0, 2.0}, {&patchy, 1, 0.5}, {&diffuse, 2, 0.05 * 1.5}}) {
        constexpr int samples = 200000;
        int inside = 0;
        int entries = 0;
        bool was_inside = false;
        for (int index = 0; index < samples; ++index) {
            Site site{{0.3, 0.2, 0.1}};
            site.position_mm[axis] = index * 0.025;
            const bool is_inside = (*noise)(site) < 1.0 / 3;
            inside += is_inside ? 1 : 0;
            entries += is_inside && !was_inside ? 1 : 0;
            was_inside = is_inside;
        }
        EXPECT_NEAR(3.0 * inside / samples, 1, 0.06);
        EXPECT_NEAR(0.025 * inside / entries / wanted_mm, 1, 0.15);
    }
}

}  // namespace
}  // namespace tecido::testing
