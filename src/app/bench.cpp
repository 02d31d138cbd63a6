#include "app/bench.hpp"

#include <algorithm>

#include "app/examples.hpp"
#include "app/run.hpp"
#include "app/run_cells.hpp"
#include "app/section.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

struct Benchmark {
    std::string name;
    std::string example;
    std::vector<std::string> overrides;
    /// One more override on a CPU, which runs only the start of a large case.
    std::string on_cpu;
    bool usual = true;
};

const std::vector<Benchmark> benchmarks = {
    {"slab", "slab", {}, "time.end=10 ms"},
    {"slab-fine", "slab", {"geometry.spacing=0.05 mm", "time.step=0.005 ms"}, "time.end=0.5 ms"},
    {"slab-double", "slab", {"method.precision=double"}, "time.end=1 ms"},
    {"ventricle",
     "ventricle",
     {"geometry.spacing=0.4 mm", "time.step=0.02 ms", "time.end=100 ms", "ecg={}"},
     "time.end=2 ms"},
    {"slab-implicit", "slab", {"method.diffusion=crank-nicolson"}, "time.end=5 ms"},
    {"slab-bidomain",
     "slab",
     {"physics=bidomain",
      R"(tissue={intracellular=["0.17 S/m", "0.019 S/m"], extracellular=["0.62 S/m", "0.24 S/m"]})"},
     "time.end=1 ms"},
    {"wedge",
     "wedge",
     {R"(geometry={size=["20.52 mm", "41 mm"], spacing="40 um"})",
      R"(define={bath="2.4 [mm]", mid="7.2 [mm]", epi="12.8 [mm]", surface="18.12 [mm]"})",
      "time={end='0.4 ms', step='0.01 ms'}", "ecg={}"},
     "time.end=0.4 ms"},
    {"sphere", "sphere", {"geometry.subdivisions=7", "region={}", "time.end=300 ms"}, "time.end=20 ms"},
    {"myocytes",
     "myocytes",
     {R"(geometry.origin=["-2.5 mm", "-2.5 mm"])", R"(geometry.size=["5 mm", "5 mm"])", "time.end=10 ms"},
     "time.end=0.5 ms"},
    {"slab-huge",
     "slab",
     {R"(geometry.size=["100 mm", "100 mm", "20 mm"])", "time.end=2 ms"},
     "time.end=0.1 ms",
     false},
    {"population", "population", {"population.size=10000", "pacing.beats=100"}, "pacing.beats=1"},
};

/// What a step must move through memory at the least: each changing word in and out, the other
/// words, the level that the maps watch, and the stencil.
double bytes_each_step(const PreparedCase& prepared) {
    const CardiacPlan& plan = prepared.plan();
    double numbers = 0;
    for (const CellPlan& cells : plan.cells) {
        numbers += static_cast<double>(cells.layout.cells()) *
                   (cells.program.words() + cells.program.changing_words() + 1);
    }
    return numbers * static_cast<double>(scalar_bytes(plan.precision())) +
           plan.diffusion.rates.device_bytes(plan.precision());
}

/// Prints the columns that all benchmarks have, and gives the median run.
template <class Run>
auto time_runs(const std::string& name, int repeats, const Run& run) {
    std::vector<decltype(run())> runs(repeats);
    std::ranges::generate(runs, run);
    std::ranges::sort(runs, {}, [](const Summary& each) { return each.timing.solve_s; });
    const auto& median = runs[runs.size() / 2];
    fmt::print("{:<14} {:>12} {:>7} {:>9.4f} {:>6.1f}% {:>14.1f}", name,
               format_count(static_cast<double>(median.nodes)), median.steps, median.timing.solve_s,
               100 * (runs.back().timing.solve_s / runs.front().timing.solve_s - 1),
               median.node_steps_per_s() / 1e6);
    return median;
}

void run_benchmark(const Benchmark& benchmark, Device& device, const std::vector<std::string>& overrides,
                   int repeats) {
    std::vector<std::string> all = benchmark.overrides;
    if (!device.is_gpu()) all.push_back(benchmark.on_cpu);
    all.insert(all.end(), overrides.begin(), overrides.end());
    CaseFile file = parse_case_file(example_text(benchmark.example), benchmark.name, all);
    const RunOptions options{.show_progress = true};
    if (file.physics == Physics::cell) {
        const PreparedCells prepared(read_cell_case(std::move(file)), device);
        time_runs(benchmark.name, repeats, [&] { return run_cells(prepared, device, options); });
        fmt::print("\n");
    } else {
        const PreparedCase prepared(read_tissue_case(std::move(file)), device);
        const RunSummary median =
            time_runs(benchmark.name, repeats, [&] { return run_case(prepared, device, options); });
        const auto nodes = static_cast<double>(median.nodes);
        fmt::print(" {:>11.0f}", median.device_bytes / nodes);
        // Only a step of one kernel has a plain count of bytes.
        const DiffusionPlan& diffusion = prepared.plan().diffusion;
        if (!diffusion.is_implicit() && diffusion.stages == 1)
            fmt::print(" {:>7.0f}", bytes_each_step(prepared) * median.node_steps_per_s() / nodes / 1e9);
        fmt::print("\n");
    }
    std::fflush(stdout);
}

}  // namespace

void run_benchmarks(Device& device, std::vector<std::string> names, const std::vector<std::string>& overrides,
                    int repeats) {
    std::vector<std::string> known;
    const bool usual = names.empty();
    for (const Benchmark& benchmark : benchmarks) {
        known.push_back(benchmark.name);
        if (usual && benchmark.usual) names.push_back(benchmark.name);
    }
    std::vector<int> chosen;
    chosen.reserve(names.size());
    for (const std::string& name : names) chosen.push_back(as_choice(Setting::of(name), known));

    fmt::print("{}; the time loop's median over {} run{}\n", device.name(), repeats, repeats == 1 ? "" : "s");
    fmt::print("{:<14} {:>12} {:>7} {:>9} {:>7} {:>14} {:>11} {:>7}\n", "benchmark", "nodes", "steps",
               "seconds", "spread", "M node-steps/s", "bytes/node", "GB/s");
    for (const int index : chosen) run_benchmark(benchmarks[index], device, overrides, repeats);
}

}  // namespace tecido
