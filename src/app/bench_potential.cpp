#include <algorithm>

#include "app/bench.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "physics/potential/prepared_potential.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

using Overrides = std::vector<std::string>;

constexpr std::string_view plates = R"(physics = "potential"
geometry = { type = "cloud", size = ["1 m", "1 m"], spacing = "1 mm", jitter = 0.2 }
method.shape_functions = "mls"
boundary.ground = { where = "y < 1 [um]", potential = "0 V" }
boundary.plate = { where = "y > 0.999999 [m]", potential = "10 V" }
)";

double whole_s(const Summary& run) { return run.timing.setup_s + run.timing.solve_s; }

int iterations_of(const Summary& run) { return run.results["solver"]["iterations"]; }

/// The median of some runs, each from the empty domain.
Summary run_plates(Device& device, Overrides overrides, const Overrides& own, int repeats) {
    overrides.insert(overrides.end(), own.begin(), own.end());
    std::vector<Summary> runs(repeats);
    std::ranges::generate(runs, [&] {
        const RunOptions options;
        return run_case(
            *potential_physics.read(parse_case_file(plates, "meshless", overrides)).prepare({device}), device,
            options);
    });
    std::ranges::sort(runs, {}, whole_s);
    return runs[runs.size() / 2];
}

void compare_stages(Device& device, const Overrides& overrides, int repeats) {
    const Overrides size = {device.is_gpu() ? "geometry.spacing=1 mm" : "geometry.spacing=2 mm"};
    const Summary own = run_plates(device, size, overrides, repeats);
    const int threads = thread_count();
    set_thread_count(1);
    const Summary core = run_plates(*make_cpu_device(), size, overrides, 1);
    set_thread_count(threads);
    fmt::print("\nmeshless: {} nodes\n{:<16} {:>9} {:>9} {:>7}\n",
               format_count(static_cast<double>(own.nodes)), "stage", "seconds", "one core", "ratio");
    const auto print_row = [](const std::string& name, double own_s, double core_s) {
        fmt::print("{:<16} {:>9.4f} {:>9.4f} {:>7.1f}\n", name, own_s, core_s, core_s / own_s);
    };
    for (const auto& stage : own.results["stages"].items())
        print_row(stage.key().substr(0, stage.key().rfind('_')), stage.value(),
                  core.results["stages"][stage.key()]);
    print_row("all", whole_s(own), whole_s(core));
}

void compare_solvers(Device& device, const Overrides& overrides) {
    fmt::print("\nmeshless: iterations on 40,401 nodes with 40% jitter\n{:<16}", "");
    for (const char* method : krylov_names) fmt::print(" {:>9}", method);
    for (const char* shape : {"mls", "rpim"}) {
        for (const char* preconditioner : {"algebraic", "jacobi"}) {
            fmt::print("\n{:<5}{:<11}", shape, preconditioner);
            for (const char* method : krylov_names) {
                const Overrides own = {
                    "geometry.spacing=5 mm", "geometry.jitter=0.4",
                    fmt::format("method.shape_functions={}", shape),
                    fmt::format("solver={{method='{}', preconditioner='{}', max_iterations=5000}}", method,
                                preconditioner)};
                try {
                    fmt::print(" {:>9}", iterations_of(run_plates(device, overrides, own, 1)));
                } catch (const RunError&) {
                    fmt::print(" {:>9}", "failed");
                }
            }
        }
    }
    fmt::print("\n");
}

void compare_sizes(Device& device, const Overrides& overrides, int repeats) {
    fmt::print("\nmeshless: growth\n{:>12} {:>9} {:>9} {:>11}\n", "nodes", "seconds", "ns/node",
               "iterations");
    for (int power = 4; power <= (device.is_gpu() ? 7 : 6); ++power) {
        const Summary run = run_plates(
            device, overrides, {fmt::format("geometry.spacing={} m", std::pow(10, -0.5 * power))}, repeats);
        const auto nodes = static_cast<double>(run.nodes);
        fmt::print("{:>12} {:>9.4f} {:>9.0f} {:>11}\n", format_count(nodes), whole_s(run),
                   1e9 * whole_s(run) / nodes, iterations_of(run));
    }
}

}  // namespace

void run_potential_benchmarks(Device& device, const Overrides& overrides, int repeats) {
    compare_stages(device, overrides, repeats);
    compare_solvers(device, overrides);
    compare_sizes(device, overrides, repeats);
}

}  // namespace tecido
