#include "app/commands.hpp"

#include "app/solve_case.hpp"
#include "base/text.hpp"
#include "device/starting_gpu.hpp"
#include "model/load.hpp"
#include "parallel/ranks.hpp"
#include "run/storage/output_folder.hpp"
#include "studies/fit/fit.hpp"
#include "studies/induction/induction.hpp"
#include "studies/sweep/sweep_inputs.hpp"
#include "studies/trial/trial.hpp"

namespace tecido {

namespace {

namespace fs = std::filesystem;

void run_file(CaseFile file, const CommandOptions& options) {
    RunOptions run{.folder = options.out.empty() ? fs::path("out") / file.name : fs::path(options.out),
                   .overwrite = options.overwrite,
                   .show_progress = true};
    if (!options.resume.empty()) run.resume = options.resume;
    if (run.resume && options.out.empty()) run.folder = run.resume;
    run.say = [&](const std::string& text) { tell(options, text); };
    if (file.sweep)
        tell(options, "sweep    left aside: this is the case as written, and tecido sweep varies it\n");
    if (file.fit)
        tell(options, "fit      left aside: this is the case as written, and tecido fit changes it\n");
    if (file.trial)
        tell(options,
             "trial    left aside: this is the drug-free cell, and tecido trial gives it the drugs\n");
    if (file.induction && !file.settings.members.contains("time"))
        throw InputError(
            {file.file, 0, "time"},
            "the case has a protocol, and no end. Use tecido induce, or add a stimulus and [time].");
    solve_case(std::move(file), options, &run);
    tell(options, fmt::format("results  {}\n{}", run.folder->string(), describe_results(*run.folder)));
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
    CommandOptions hopeful = options;
    hopeful.may_start_gpu_late = true;
    try {
        run_file(load_case_file(options.input, options.overrides), hopeful);
    } catch (const GpuDidNotStart&) {
        run_file(load_case_file(options.input, options.overrides), options);
    }
}

void check_command(const CommandOptions& options) {
    const CaseFile file = load_case_file(options.input, options.overrides);
    if (file.induction) {
        tell(options, check_induction(file, *open_device(device_choice(options))));
    } else if (file.trial) {
        tell(options, check_trial(file, *open_device(DeviceChoice::cpu)));
    } else {
        solve_case(file, options, nullptr);
    }
    if (file.sweep) {
        const Sweep sweep(file, physics_of);
        SweepInputs(sweep).refuse_false_branches();
        tell(options, fmt::format("sweep    {} runs\n", sweep.runs().size()));
    }
    if (file.fit) tell(options, check_fit(file, *open_device(DeviceChoice::cpu)));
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
