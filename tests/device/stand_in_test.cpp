// The program on machines that tests/stand_in/cuda.cpp makes up, with real NVRTC and MPI.

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "parallel/ranks.hpp"
#include "support/cases.hpp"
#include "support/nvrtc_wheels.hpp"
#include "support/program.hpp"

namespace tecido::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class StandInGpus : public Program {
protected:
    void SetUp() override {
        if (!has_nvrtc_wheels()) GTEST_SKIP() << without_nvrtc_wheels;
        write("wave.toml", cable_case);
    }

    /// The environment of a machine with these GPUs and both NVRTCs.
    [[nodiscard]] std::string with_gpus(const std::string& architectures,
                                        const std::string& more = "") const {
        write("log", "");
        return fmt::format(
            "env -u CUDA_VISIBLE_DEVICES -u TECIDO_NVRTC LD_LIBRARY_PATH={}:{}:{}:$LD_LIBRARY_PATH "
            "STAND_IN_LOG=log STAND_IN_GPUS={} {}",
            driver_.parent_path().string(), nvrtc_13_0().parent_path().string(),
            nvrtc_12_0().parent_path().string(), architectures, more);
    }

    static std::string only(const std::filesystem::path& nvrtc) { return "TECIDO_NVRTC=" + nvrtc.string(); }

    /// The rest of each line of the log that starts with a word, sorted.
    [[nodiscard]] std::vector<std::string> logged(const std::string& word) const {
        std::vector<std::string> found;
        const std::string log = read("log");
        for (const std::string_view line : split(log, '\n')) {
            if (line.starts_with(word)) found.emplace_back(trim(line.substr(word.size())));
        }
        std::ranges::sort(found);
        return found;
    }

    [[nodiscard]] std::vector<std::string> warnings_in(const std::string& folder) const {
        return read_json(folder + "/summary.json")["warnings"];
    }

    const std::filesystem::path driver_ = build_folder() / "stand-in/libcuda.so.1";
};

TEST_F(StandInGpus, NvrtcIsChosenByWhatItCompilesFor) {
    const std::vector<std::array<std::string, 3>> machines = {
        {"90", "", "0 sm_90"},   {"70", "", "0 sm_70"},        {"61", "", "0 sm_61"},
        {"120", "", "0 sm_120"}, {"130", "", "0 compute_121"}, {"120", only(nvrtc_12_0()), "0 compute_90"}};
    for (const auto& [architecture, more, module] : machines) {
        const Outcome outcome = tecido("check wave.toml --device gpu", with_gpus(architecture, more));
        EXPECT_THAT(outcome.out, HasSubstr("gpu (Stand-in 0)")) << outcome.errors;
        EXPECT_THAT(logged("module"), ElementsAre(module));
    }
    EXPECT_THAT(tecido("info", with_gpus("80", "STAND_IN_DRIVER=12020")).out, HasSubstr("nvrtc    12.0"));
}

TEST_F(StandInGpus, ABrokenNvrtcDoesNotHideASoundOne) {
    std::filesystem::create_directory(path("broken"));
    write("broken/libnvrtc.so.12", "no library");
    const std::string machine =
        with_gpus("70", fmt::format("LD_LIBRARY_PATH={}:{}:{}:$LD_LIBRARY_PATH", path("broken").string(),
                                    driver_.parent_path().string(), nvrtc_12_0().parent_path().string()));
    EXPECT_THAT(tecido("info", machine).out, HasSubstr("machine code for sm_70"));
}

TEST_F(StandInGpus, InfoTriesEachGpu) {
    EXPECT_THAT(tecido("info", with_gpus("70,90,35")).out,
                ::testing::ContainsRegex("Stand-in 0.*\nnvrtc    12.0 .*machine code for sm_70\n"
                                         ".*Stand-in 1.*\nnvrtc    13.0 .*machine code for sm_90\n"
                                         "gpu      none: .*GPU 2.*no longer compiles for sm_35"));
}

