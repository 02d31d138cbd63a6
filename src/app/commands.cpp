#include "app/commands.hpp"

#include "app/output_folder.hpp"
#include "app/run.hpp"
#include "base/host.hpp"

namespace tecido {

namespace {

/// With the source on standard output, all else goes to standard error, so that it can be piped.
std::FILE* report_stream(const CommandOptions& options) { return options.show_source ? stderr : stdout; }

void announce(const PreparedCase& prepared, const Device& device, const std::string& description,
              const CommandOptions& options) {
    fmt::print(report_stream(options), "device   {}\n{}", description, prepared.describe());
    const MonodomainPlan& plan = prepared.plan();
    for (const CellPlan& cells : plan.cells) {
        if (!options.show_source) break;
        fmt::print("{}",
                   device.complete_source(
                       step_kernel_source(cells.program, device.shape(plan.precision), plan.stencil.arms),
                       plan.precision));
    }
    std::fflush(stdout);
}

}  // namespace

std::unique_ptr<Device> open_chosen_device(const CommandOptions& options, std::string* description) {
    set_thread_count(options.threads);
    std::string why_not_gpu;
    std::unique_ptr<Device> device = open_device(options.device == "gpu"   ? DeviceChoice::gpu
                                                 : options.device == "cpu" ? DeviceChoice::cpu
                                                                           : DeviceChoice::automatic,
                                                 &why_not_gpu);
    if (description != nullptr) {
        *description = fmt::format("{} ({})", device->is_gpu() ? "gpu" : "cpu", device->name());
        if (!why_not_gpu.empty()) *description += fmt::format("\n         no GPU is used: {}", why_not_gpu);
    }
    return device;
}

void run_command(const CommandOptions& options) {
    RunOptions run{.overwrite = options.overwrite, .show_progress = true};
    Case source = load_case(options.input, options.overrides);
    run.folder =
        options.out.empty() ? std::filesystem::path("out") / source.name : std::filesystem::path(options.out);
    check_output_folder(*run.folder, run.overwrite, source.file);

    std::string description;
    const std::unique_ptr<Device> device = open_chosen_device(options, &description);
    const PreparedCase prepared(std::move(source), *device);
    announce(prepared, *device, description, options);
    const RunSummary summary = run_case(prepared, *device, run);
    fmt::print(report_stream(options), "{}results  {}\n", format_report(summary), run.folder->string());
    if (prepared.settings().output.pictures) {
        fmt::print(report_stream(options), "pictures {} and {}\n", (*run.folder / "activation.png").string(),
                   (*run.folder / "voltage.png").string());
    }
}

void check_command(const CommandOptions& options) {
    Case source = load_case(options.input, options.overrides);
    std::string description;
    const std::unique_ptr<Device> device = open_chosen_device(options, &description);
    announce(PreparedCase(std::move(source), *device), *device, description, options);
    fmt::print(report_stream(options), "{} is valid.\n", options.input);
}

}  // namespace tecido
