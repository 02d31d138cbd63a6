// NVRTC needs no GPU, so these run wherever its wheels are.

#include <gmock/gmock.h>

#include "app/examples.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "device/bandwidth.hpp"
#include "device/blocks/block_program.hpp"
#include "device/cpu_device.hpp"
#include "device/cuda_device.hpp"
#include "device/kernel_source.hpp"
#include "device/nvrtc.hpp"
#include "device/prefix_sums.hpp"
#include "discretize/meshless/mlpg.hpp"
#include "geometry/cloud/cloud_generator.hpp"
#include "linalg/elliptic_solver.hpp"
#include "linalg/krylov/krylov.hpp"
#include "linalg/multigrid/general.hpp"
#include "linalg/sparse/kernels/operator_data.hpp"
#include "physics/cardiac/purkinje/purkinje_system.hpp"
#include "physics/cardiac/tissue/ecg_sensors.hpp"
#include "physics/cells/cell_kernel.hpp"
#include "physics/eikonal/eikonal_voltages.hpp"
#include "physics/species/prepared_species.hpp"
#include "physics/species/species_kernels.hpp"
#include "support/kernels.hpp"
#include "support/nvrtc_wheels.hpp"

namespace tecido::testing {
namespace {

using ::testing::HasSubstr;

/// Complete sources, as NVRTC gets them.
using Sources = std::vector<std::string>;

Sources complete(Sources sources, Precision precision) {
    for (std::string& source : sources) source = assemble_source(source, precision, gpu_shape, true);
    return sources;
}

/// Of fixed, local, implicit and bidomain steps, and of their benchmark.
Sources cardiac_sources(const std::string& model, const CompilerOptions& options, int arms) {
    const CellKind kind = kind_of(load_model(model));
    const CellProgram program = compile(kind, 0.01, options);
    const CellProgram long_program =
        compile_long_cell(kind, analyse_cell(kind, options), program, 0.7, options);
    const CellPlan cells{
        .spec = {.ode = make_ode(load_model(model), {.recorded = {kind.ode.state_variables[1]}})},
        .layout = {VoxelGrid({}, 8), [](Slot) { return true; }},
        .kind = kind,
        .program = program};
    return complete(
        {transient_kernel_source(cells, {.variables = {{0, "state"}}}), TissueKernels(arms).source(),
         ImplicitKernels(arms).source(), EllipticKernels(arms).source(), ElectrodeKernels().source(),
         step_kernel_source(program, gpu_shape, arms), step_kernel_source(program, gpu_shape, {}),
         short_step_source(program, gpu_shape, arms), sweep_source(long_program, gpu_shape, arms),
         streaming_kernel_source(), SparingKernels(arms).source()},
        options.precision);
}

/// Of cells outside tissue, and of species.
Sources cell_and_species_sources(Precision precision) {
    const CellKind kind = kind_of(load_model("tentusscher2006-epi"));
    const CompilerOptions options{.precision = precision};
    const PreparedSpecies immune(
        read_species_case(parse_case_file(
            example_text("immune"), "immune",
            {precision == Precision::full ? "method.precision=double" : "method.precision=mixed"})),
        {*make_cpu_device()});
    const CellProgram program = compile_adaptive_cell(kind, analyse_cell(kind, options), 0.1, options);
    return complete(
        {batch_kernel_source(program, gpu_shape), batch_kernel_source(program, gpu_shape, true),
         SpeciesKernels(*immune.plan, false).source(), SpeciesKernels(*immune.plan, true).source()},
        precision);
}

/// Of clouds and their solvers, which are always in double precision.
Sources potential_sources() {
    return complete(
        {CloudGenerator::Kernels(0.0).source(), PrefixSums::Kernels().source(),
         Mlpg::Kernels(2, {.support = 14}).source(),
         Mlpg::Kernels(3, {.is_radial = true, .support = 30}).source(), general::RowTools::Kernels().source(),
         general::VectorSpace::Kernels().source(), general::MultigridKernels().source()},
        Precision::full);
}

/// Of eikonal waves and of Purkinje junctions.
Sources conduction_sources(Precision precision) {
    return complete({WaveKernels(false).source(), WaveKernels(true).source(), VoltageKernels().source(),
                     JunctionKernels().source()},
                    precision);
}

/// That of a batch's runs, with modules of both precisions.
Sources block_sources(const std::string& model) {
    const CellProgram cell = compile(kind_of(load_model(model)), 0.01, {});
    BlockProgram program;
    program.add(short_step_source(cell, gpu_shape, 18), Precision::mixed, "run_short_step");
    program.add(SparingKernels(6).source(), Precision::full, "run_forecast");
    return {program.source()};
}

class GpuKernels : public ::testing::Test {
protected:
    void SetUp() override {
        if (!has_nvrtc_wheels()) GTEST_SKIP() << without_nvrtc_wheels;
    }