TEST_F(StandInGpus, AGpuThatCannotBeUsedIsFoundByCheckAndInfoWithItsCause) {
    std::filesystem::copy_file(driver_, path("other.so"));
    const std::vector<std::array<std::string, 3>> machines = {
        {"70", only(nvrtc_13_0()), "no longer compiles for sm_70. Unset TECIDO_NVRTC"},
        {"90", only(nvrtc_13_0()) + " STAND_IN_DRIVER=12080", "newer than the driver"},
        {"90", only("absent.so"), "did not load"},
        {"90", only(path("other.so")), "nvrtcVersion"},
        {"90", "STAND_IN_DRIVER=11040", "driver is for CUDA 11.4"},
        {"90", "STAND_IN_FAIL=cuInit", "cuInit failed"},
        {"90", "STAND_IN_FAIL=cuDevicePrimaryCtxRetain", "did not open"},
        {"90", "STAND_IN_FAIL=cuModuleLoadData", "cuModuleLoadData failed"},
        {"90", "STAND_IN_FAIL=cuLaunchKernelEx", "cuLaunchKernelEx failed"}};
    for (const auto& [architecture, more, cause] : machines) {
        const std::string machine = with_gpus(architecture, more);
        EXPECT_THAT(tecido("info", machine).out, AllOf(HasSubstr("gpu      none"), HasSubstr(cause)));
        const Outcome automatic = tecido("check wave.toml", machine);
        EXPECT_THAT(automatic.out, AllOf(HasSubstr("device   cpu"), HasSubstr(cause)));
        EXPECT_THAT(automatic.errors, AllOf(HasSubstr("warning"), HasSubstr(cause)));
        const Outcome demanded = tecido("check wave.toml --device gpu", machine);
        EXPECT_EQ(demanded.status, 1);
        EXPECT_THAT(demanded.errors, HasSubstr(cause));
    }
}

TEST_F(StandInGpus, TheReasonForTheCpuReachesTheSummariesOfRunsAndSweeps) {
    const std::string machine = with_gpus("70", only(nvrtc_13_0()));
    ASSERT_EQ(tecido("run wave.toml --out one", machine).status, 0);
    EXPECT_THAT(warnings_in("one"), Contains(HasSubstr("sm_70")));
    EXPECT_THAT(tecido("sweep wave.toml --vary time.end=1ms,2ms --out many", machine).errors,
                HasSubstr("sm_70"));
    EXPECT_THAT(warnings_in("many"), Contains(HasSubstr("sm_70")));
    EXPECT_THAT(logged("context"), IsEmpty());
}

TEST_F(StandInGpus, ARunThatWasPreparedForAGpuThatFailsIsThatOfTheCpu) {
    const std::string ilu =
        " --set physics=bidomain --set solver.preconditioner=ilu --set geometry.spacing=0.002mm"
        " --set time.end=0.04ms --set \"tissue={intracellular='0.2 S/m', extracellular='0.6 S/m'}\"";
    const std::string machine = with_gpus("90", "STAND_IN_FAIL=cuDevicePrimaryCtxRetain");
    for (const std::string& more : {std::string(), ilu}) {
        const Outcome outcome = tecido("run wave.toml --out one --overwrite" + more, machine);
        ASSERT_EQ(outcome.status, 0) << outcome.errors;
        EXPECT_THAT(outcome.out, AllOf(HasSubstr("device   cpu"), Not(HasSubstr("device   gpu"))));
        ASSERT_EQ(tecido("run wave.toml --out two --overwrite --device cpu" + more).status, 0);
        EXPECT_EQ(read("one/probes.csv"), read("two/probes.csv"));
    }
    EXPECT_THAT(tecido("run wave.toml --out three --device gpu", machine).errors, HasSubstr("did not open"));
}

TEST_F(StandInGpus, AMachineWithoutAGpuGivesItsReasonButNoWarning) {
    const Outcome outcome = tecido("check wave.toml", with_gpus("90", "CUDA_VISIBLE_DEVICES="));
    EXPECT_THAT(outcome.out, HasSubstr("shows no GPU"));
    EXPECT_THAT(outcome.errors, IsEmpty());
}

TEST_F(StandInGpus, PartsOpenOnlyTheirOwnGpus) {
    const std::string run = "run wave.toml --overwrite --set time.end=0.1ms --parts ";
    EXPECT_EQ(tecido(run + "2", with_gpus("90,90,90,90")).status, 0);
    EXPECT_THAT(logged("context"), ElementsAre("0", "1"));
    EXPECT_THAT(logged("peer"), ElementsAre("0 1", "1 0"));
    EXPECT_EQ(tecido(run + "3", with_gpus("90,70,90,90")).status, 0);
    EXPECT_THAT(logged("module"), ElementsAre("0 sm_90", "1 sm_70", "2 sm_90"));
    EXPECT_THAT(logged("peer"), ElementsAre("0 1", "1 0", "1 2", "2 1"));
    EXPECT_EQ(tecido(run + "1", with_gpus("90,90")).status, 0);
    EXPECT_THAT(logged("context"), ElementsAre("0"));
}

