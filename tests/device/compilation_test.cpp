#include <gmock/gmock.h>

#include <cstdlib>

#include "app/commands/examples.hpp"
#include "app/prepare/prepared_species.hpp"
#include "device/cpu_device.hpp"
#include "device/cuda_device.hpp"
#include "device/disk_cache.hpp"
#include "device/kernel_source.hpp"
#include "device/nvrtc.hpp"
#include "discretize/meshless/mlpg.hpp"
#include "geometry/cloud/cloud_generator.hpp"
#include "linalg/elliptic_kernels.hpp"
#include "linalg/general/toolkit.hpp"
#include "physics/species/species_kernels.hpp"
#include "physics/tissue_kernels.hpp"
#include "support/cases.hpp"
#include "support/kernels.hpp"

namespace tecido::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

TEST(DiskCache, MakesEachResultOnceAndMendsDamage) {
    const TemporaryFolder folder;
    int made = 0;
    const auto get = [&](const std::string& key) {
        return cached(key, [&] { return ++made, "result of " + key; }, folder.path());
    };
    EXPECT_EQ(get("a").content, "result of a");
    EXPECT_EQ(get("b").content, "result of b");
    EXPECT_EQ(get("a").content, "result of a");
    EXPECT_EQ(made, 2);

    const fs::path file = get("a").file;
    write_file_atomically(file, "R" + read_text_file(file).substr(1));
    EXPECT_EQ(get("a").content, "result of a");
    fs::resize_file(file, 3);
    EXPECT_EQ(get("a").content, "result of a");
    EXPECT_EQ(made, 4);
}

TEST(DiskCache, IsPrivateAndShunsAFolderThatOthersCanWrite) {
    const TemporaryFolder parent;
    const fs::path folder = parent.path() / "cache";
    const fs::path usual = cache_folder();
    setenv("TECIDO_CACHE", folder.c_str(), 1);
    EXPECT_EQ(cache_folder(), folder);
    EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);

    fs::permissions(folder, fs::perms::all);
    take_warnings();
    EXPECT_NE(cache_folder(), folder);
    EXPECT_THAT(take_warnings(), ::testing::ElementsAre(HasSubstr("TECIDO_CACHE")));
    setenv("TECIDO_CACHE", usual.c_str(), 1);
}

TEST(CpuDevice, ReportsWhatTheCompilerSaid) {
    EXPECT_THAT([] { make_cpu_device()->compile("int x = undeclared;", Precision::mixed); },
                ::testing::ThrowsMessage<RunError>(HasSubstr("undeclared")));
}

// NVRTC needs no GPU, so this runs wherever the library is installed.
TEST(GpuKernels, OfPotentialProblemsCompile) {
    std::optional<Nvrtc> nvrtc;
    try {
        nvrtc.emplace();
    } catch (const RunError& error) {
        GTEST_SKIP() << error.what();
    }
    for (const KernelList& list : {CloudGenerator::kernel_list(0.0), Mlpg::kernel_list(2, {.support = 14}),
                                   general::kernel_list(true)})
        EXPECT_THAT(nvrtc->compile(assemble_source(list.source(), Precision::full, gpu_shape, true), 90).log,
                    HasSubstr("run_" + list.entries.back().function));
}

TEST(GpuKernels, CompileWithoutSpillingRegisters) {
    std::optional<Nvrtc> nvrtc;
    try {
        nvrtc.emplace();
    } catch (const RunError& error) {
        GTEST_SKIP() << error.what();
    }
    const CellKind kind = kind_of(load_model("tentusscher2006-epi"));
    const CellProgram adaptive = compile_adaptive_cell(kind, analyse_cell(kind, {}), 0.1, {});
    EXPECT_THAT(nvrtc
                    ->compile(assemble_source(batch_kernel_source(adaptive, gpu_shape), Precision::mixed,
                                              gpu_shape, true),
                              90)
                    .log,
                HasSubstr(" 0 bytes spill"));
    const PreparedSpecies immune(read_species_case(parse_case_file(example_text("immune"), "immune")),
                                 *make_cpu_device());
    for (const bool is_euler : {false, true}) {
        EXPECT_THAT(nvrtc
                        ->compile(assemble_source(species_kernels_source(*immune.plan, is_euler),
                                                  Precision::mixed, gpu_shape, true),
                                  90)
                        .log,
                    ::testing::Not(::testing::ContainsRegex("[1-9][0-9]* bytes spill")));
    }
    for (const auto& [precision, arms, architecture] : {std::tuple{Precision::mixed, 6, 90},
                                                        {Precision::mixed, 18, 75},
                                                        {Precision::mixed, 0, 90},
                                                        {Precision::full, 8, 80}}) {
        const CellProgram program = compile(kind, 0.01, {.precision = precision, .skipped = {Pass::tables}});
        const CellProgram long_program = compile_long_cell(
            kind, analyse_cell(kind, {}), program, 0.7, {.precision = precision, .skipped = {Pass::tables}});
        for (const std::string& source :
             {tissue_kernels_source(arms), implicit_kernels_source(arms), elliptic_kernels_source(arms),
              step_kernel_source(program, gpu_shape, arms), short_step_source(program, gpu_shape, arms),
              sweep_source(long_program, gpu_shape, arms)}) {
            const Nvrtc::Result result =
                nvrtc->compile(assemble_source(source, precision, gpu_shape, true), architecture);
            EXPECT_THAT(result.cubin, ::testing::StartsWith("\177ELF"));
            if (architecture == 90) {
                EXPECT_THAT(result.log, ::testing::Not(::testing::ContainsRegex("[1-9][0-9]* bytes spill")));
            }
        }
    }
}

TEST(CpuDevice, RunsSingleCellsInTheInterpreterToo) {
    const Overrides cell = {"method.precision=double", "model.scale.gKr=0.5"};
    EXPECT_NEAR(Workspace(*make_cpu_device({.use_compiler = false})).run_cell(cell).beat.apd90_ms.value(),
                Workspace(*make_cpu_device()).run_cell(cell).beat.apd90_ms.value(), 1e-3);
}

TEST(CpuDevice, GivesTheSameAnswerAtEveryVectorWidthAndInTheInterpreter) {
    const Overrides ring = {"model.source=tentusscher2006-epi",
                            R"(geometry={size=["2.1 mm", "1.3 mm"], spacing="0.1 mm"})",
                            "geometry.level_set=0.3 [mm] - sqrt((x - 1.3 [mm])^2 + (y - 0.6 [mm])^2)",
                            R"(tissue={conductivity=["0.2 S/m", "0.1 S/m"], fibre=[2, 1, 0]})",
                            "model.scale.gNa=1 + y / 5 [mm]",
                            "model.scale.gK1=1.1",
                            R"(probes={far=["2.1 mm", "1.3 mm"]})",
                            "time.end=6 ms"};
    const RunSummary interpreted = Workspace(*make_cpu_device({.use_compiler = false})).run(ring);
    EXPECT_THAT(interpreted.warnings, ::testing::ElementsAre(HasSubstr("interpreter")));
    const double wanted_ms = activation_ms(interpreted, "far");
    ASSERT_GT(wanted_ms, 1);
    EXPECT_NEAR(
        activation_ms(Workspace(*make_cpu_device()).run(ring + Overrides{"method.precision=double"}), "far"),
        wanted_ms, 1e-10);
    for (const int bytes : {16, 32, 64}) {
        EXPECT_NEAR(activation_ms(Workspace(*make_cpu_device({.vector_bytes = bytes})).run(ring), "far"),
                    wanted_ms, 1e-4)
            << bytes;
    }
}

}  // namespace
}  // namespace tecido::testing
