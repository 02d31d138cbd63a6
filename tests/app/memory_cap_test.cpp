#include <gmock/gmock.h>

#include "support/program.hpp"

namespace tecido::testing {
namespace {

using ::testing::HasSubstr;

class MemoryCap : public Program {
protected:
    void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
        GTEST_SKIP() << "the sanitizer maps more than any cap allows";
#endif
    }

    /// `limit` is an option of ulimit.
    [[nodiscard]] Outcome under(const char* limit, int megabytes, const std::string& arguments) const {
        return tecido(arguments + " --device cpu", fmt::format("ulimit {} {} &&", limit, megabytes * 1000));
    }

    /// Finds the least cap that `check` accepts. The run must finish under it, and then any `resuming` too.
    void expect_honest_check(const char* limit, const std::string& arguments,
                             const std::string& resuming = "") const {
        int refused = 100;
        int accepted = 612;
        std::string refusal;
        while (accepted - refused > 4) {
            const int cap = (refused + accepted) / 2;
            const Outcome checked = under(limit, cap, "check " + arguments);
            ASSERT_THAT(checked.status, ::testing::AnyOf(0, 2)) << cap << " MB: " << checked.errors;
            (checked.status == 0 ? accepted : refused) = cap;
            if (checked.status != 0) refusal = checked.errors;
        }
        const Outcome run = under(limit, accepted, "run --out out --overwrite " + arguments);
        EXPECT_EQ(run.status, 0) << accepted << " MB: " << run.errors;
        if (!resuming.empty()) {
            const Outcome resumed =
                under(limit, accepted, fmt::format("run --resume out {} {}", arguments, resuming));
            EXPECT_EQ(resumed.status, 0) << accepted << " MB: " << resumed.errors;
        }
        EXPECT_THAT(refusal, HasSubstr("memory"));
    }
};

const std::string sheet = R"(
geometry = { size = ["40 mm", "40 mm"], spacing = "0.05 mm" }
model.source = "mitchell-schaeffer2003"
tissue.conductivity = "0.002 S/m"
stimulus.s1 = { where = "x < 1 [mm]", duration = "2 ms", current = "60 A/F" }
probes.far = ["5 mm", "1 mm"]
time.end = "0.2 ms"
)";

TEST_F(MemoryCap, WhatPassesTheCheckFinishesWithItsPicturesAndItsFilm) {
    write("c.toml", sheet);
    expect_honest_check("-v", "c.toml --threads 1");
}

TEST_F(MemoryCap, WhatPassesTheCheckFinishesWithFramesCheckpointsAndThreads) {
    write("c.toml", sheet + "output = { every = '0.1 ms', checkpoint_every = '0.1 ms', report = false }");
    expect_honest_check("-d", "c.toml --threads 6");
}

TEST_F(MemoryCap, WhatPassesTheCheckResumesInParts) {
    write("c.toml", sheet + "output = { checkpoint_every = '0.1 ms', pictures = false }");
    expect_honest_check("-v", "c.toml --threads 2 --parts 2 --set model.source=tentusscher2006-epi",
                        "--set time.end=0.3ms");
}

TEST_F(MemoryCap, WhatPassesTheCheckFinishesWithItsReentry) {
    write("c.toml", sheet + "reentry = { from = '0 ms', every = '0.04 ms' }");
    expect_honest_check("-v", "c.toml --threads 2 --set time.end=1ms --set time.step=0.02ms");
}

TEST_F(MemoryCap, WhatPassesTheCheckFinishesOnANetwork) {
    write("c.toml", R"(
geometry = { type = "icosphere", subdivisions = 7, radius = "25 mm" }
model.source = "mitchell-schaeffer2003"
network = { conductance = "100 nS", cell_capacitance = "100 pF" }
stimulus.s1 = { where = "z > 20 [mm]", duration = "2 ms", current = "60 A/F" }
time.end = "0.2 ms"
output.every = "0.1 ms"
)");
    expect_honest_check("-v", "c.toml --threads 2");
}

TEST_F(MemoryCap, WhatPassesTheCheckFinishesAsABidomain) {
    write("c.toml", "physics = 'bidomain'" + sheet);
    expect_honest_check("-v",
                        "c.toml --threads 2 --set geometry.spacing=0.1mm "
                        "--set 'tissue={intracellular=\"0.2 S/m\", extracellular=\"0.2 S/m\"}'");
}

TEST_F(MemoryCap, WhatPassesTheCheckFinishesWithSpecies) {
    write("c.toml", R"(
physics = "reaction-diffusion"
geometry = { size = ["4 mm", "4 mm", "4 mm"], spacing = "0.06 mm" }
model.source = "innate-immune"
species.LPS = { diffusion = "2000 um^2/day", initial = "z / 1 [mm]" }
time.end = "1 s"
output = { every = "0.5 s", checkpoint_every = "0.5 s" }
)");
    expect_honest_check("-v", "c.toml --threads 2", "--set time.end=2s");
}

TEST_F(MemoryCap, WhatPassesTheCheckFinishesAsAPotential) {
    write("c.toml", R"(
physics = "potential"
geometry = { size = ["10 mm", "10 mm", "10 mm"], spacing = "0.2 mm" }
boundary.left = { where = "x < 0.01 [mm]", potential = "1 V" }
boundary.right = { where = "x > 9.99 [mm]", potential = "0 V" }
)");
    expect_honest_check("-v", "c.toml --threads 2");
}

TEST_F(MemoryCap, WhatPassesTheCheckFinishesAsAPopulation) {
    write("c.toml", R"(
physics = "cell"
model.source = "mitchell-schaeffer2003"
pacing.start = "0 ms"
population = { size = 150000, scale.tau_close = { uniform = [0.5, 2] } }
time.end = "2 ms"
)");
    expect_honest_check("-v", "c.toml --threads 2");
}

TEST_F(MemoryCap, ARefusalNamesWhatTakesTheMemory) {
    write("c.toml", sheet);
    const Outcome threads = under("-v", 400, "check c.toml --threads 200");
    EXPECT_EQ(threads.status, 2);
    EXPECT_THAT(threads.errors, HasSubstr("fewer --threads"));
    EXPECT_THAT(under("-v", 400, "check c.toml --threads 1 --set time.end=9s --set reentry.from=0ms").errors,
                HasSubstr("reentry.every"));
}

TEST_F(MemoryCap, AThousandRegionsAndThousandsOfStimuliTakeLittle) {
    std::string text = sheet;
    for (int at = 0; at < 1000; ++at)
        text += fmt::format(
            "region.r{0} = {{ where = 'x < {1} [mm]', priority = -{0}, model.scale.gKr = {1} }}\n", at,
            0.04 * (at + 1));
    for (int at = 1; at < 3000; ++at)
        text += fmt::format(
            "stimulus.s{} = {{ after = 's{}', interval = '1 ms', duration = '1 ms', current = '{} A/F' }}\n",
            at + 1, at, at);
    write("c.toml", text);
    const Outcome checked =
        under("-v", 300,
              "check c.toml --threads 1 --set model.source=ohara-rudy2011-epi --set output.report=false "
              "--set tissue.conductivity=0.02S/m "
              "--set 'geometry={size=[\"40 mm\", \"2 mm\"], spacing=\"0.04 mm\"}'");
    EXPECT_THAT(checked.out, HasSubstr("1,000 sets of values share its kernel")) << checked.errors;
}

}  // namespace
}  // namespace tecido::testing