TEST_F(StandInGpus, CheckTriesTheGpuOfEveryPart) {
    EXPECT_THAT(tecido("check wave.toml --parts 2", with_gpus("90,35")).out,
                AllOf(HasSubstr("device   cpu"), HasSubstr("GPU 1")));
    EXPECT_THAT(
        tecido("check wave.toml --hybrid --set method.diffusion=backward-euler", with_gpus("35")).errors,
        HasSubstr("sm_35"));
}

TEST_F(StandInGpus, RowsAreCopiedWithoutTheCallThatMayRefuseTheirPitch) {
    const Outcome outcome =
        tecido("run wave.toml --set time.end=0.1ms --set output.checkpoint_every=0.1ms", with_gpus("90"));
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(logged("rows"), Not(IsEmpty()));
}

class RanksOnStandInGpus : public StandInGpus {
protected:
    void SetUp() override {
        if (!has_mpi()) GTEST_SKIP() << "tecido was built without MPI.";
        StandInGpus::SetUp();
    }

    /// Starts a rank for each list of visible GPUs.
    [[nodiscard]] std::string seeing(const std::vector<std::string>& lists) const {
        write("see",
              fmt::format("lists=('{}')\nCUDA_VISIBLE_DEVICES=${{lists[$OMPI_COMM_WORLD_RANK]}} exec \"$@\"",
                          join(lists, "' '")));
        return on_ranks(static_cast<int>(lists.size())) + " bash see";
    }
};

TEST_F(RanksOnStandInGpus, UseAllGpusWhateverEachSees) {
    for (const std::vector<std::string>& lists :
         {std::vector<std::string>{"0,1", "0,1", "2,3", "2,3"}, {"0,1,2,3", "0,1", "0", "1,2"}}) {
        EXPECT_THAT(tecido("check wave.toml", with_gpus("90,90,90,90", seeing(lists))).out,
                    HasSubstr("parts    4 on 4 ranks"));
        EXPECT_THAT(logged("context"), ElementsAre("0", "1", "2", "3"));
    }
    const std::string sweep = "sweep wave.toml --vary time.end=0.1ms,0.2ms";
    EXPECT_EQ(tecido(sweep, with_gpus("90,90,90,90", seeing({"0,1", "2,3", "0,1", "2,3"}))).status, 0);
    EXPECT_THAT(logged("context"), ElementsAre("0", "1", "2", "3"));
}

TEST_F(RanksOnStandInGpus, SayWhichOfThemSendsAllToTheCpu) {
    for (const auto& [second, cause] : {std::pair{"1", "sm_35"}, {"", "shows no GPU"}}) {
        const std::string machine = with_gpus("90,35", seeing({"0", second}));
        const auto names_it = AllOf(HasSubstr("rank 1"), HasSubstr(cause));
        EXPECT_THAT(tecido("run wave.toml --out run --overwrite --set time.end=1ms", machine).out,
                    AllOf(HasSubstr("device   cpu"), names_it));
        EXPECT_THAT(warnings_in("run"), Contains(names_it));
        EXPECT_THAT(tecido("sweep wave.toml --overwrite --vary time.end=0.1ms,0.2ms", machine).errors,
                    names_it);
        EXPECT_THAT(tecido("check wave.toml --device gpu", machine).errors,
                    AllOf(HasSubstr("error"), names_it));
    }
}

TEST_F(RanksOnStandInGpus, GiveNoAddressOfAGpuToAnMpiThatOnlyClaimsToTakeIt) {
    const std::string ranks =
        fmt::format("{} env ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 LD_PRELOAD={}", on_ranks(2),
                    driver_.string());
    const std::string run = "run wave.toml --out run --overwrite --set time.end=0.1ms ";
    const std::string large = "--set 'geometry.size=[\"80 mm\", \"80 mm\"]' --set probes={}";
    for (const auto& [options, halo] : {std::pair<std::string, std::string>{"", "staged"},
                                        {"--halo overlapped", "overlapped"},
                                        {large, "overlapped"}}) {
        const Outcome outcome = tecido(run + options, with_gpus("90,90", ranks));
        ASSERT_EQ(outcome.status, 0) << outcome.errors;
        EXPECT_EQ(read_json("run/summary.json")["partition"]["halo"], halo);
    }
    EXPECT_THAT(tecido(run + "--halo direct", with_gpus("90,90", on_ranks(2))).errors,
                HasSubstr("cannot send"));
}

}  // namespace
}  // namespace tecido::testing
