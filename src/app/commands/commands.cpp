#include "app/commands/commands.hpp"

#include "app/commands/placement.hpp"
#include "app/results/output_folder.hpp"
#include "app/results/report.hpp"
#include "app/run/run.hpp"
#include "app/run/run_cells.hpp"
#include "app/run/run_potential.hpp"
#include "app/run/run_species.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "geometry/cloud/cloud_generator.hpp"
#include "model/load.hpp"
#include "parallel/ranks.hpp"
#include "physics/species/species_kernels.hpp"

namespace tecido {

namespace {

namespace fs = std::filesystem;

/// Fewer cells than this finish on a CPU before a GPU has started.
constexpr std::size_t fewest_cells_for_a_gpu = 64;

/// With the source on standard output, all else goes to standard error, so that it can be piped.
void tell(const CommandOptions& options, const std::string& text) {
    if (!all_ranks().is_leader()) return;
    fmt::print(options.show_source ? stderr : stdout, "{}", text);
    std::fflush(stdout);
}

/// Without `run`, only checks.
void do_tissue(CaseFile file, const CommandOptions& options, RunOptions* run) {
    Case source = read_tissue_case(std::move(file));
    const auto [device, description, ranks, parts] = place_run(options);
    if (!device) return;
    if (run != nullptr) run->parts = parts;
    std::optional<Part> rank;
    if (ranks) rank.emplace(Part{*device, *ranks, parts.halo, parts.weight_of(ranks->rank())});
    const PreparedCase prepared(std::move(source), *device, rank ? &*rank : nullptr);
    tell(options, fmt::format("device   {}\n{}", description, prepared.describe()));
    const CardiacPlan& plan = prepared.plan();
    for (const CellPlan& cells : plan.cells) {
        if (!options.show_source) break;
        const VectorShape shape = device->shape(plan.precision());
        const auto show = [&, &on = *device](const std::string& text) {
            fmt::print("{}", on.complete_source(text, plan.precision()));
        };
        const int arms = plan.diffusion.rates.arms;
        show(cells.long_program ? short_step_source(cells.program, shape, arms)
                                : step_kernel_source(cells.program, shape, plan.fused_arms()));
        if (cells.long_program) show(sweep_source(*cells.long_program, shape, arms));
    }
    if (run != nullptr) tell(options, format_report(run_case(prepared, *device, *run)));
}

void do_cells(CaseFile file, CommandOptions options, RunOptions* run) {
    CellCase source = read_cell_case(std::move(file));
    const bool are_few =
        options.device == "auto" && (!source.population || source.population->size < fewest_cells_for_a_gpu);
    if (are_few) options.device = "cpu";
    const auto [device, description, ranks, parts] = place_run(options);
    if (!device) return;
    if (run != nullptr) run->parts = parts;
    const PreparedCells prepared(std::move(source), *device);
    tell(options, fmt::format("device   {}{}\n{}", description, are_few ? ", the quicker for few cells" : "",
                              prepared.describe()));
    if (const CellProgram& program = prepared.plan->program; options.show_source) {
        fmt::print("{}",
                   device->complete_source(batch_kernel_source(program, device->shape(program.precision)),
                                           program.precision));
    }
    if (run != nullptr) tell(options, format_report(run_cells(prepared, *device, *run)));
}

void do_species(CaseFile file, const CommandOptions& options, RunOptions* run) {
    SpeciesCase source = read_species_case(std::move(file));
    const auto [device, description, ranks, parts] = place_run(options);
    if (!device) return;
    if (run != nullptr) run->parts = parts;
    const PreparedSpecies prepared(std::move(source), *device);
    tell(options, fmt::format("device   {}\n{}", description, prepared.describe()));
    if (options.show_source)
        fmt::print("{}", device->complete_source(
                             species_kernels_source(*prepared.plan, prepared.settings.step_ms.has_value()),
                             prepared.plan->precision()));
    if (run != nullptr) tell(options, format_report(run_species(prepared, *device, *run)));
}

void do_potential(CaseFile file, const CommandOptions& options, RunOptions* run) {
    const PotentialCase source = read_potential_case(std::move(file));
    const auto [device, description, ranks, parts] = place_run(options);
    if (!device) return;
    if (run != nullptr) run->parts = parts;
    spread(*device, parts, [&, &named = description](const Part& part) {
        const PreparedPotential prepared(source, part);
        const bool leads = part.team.is_leader();
        if (leads) tell(options, fmt::format("device   {}\n{}", named, prepared.describe()));
        if (leads && options.show_source && prepared.cloud() != nullptr)
            fmt::print("{}",
                       part.device.complete_source(
                           CloudGenerator::kernel_list(prepared.cloud()->zones()).source(), Precision::full));
        if (run == nullptr) return;
        const PotentialSummary summary = run_potential(prepared, part, *run);
        if (leads) tell(options, format_report(summary));
    });
}

void do_case(CaseFile file, const CommandOptions& options, RunOptions* run) {
    const bool is_cardiac = file.physics == Physics::monodomain || file.physics == Physics::bidomain;
    const bool has_time_steps = is_cardiac || file.physics == Physics::reaction_diffusion;
    if (options.hybrid && !is_cardiac)
        throw InputError({"--hybrid"}, "it serves only cardiac tissue. Remove it.");
    if (!options.resume.empty() && !has_time_steps)
        throw InputError({"--resume"}, "this physics has no checkpoints. Remove it.");
    if (file.physics == Physics::cell && (options.parts != "1" || all_ranks().size() > 1))
        throw InputError({file.file, 0, "physics"},
                         "cells outside tissue run on one device. Leave out --parts and mpirun.");
    if (file.physics == Physics::cell) {
        do_cells(std::move(file), options, run);
    } else if (file.physics == Physics::reaction_diffusion) {
        do_species(std::move(file), options, run);
    } else if (file.physics == Physics::potential) {
        do_potential(std::move(file), options, run);
    } else {
        do_tissue(std::move(file), options, run);
    }
}

void run_file(CaseFile file, const CommandOptions& options) {
    RunOptions run{.folder = options.out.empty() ? fs::path("out") / file.name : fs::path(options.out),
                   .overwrite = options.overwrite,
                   .show_progress = true};
    if (!options.resume.empty()) run.resume = options.resume;
    if (run.resume && options.out.empty()) run.folder = run.resume;
    if (all_ranks().is_leader() && !run.resumes_in_place())
        check_output_folder(*run.folder, run.overwrite, file.file);
    do_case(std::move(file), options, &run);
    tell(options, fmt::format("results  {}\n", run.folder->string()));
    if (const std::vector<std::string> pictures = find_pictures(*run.folder); !pictures.empty())
        tell(options, fmt::format("pictures {}\n", join(pictures)));
    if (const fs::path report = *run.folder / report_name; all_ranks().is_leader() && fs::exists(report))
        tell(options, fmt::format("report   {}\n", report.string()));
}

/// The case that the flags of `tecido cell` stand for.
Setting cell_settings(const CommandOptions& options) {
    Setting root;
    const auto put = [&](const std::string& table, const std::string& key, Setting value,
                         const std::string& flag) {
        value.place = {flag};
        for (Setting& item : value.items) item.place = value.place;
        root.members[table].place.key = table;
        root.members[table].members[key] = std::move(value);
    };
    root.members["physics"] = Setting::of("cell");
    put("model", "source", Setting::of(options.input), "");
    for (const CellFlag& flag : cell_flags()) {
        const std::vector<std::string>& given = options.cell_values.at(flag.name);
        if (given.empty()) continue;
        const std::optional<double> number = parse_number(given.back());
        Setting value = number ? Setting::of(*number) : Setting::of(given.back());
        if (flag.key == std::string_view("record")) {
            value = Setting::of(std::vector<Setting>{});
            const std::string names = join(given, ",");
            for (const std::string_view name : split(names, ','))
                value.items.push_back(Setting::of(std::string(trim(name))));
        }
        put(flag.table, flag.key, value, flag.name);
    }
    return root;
}

}  // namespace

const std::vector<CellFlag>& cell_flags() {
    static const std::vector<CellFlag> flags = {
        {"--stimulus", "pacing", "current", "Such as \"48 A/F\" (default: one that fires the cell)"},
        {"--start", "pacing", "start", "Of the first pulse (default: 10 ms)"},
        {"--duration", "pacing", "duration", "Of each pulse (default: 1 ms)"},
        {"--period", "pacing", "period", "From one pulse to the next (default: 1000 ms)"},
        {"--beats", "pacing", "beats", "How many pulses (default: 1)"},
        {"--end", "time", "end", "Of the run (default: 600 ms, or the end of the last beat)"},
        {"--step", "time", "step", "A fixed step (default: the cell chooses its own)"},
        {"--record", "output", "record", "Variables to trace besides V, separated by commas"},
        {"--restitution", "restitution", "protocol", "s1s2 or dynamic"},
        {"--population", "population", "table", "A CSV file with a set of parameters on each row"},
    };
    return flags;
}

DeviceChoice device_choice(const CommandOptions& options) {
    return options.device == "gpu"   ? DeviceChoice::gpu
           : options.device == "cpu" ? DeviceChoice::cpu
                                     : DeviceChoice::automatic;
}

void run_command(const CommandOptions& options) {
    run_file(load_case_file(options.input, options.overrides), options);
}

void check_command(const CommandOptions& options) {
    do_case(load_case_file(options.input, options.overrides), options, nullptr);
    tell(options, fmt::format("{} is valid.\n", options.input));
}

void cell_command(const CommandOptions& options) {
    if (options.input.ends_with(".toml"))
        throw InputError({options.input}, "this is a case, not a model. Use tecido run.");
    CaseFile file = make_case_file(cell_settings(options), {}, options.overrides);
    file.name = is_builtin_model(options.input) ? options.input : fs::path(options.input).stem().string();
    run_file(std::move(file), options);
}

}  // namespace tecido
