#include "app/commands.hpp"

#include "app/solve_case.hpp"
#include "app/sweep_worker.hpp"
#include "base/text.hpp"
#include "parallel/ranks.hpp"
#include "studies/sweep/workers.hpp"

namespace tecido {

namespace {

namespace fs = std::filesystem;

void say(const std::string& text) {
    show_status_line("");
    fmt::print("{}", text);
    std::fflush(stdout);
}

std::vector<std::string> arguments_of_worker(const CommandOptions& options, const std::string& file,
                                             const fs::path& out, int worker, int workers,
                                             const RunSize& size) {
    std::vector<std::string> words = {"sweep", "--out=" + out.string(), "--device=" + options.device,
                                      fmt::format("--worker={}", worker),
                                      fmt::format("--workers={}", workers)};
    if (size.nodes <= largest_batched_run)
        words.insert(words.end(),
                     {fmt::format("--run-size={}", size.nodes), fmt::format("--on-gpu={}", size.is_on_gpu)});
    if (options.threads > 0) words.push_back(fmt::format("--threads={}", options.threads));
    for (const std::string& assignment : options.overrides) words.push_back("--set=" + assignment);
    words.insert(words.end(), {"--", file});
    return words;
}

/// Finds the mistakes in later cases before the first has run.
void check_sweeps(const std::vector<std::string>& files, const CommandOptions& options) {
    std::set<std::string> names;
    std::string given;
    for (const std::string& file : files) {
        const Sweep sweep(load_case_file(file, options.overrides), physics_of);
        if (!names.insert(sweep.source().name).second)
            throw InputError({file}, "another case has this name, so they would share a folder. Rename one.");
        given +=
            file + format_settings(sweep.source().settings) + format_settings(sweep.source().sweep.value());
    }
    refuse_other_ranks("cases", given);
    refuse_other_ranks("folders", (fs::current_path() / options.out).string());
}

}  // namespace

void sweep_command(const CommandOptions& options, const SweepOptions& sweep_options) {
    Team& world = all_ranks();
    if (world.size() > 1 && sweep_options.workers > 0)
        throw InputError({"--workers"}, "under MPI each rank is a worker. Remove it, or run without mpirun.");
    CommandOptions shared = options;
    std::ranges::transform(sweep_options.variations, std::back_inserter(shared.overrides), as_override);
    if (sweep_options.worker == 0) check_sweeps(sweep_options.cases, shared);
    const bool leads = world.is_leader() && sweep_options.worker == 0;
    if (sweep_options.worker > 0) follow_parent();
    // Each run would repeat them, so they are shown once, with the table.
    silence_warnings();
    const Seat seat = take_seat(options, sweep_options.worker, sweep_options.workers);

    std::size_t missing = 0;
    for (const std::string& file : sweep_options.cases) {
        const Stopwatch clock;
        fs::path out = options.out.empty() ? "out" : options.out;
        if (options.out.empty() || sweep_options.cases.size() > 1) out /= fs::path(file).stem() += "-sweep";
        SweepFolder folder(out, leads);
        // The leader's first reading of each input makes the copy that all runs then read.
        InputCopies copies(folder.inputs_folder(), !leads);
        if (!leads) world.meet();
        const Sweep sweep(load_case_file(file, shared.overrides), physics_of);
        if (leads) world.meet();
        // Runs without checkpoints have nothing to save, so a signal may end them at once.
        std::optional<InterruptionWatch> watch;
        if (physics_of(sweep.source()).has_checkpoints) watch.emplace();
        const bool is_only = seat.workers == 1 && world.size() == 1;
        SweepWorker worker(sweep, folder, shared, seat, is_only, say);
        RunSize size{sweep_options.run_size, sweep_options.is_on_gpu};
        if (leads) {
            size = worker.prepare();
            if (sweep_options.workers > 0) size = {};
            copies.complete();
            worker.run_start();
        }
        size = world.all_gather(size)[0];
        if (!world.any(is_interrupted())) {
            Workers others;
            const auto wanted = std::min<std::int64_t>(seat.workers, std::ssize(sweep.runs()));
            for (int other = 1; leads && other < wanted; ++other)
                others.start(arguments_of_worker(shared, file, out, other, seat.workers, size));
            worker.work(size, leads);
            others.wait();
        }
        const bool stops = world.any(is_interrupted());
        if (leads && !stops && !is_only) worker.note_lost_runs();
        if (leads) missing += worker.finish(clock.elapsed_s());
        world.meet();
        if (stops && leads)
            throw RunError("the sweep was interrupted. The same command, less any --overwrite, goes on.");
        if (stops) return;
    }
    if (missing > 0)
        throw RunError("{} no result; the table says why. The same command tries again.",
                       missing == 1 ? "1 run has" : fmt::format("{} runs have", missing));
}

void sweep_quietly(CaseFile file, const CommandOptions& options) {
    const Stopwatch clock;
    const Seat seat = take_seat(options, 0, 1);
    SweepFolder folder(options.out, true);
    InputCopies copies(folder.inputs_folder(), false);
    const Sweep sweep(std::move(file), physics_of);
    SweepWorker worker(sweep, folder, options, seat, true);
    const RunSize size = worker.prepare();
    copies.complete();
    const InterruptionWatch watch;
    worker.run_start();
    worker.work(size, true);
    worker.finish(clock.elapsed_s());
}

}  // namespace tecido
