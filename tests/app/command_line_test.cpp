#include <gmock/gmock.h>

#include "base/progress.hpp"
#include "support/cases.hpp"
#include "support/program.hpp"

namespace tecido::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST_F(Program, RunFillsTheOutputFolder) {
    write("wave.toml", cable_case);
    const Outcome outcome = tecido(
        "run wave.toml --device cpu --threads 1 --set output.pictures=true --set 'output.every=10 ms'");
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(outcome.out, HasSubstr("out/wave/activation.png"));
    for (const char* name : {"case.toml", "probes.csv", "probes.png", "maps.vti", "activation.png",
                             "voltage.png", "frames/frame_000004.vti"}) {
        EXPECT_TRUE(exists(std::string("out/wave/") + name)) << name;
    }
    EXPECT_THAT(read("out/wave/frames.pvd"), HasSubstr("timestep=\"40\""));
    EXPECT_THAT(read("out/wave/probes.csv"), ::testing::StartsWith("time_ms,far.V,near.V\n0,-80,-80\n0.1,"));

    const nlohmann::json summary = read_json("out/wave/summary.json");
    EXPECT_EQ(summary["format"], 1);
    EXPECT_EQ(summary["device"], "cpu");
    EXPECT_EQ(summary["nodes"], 100);
    EXPECT_EQ(summary["steps"], 2000);
    EXPECT_EQ(summary["activation"]["fraction"], 1);
    EXPECT_LT(summary["probes"]["far"]["activation_ms"], summary["activation"]["last_ms"]);
    EXPECT_TRUE(summary["probes"]["far"]["apd90_ms"].is_null());
    EXPECT_LT(summary["timing"]["solve_s"], summary["timing"]["total_s"]);
}

TEST_F(Program, EarlierResultsAreReplacedOnlyWhenAskedAndOnlyByAValidRun) {
    write("wave.toml", cable_case);
    ASSERT_EQ(tecido("run wave.toml --out here --set 'output.every=10 ms'").status, 0);
    write("here/notes.txt", "mine");
    const std::string first = read("here/summary.json");

    const Outcome again = tecido("run wave.toml --out here");
    EXPECT_EQ(again.status, 2);
    EXPECT_THAT(again.errors, HasSubstr("--overwrite"));
    EXPECT_EQ(tecido("run wave.toml --out here --overwrite --set 'stimulus.s1.where=x < 0'").status, 2);
    EXPECT_EQ(read("here/summary.json"), first);

    EXPECT_EQ(tecido("run wave.toml --out here --overwrite").status, 0);
    EXPECT_FALSE(exists("here/frames"));
    EXPECT_EQ(read("here/notes.txt"), "mine");

    write("case.toml", cable_case);
    EXPECT_EQ(tecido("run case.toml --out . --overwrite").status, 2);
    EXPECT_EQ(read("case.toml"), cable_case);
}

TEST_F(Program, NewWritesACaseThatCheckAcceptsWithoutRunningIt) {
    EXPECT_THAT(tecido("new").out, HasSubstr("spiral"));
    ASSERT_EQ(tecido("new slab").status, 0);
    EXPECT_EQ(tecido("new slab").status, 2);
    const Outcome outcome = tecido("check slab.toml --device cpu");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("420,000"), HasSubstr("0.01 ms"), HasSubstr("bytes a node"),
                                   HasSubstr("device   cpu")));
    EXPECT_FALSE(exists("out"));
    EXPECT_THAT(tecido("check slab.toml --show-source").out,
                AllOf(::testing::StartsWith("#define"), HasSubstr("struct Cell {")));
}

TEST_F(Program, TheExitStatusTellsBadInputFromOtherFailures) {
    write("wave.toml", cable_case);
    for (const char* arguments : {"", "walk", "run", "run absent.toml", "run wave.toml --device tpu",
                                  "run wave.toml --out wave.toml", "bench slob"}) {
        EXPECT_EQ(tecido(arguments).status, 2) << arguments;
    }
    const Outcome outcome = tecido("run wave.toml --device gpu", "CUDA_VISIBLE_DEVICES=");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("no GPU"));
    EXPECT_THAT(tecido("check wave.toml", "CUDA_VISIBLE_DEVICES=").out,
                AllOf(HasSubstr("device   cpu"), HasSubstr("no GPU is used")));
}

TEST_F(Program, CellPacesAModelAndSavesACaseThatRunsTheSame) {
    const Outcome outcome = tecido(
        "cell tentusscher2006-epi '--stimulus=48 A/F' --beats 2 --period '0.5 s' --record Cai,ikr.IKr");
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(read("out/tentusscher2006-epi/probes.csv"),
                ::testing::StartsWith("time_ms,V,Cai,ikr.IKr\n0,-85.23,0.000126,"));
    EXPECT_TRUE(exists("out/tentusscher2006-epi/probes.png"));
    const nlohmann::json summary = read_json("out/tentusscher2006-epi/summary.json");
    EXPECT_EQ(summary["beat"], 2);
    EXPECT_GT(summary["apd90_ms"], summary["apd50_ms"]);

    ASSERT_EQ(tecido("run out/tentusscher2006-epi/case.toml --out again").status, 0);
    EXPECT_EQ(read("again/beats.csv"), read("out/tentusscher2006-epi/beats.csv"));
    EXPECT_THAT(tecido("cell tentusscher2006-epi --stimulus 48 --out other").errors,
                AllOf(HasSubstr("--stimulus"), HasSubstr("no unit")));
}

TEST_F(Program, ModelsListsTheBuiltInOnesAndAnyFilesVariables) {
    EXPECT_THAT(tecido("models").out, ::testing::ContainsRegex("ohara-rudy2011-mid +41 states"));
    write("mine.mmt", model_text("membrane.V = -2 * membrane.half", "-current",
                                 "half = 40 [mV]\ncurrent = V / 1 [ms] in [A/F]"));
    EXPECT_THAT(tecido("models mine.mmt --all").out,
                ::testing::ContainsRegex("membrane.V +-80 mV.*membrane.half +40 mV.*membrane.current +A/F"));
}

TEST_F(Program, InfoAndBenchDescribeTheMachine) {
    EXPECT_THAT(tecido("info").out, AllOf(HasSubstr("-bit vectors"), HasSubstr("tentusscher2006-epi")));
    EXPECT_THAT(tecido("bench slab --repeats 1 --set 'time.end=0.05 ms'").out,
                ::testing::ContainsRegex("slab +420,000 +5 "));
}

TEST(ProgressBar, ShowsTheShareDoneAndTheTimeLeft) {
    EXPECT_EQ(format_progress(0.25, "5 of 20 ms", 30),
              "[======                  ]  25%  5 of 20 ms  1 min 30 s left");
}

}  // namespace
}  // namespace tecido::testing