    static void expect_cubins(const std::filesystem::path& library, const Sources& sources,
                              int architecture) {
        for (const std::string& source : sources)
            EXPECT_THAT(Nvrtc(library).compile(source, {architecture}).image,
                        ::testing::StartsWith("\177ELF"));
    }

    static void expect_no_spills(const Sources& sources) {
        for (const std::string& source : sources) {
            const std::string log = Nvrtc(nvrtc_13_0()).compile(source, {90}).log;
            EXPECT_THAT(log, HasSubstr(" 0 bytes spill"));
            EXPECT_THAT(log, ::testing::Not(::testing::ContainsRegex("[1-9][0-9]* bytes spill")));
        }
    }
};

TEST_F(GpuKernels, OfCardiacTissueCompileWithTheOldestNvrtc) {
    expect_cubins(nvrtc_12_0(), cardiac_sources("tentusscher2006-epi", {}, 6), 90);
    for (const Precision precision : {Precision::mixed, Precision::full}) {
        for (const int arms : {NeighbourWeights::sparse, 8, kernel::long_arms})
            expect_cubins(nvrtc_12_0(),
                          cardiac_sources("mitchell-schaeffer2003", {.precision = precision}, arms),
                          arms == 8 ? 90 : 60);
    }
}

TEST_F(GpuKernels, OfCellsAndSpeciesCompileWithTheOldestNvrtc) {
    expect_cubins(nvrtc_12_0(), cell_and_species_sources(Precision::mixed), 70);
    expect_cubins(nvrtc_12_0(), cell_and_species_sources(Precision::full), 90);
}

TEST_F(GpuKernels, OfPotentialsCompileWithTheOldestNvrtc) {
    expect_cubins(nvrtc_12_0(), potential_sources(), 60);
}

TEST_F(GpuKernels, OfConductionCompileWithTheOldestNvrtc) {
    expect_cubins(nvrtc_12_0(), conduction_sources(Precision::full), 60);
}

TEST_F(GpuKernels, OfABatchCompileAsOne) {
    expect_cubins(nvrtc_12_0(), block_sources("mitchell-schaeffer2003"), 60);
    expect_cubins(nvrtc_13_0(), block_sources("ohara-rudy2011-endo"), 90);
}

TEST_F(GpuKernels, CompileWithTheNewestNvrtc) {
    expect_cubins(nvrtc_13_0(), potential_sources(), 90);
    expect_cubins(nvrtc_13_0(), cardiac_sources("mitchell-schaeffer2003", {}, 18), 75);
    expect_cubins(nvrtc_13_0(), cardiac_sources("mitchell-schaeffer2003", {.precision = Precision::full}, 8),
                  120);
}

TEST_F(GpuKernels, CompileWithoutSpillingRegisters) {
    expect_no_spills(cell_and_species_sources(Precision::mixed));
    expect_no_spills(conduction_sources(Precision::mixed));
    for (const int arms : {6, NeighbourWeights::sparse})
        expect_no_spills(cardiac_sources("tentusscher2006-epi", {.skipped = {Pass::tables}}, arms));
}

TEST(GpuKernelSources, InTheseTestsIncludeEveryKernelHeader) {
    const std::string all = join(cardiac_sources("mitchell-schaeffer2003", {}, 8)) +
                            join(cell_and_species_sources(Precision::mixed)) + join(potential_sources()) +
                            join(conduction_sources(Precision::mixed)) +
                            join(block_sources("mitchell-schaeffer2003"));
    for (const auto& [name, content] : embedded_files()) {
        if (name.find("/kernels/") == std::string::npos || name.starts_with("src/device/kernels/cpu_"))
            continue;
        EXPECT_NE(all.find(fmt::format("// ---- {}\n", name)), std::string::npos) << name;
    }
}

}  // namespace
}  // namespace tecido::testing
