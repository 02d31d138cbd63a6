#include <CLI/CLI.hpp>
#include <csignal>

#include "app/bench.hpp"
#include "app/commands.hpp"
#include "app/examples.hpp"
#include "app/placement.hpp"
#include "app/solve_case.hpp"
#include "app/study_commands.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "model/load.hpp"
#include "parallel/ranks.hpp"
#include "physics/cells/model_listing.hpp"

namespace tecido {

namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;

struct Arguments {
    CommandOptions options;
    SweepOptions sweep;
    std::vector<std::string> benchmarks;
    int repeats = 3;
    bool all_variables = false;
};

void add_device_options(CLI::App& command, CommandOptions& options) {
    command.add_option("--device", options.device, "Where to compute; auto takes a GPU if one can be used")
        ->check(CLI::IsMember({"auto", "cpu", "gpu"}))
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    command.add_option("--threads", options.threads, "CPU threads (default: all cores)")
        ->check(CLI::Range(1, 4096));
    command
        .add_option("--set", options.overrides, "Change a key of the case, as in --set time.end=\"20 ms\"")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

void add_part_options(CLI::App& command, CommandOptions& options) {
    command
        .add_option(
            "--parts", options.parts,
            "Split the run in this process, over the GPUs or the cores; \"all\" is one part on each GPU")
        ->type_name("N");
    command.add_option("--weights", options.weights, "Each part's share of the nodes, as in 2,1,1")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(1e-6, 1e6));
    command.add_option("--halo", options.halo, "How the parts exchange their edges")
        ->check(CLI::IsMember(std::vector<std::string>(halo_names.begin(), halo_names.end())));
    command.add_flag("!--no-aggregate", options.aggregate,
                     "Let each rank that shares a GPU launch for itself");
    command.add_flag("--hybrid", options.hybrid, "Run the cells on the GPU and the diffusion on the CPU");
}

void add_source_option(CLI::App& command, CommandOptions& options) {
    command.add_flag("--show-source", options.show_source, "Print the generated kernels");
}

void add_case_options(CLI::App& command, CommandOptions& options) {
    command.add_option("CASE", options.input, "A TOML case file")->required();
    add_part_options(command, options);
    add_device_options(command, options);
    add_source_option(command, options);
}

void add_output_options(CLI::App& command, CommandOptions& options) {
    command
        .add_option("--out", options.out,
                    "The folder for the results (default: out/NAME, or NAME-sweep and so on)")
        ->type_name("DIR");
    command.add_flag("--overwrite", options.overwrite, "Replace results already in that folder");
}

void add_model_commands(CLI::App& app, Arguments& arguments) {
    CommandOptions& options = arguments.options;
    const char* model_help = "A built-in name, or a CellML or .mmt file";
    CLI::App* cell =
        app.add_subcommand("cell", "Pace one cell or a population, and measure its action potentials");
    cell->add_option("MODEL", options.input, model_help)->required();
    for (const CellFlag& flag : cell_flags()) {
        cell->add_option(flag.name, options.cell_values[flag.name], flag.help)
            ->type_name("VALUE")
            ->allow_extra_args(false);
    }
    add_output_options(*cell, options);
    add_device_options(*cell, options);
    add_source_option(*cell, options);
    cell->callback([&] { cell_command(options); });

    CLI::App* models =
        app.add_subcommand("models", "List the built-in models, or one model's states and parameters");
    models->add_option("MODEL", options.input, model_help);
    models->add_flag("--all", arguments.all_variables, "List its currents and other variables too");
    models->callback([&] {
        fmt::print("{}", options.input.empty()
                             ? describe_builtin_models()
                             : describe_model(load_model(options.input), arguments.all_variables));
    });
}

void add_sweep_command(CLI::App& app, Arguments& arguments) {
    SweepOptions& sweep = arguments.sweep;
    CLI::App* command = app.add_subcommand("sweep", "Run a case over lists of values, and make one table");
    command->add_option("CASE", sweep.cases, "One or more TOML case files")->required();
    command->add_option("--vary", sweep.variations, "A key and its values, as in time.step=0.01ms,0.02ms")
        ->type_name("KEY=A,B,C")
        ->allow_extra_args(false);
    command
        ->add_option("--workers", sweep.workers,
                     "Runs at a time (default: one for each GPU, or many if they are small)")
        ->check(CLI::Range(1, 1024));
    command->add_option("--worker", sweep.worker)->group("");
    command->add_option("--run-size", sweep.run_size)->group("");
    command->add_option("--on-gpu", sweep.is_on_gpu)->group("");
    add_device_options(*command, arguments.options);
    add_output_options(*command, arguments.options);
    command->callback([&] { sweep_command(arguments.options, sweep); });
}

void add_commands(CLI::App& app, Arguments& arguments) {
    CommandOptions& options = arguments.options;
    CLI::App* run = app.add_subcommand("run", "Solve a case and write its results");
    add_case_options(*run, options);
    add_output_options(*run, options);
    run->add_option("--resume", options.resume,
                    "Go on from the checkpoint in this output folder: there, or into --out")
        ->type_name("DIR")
        ->check(CLI::ExistingDirectory);
    run->callback([&] { run_command(options); });

    CLI::App* check =
        app.add_subcommand("check", "Validate a case and print its nodes, step, memory and device");
    add_case_options(*check, options);
    check->callback([&] { check_command(options); });

    add_sweep_command(app, arguments);

    CLI::App* fit = app.add_subcommand("fit", "Fit a case to a measured ECG or activation map");
    fit->add_option("CASE", options.input, "A TOML case file with a [fit] table")->required();
    add_device_options(*fit, options);
    add_output_options(*fit, options);
    fit->callback([&] { fit_command(options); });

    CLI::App* induce =
        app.add_subcommand("induce", "Try to induce re-entry by programmed stimulation, and ablate it");
    induce->add_option("CASE", options.input, "A TOML case file with an [induction] table")->required();
    add_device_options(*induce, options);
    add_output_options(*induce, options);
    induce->callback([&] { induce_command(options); });

    CLI::App* trial = app.add_subcommand(
        "trial", "Class drugs by their risk of torsade de pointes, from tables of their block");
    trial->add_option("CASE", options.input, "A TOML case file with a [trial] table")->required();
    add_device_options(*trial, options);
    add_output_options(*trial, options);
    trial->callback([&] { trial_command(options); });

    add_model_commands(app, arguments);

    CLI::App* create = app.add_subcommand("new", "Write a commented case to start from, or list them");
    create->add_option("EXAMPLE", options.input, "Which one");
    create->add_option("--out", options.out, "The file to write (default: EXAMPLE.toml)")->type_name("FILE");
    create->callback([&] {
        if (options.input.empty()) {
            fmt::print("{}", describe_examples());
            return;
        }
        const std::string file = options.out.empty() ? options.input + ".toml" : options.out;
        for (const std::filesystem::path& companion : write_example(options.input, file))
            fmt::print("Wrote {}, which the example needs.\n", companion.string());
        fmt::print("Wrote {0}. Edit it, then: tecido {1} {0}\n", file, example_command(options.input));
    });

    app.add_subcommand("info", "Show the devices, compilers and built-in models")->callback([] {
        fmt::print("{}", describe_installation());
    });

    CLI::App* bench = app.add_subcommand("bench", "Measure speed and memory on this machine");
    bench->add_option(
        "NAME", arguments.benchmarks,
        "Such as slab, ventricle, wedge, immune, meshless or population (default: all but slab-huge)");
    add_device_options(*bench, options);
    bench->add_option("--repeats", arguments.repeats, "Runs of each (default: 3)")
        ->check(CLI::Range(1, 1000));
    add_part_options(*bench, options);
    bench->callback([&] {
        if (all_ranks().size() > 1)
            throw InputError({"bench"}, "it runs in one process. Use --parts, or time tecido run.");
        const Placement placement = place_run(options);
        run_benchmarks(*placement.device, placement.parts, arguments.benchmarks, options.overrides,
                       arguments.repeats);
    });
}

int run_program(int count, char** words) {
    CLI::App app("Simulates living tissue on GPUs and CPUs.", "tecido");
    app.set_version_flag("--version", std::string(version()));
    app.require_subcommand(0, 1);
    // Under MPI, only cases are shared among the ranks.
    const std::string_view command = count < 2 ? "" : words[1];
    refuse_other_ranks("commands", std::string(command));
    if (!all_ranks().is_leader() && !is_in_list(command, "run check sweep fit induce trial")) return 0;
    Arguments arguments;
    add_commands(app, arguments);
    try {
        app.parse(count, words);
    } catch (const CLI::ParseError& error) {
        if (!all_ranks().is_leader() && error.get_exit_code() == 0) return 0;
        // The leader's own mistake, if it has one, is the one that is shown.
        if (!all_ranks().is_leader()) throw InputError({}, "rank {}: {}", all_ranks().rank(), error.what());
        return app.exit(error) == 0 ? 0 : exit_bad_input;
    }
    if (!app.get_subcommands().empty()) return 0;
    fmt::print(stderr, "{}", app.help());
    return exit_bad_input;
}

/// The exit status, and any message for it.
std::pair<int, std::string> run_guarded(int count, char** words) {
    try {
        // Under a launcher, each task describes its own machine.
        if (count < 2 || std::string_view(words[1]) != "info") join_ranks();
        if (!all_ranks().is_leader()) silence_warnings();
        return {run_program(count, words), ""};
    } catch (const FellowFailed&) {
        return {0, ""};
    } catch (const InputError& error) {
        return {exit_bad_input, error.what()};
    } catch (const std::bad_alloc&) {
        return {exit_failure, "the machine ran out of memory. Use a coarser spacing or a smaller geometry."};
    } catch (const std::exception& error) {
        return {exit_failure, error.what()};
    }
}

}  // namespace

}  // namespace tecido

int main(int count, char** words) {
    // A limit on the size of files then fails a write, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);
    const std::pair<int, std::string> outcome = tecido::run_guarded(count, words);
    std::fflush(stdout);
    return tecido::leave_ranks(outcome.first, [&] {
        if (!outcome.second.empty()) std::fprintf(stderr, "error: %s\n", outcome.second.c_str());
    });
}
