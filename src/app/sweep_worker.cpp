#include "app/sweep_worker.hpp"

#include "app/solve_case.hpp"
#include "discretize/ventricles/solved_wall.hpp"
#include "run/observers/report.hpp"
#include "studies/sweep/sweep_table.hpp"

namespace tecido {

namespace fs = std::filesystem;

SweepWorker::SweepWorker(const Sweep& sweep, SweepFolder& folder, CommandOptions options, const Seat& seat,
                         bool is_only, Say say)
    : sweep_(sweep),
      folder_(folder),
      options_(std::move(options)),
      seat_(seat),
      is_only_(is_only),
      say_(std::move(say)),
      kept_anatomy_(keep_solved_walls()) {
    options_.is_alone = true;
    options_.gpu = seat.gpu;
    options_.threads = seat.threads;
}

RunSize SweepWorker::prepare() {
    // Each run repeats these warnings.
    Job unheard(false, Job::current());
    const Job::Scope scope(&unheard);
    const SweepInputs inputs(sweep_);
    inputs.refuse_false_branches();
    const SolvedCase first = solve_case(sweep_.case_of(sweep_.runs()[0]), options_, nullptr);
    folder_.open(sweep_, inputs, first.names, options_.overwrite);
    const std::size_t done = read_sweep_table(sweep_, folder_).count("ok");
    if (say_)
        say_(fmt::format("{}sweep    {} runs{}\n", first.lines, sweep_.runs().size(),
                         done > 0 ? fmt::format(", of which {} are done", done) : ""));
    return {first.size * inputs.growth(), first.is_on_gpu};
}

void SweepWorker::run(CaseFile source, const fs::path& folder, const Batch& batch) const {
    RunOptions own = folder_.options_for(folder, sweep_, source);
    own.show_progress = say_ && is_only_ && batch.runs == 1;
    // A run of a batch spends much of a burst waiting for a core.
    if (batch.runs > 1) own.burst_s = 1;
    if (batch.takes_blocks) own.first_burst_steps = 512;
    source.sibling_folder = sibling_folder_;
    CommandOptions options = options_;
    options.threads = batch.threads_each;
    if (batch.takes_blocks) options.batch_gpu = seat_.device.get();
    solve_case(std::move(source), options, &own);
}

void SweepWorker::run_start() {
    const std::optional<CaseFile> start = sweep_.start_case();
    if (!start || state_of_run(folder_.start_folder()).is_done) return;
    sibling_folder_ = folder_.find_done_run(sweep_);
    const Batch alone{.threads_each = seat_.threads};
    const auto run_it = [&](std::size_t) {
        const Stopwatch clock;
        try {
            run(*start, folder_.start_folder(), alone);
        } catch (const std::exception&) {
            if (Job::current()->is_asked_to_stop()) return;
            throw;
        }
        if (say_)
            say_(
                fmt::format("start    the checkpoint that all runs share, in {:.1f} s\n", clock.elapsed_s()));
    };
    alone.take(1, run_it, [] {});
}

void SweepWorker::take_run(std::size_t number, const Batch& batch) const {
    const Sweep::Run& own = sweep_.runs()[number];
    const fs::path folder = folder_.folder_of(own);
    if (!(is_only_ || folder_.claim(own)) || state_of_run(folder).is_done) return;
    const Stopwatch clock;
    try {
        run(sweep_.case_of(own), folder, batch);
        if (say_) say_(fmt::format("run {:<4} {}, in {:.1f} s\n", number + 1, own.name, clock.elapsed_s()));
    } catch (const std::exception& error) {
        if (Job::current()->is_asked_to_stop()) return;
        if (say_) say_(fmt::format("run {:<4} {}, failed: {}\n", number + 1, own.name, error.what()));
        note_failure(folder, error.what());
    }
}

void SweepWorker::work(const RunSize& size, bool keeps_table) {
    constexpr double table_every_s = 10;
    const std::size_t runs = sweep_.runs().size();
    Batch batch =
        Batch::of(size, runs, physics_of(sweep_.source()).has_checkpoints, seat_.threads, *seat_.device);
    // Runs that it began early would be lost to the other workers.
    if (!is_only_) batch.most_begun = 0;
    if (say_ && keeps_table && batch.runs > 1) say_(fmt::format("batch    {} runs at a time\n", batch.runs));
    sibling_folder_ = folder_.find_done_run(sweep_);
    Stopwatch since_table;
    double last_table_s = 0;
    const auto keep_table = [&] {
        if (!keeps_table || since_table.elapsed_s() < std::max(table_every_s, 20 * last_table_s)) return;
        since_table = {};
        folder_.results().write(table_name, format_csv(sweep_, read_sweep_table(sweep_, folder_)));
        last_table_s = since_table.elapsed_s();
    };
    batch.take(runs, [&](std::size_t number) { take_run(number, batch); }, keep_table);
}

void SweepWorker::note_lost_runs() const {
    for (const Sweep::Run& own : sweep_.runs()) {
        const fs::path folder = folder_.folder_of(own);
        if (const RunState state = state_of_run(folder); !state.is_done && state.failure.empty())
            note_failure(folder, "its worker was killed. If memory ran out, ask for fewer --workers.");
    }
}

std::size_t SweepWorker::finish(double total_s) {
    Job listener(false);
    const Job::Scope scope(&listener);
    OutputFolder& out = folder_.results();
    SweepTable table = read_sweep_table(sweep_, folder_);
    out.write(table_name, format_csv(sweep_, table));
    draw_sweep(sweep_, table, folder_);
    const std::string lines = format_report(sweep_, table);
    std::ranges::move(listener.warnings(), std::back_inserter(table.warnings));
    const std::string summary = format_json(table, total_s);
    write_report(out, {sweep_.source().name}, summary);
    out.write(summary_name, summary);
    if (say_) {
        for (const std::string& warning : table.warnings) fmt::print(stderr, "warning: {}\n", warning);
        say_(fmt::format("{}table    {}\n{}", lines, (out.path() / table_name).string(),
                         describe_results(out.path())));
    }
    return table.rows.size() - table.count("ok");
}

}  // namespace tecido
