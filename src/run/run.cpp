#include "run/run.hpp"

#include <algorithm>
#include <utility>

#include "base/progress.hpp"

namespace tecido {

Run::Run(const PreparedCase& prepared_case, const Part& own_part, const RunOptions& run_options)
    : prepared(prepared_case),
      settings(prepared_case.source()),
      part(own_part),
      options(run_options),
      record(options, settings, part.team),
      summary{part.device.is_gpu(), part.device.name()},
      styles_(prepared.maps) {
    simulation = prepared.simulate(*this);
    if (options.resume) summary.resumed_at_ms = simulation->time_ms();
    if (options.folder) start_observers();
    record.close_checkpoint();
    part.team.meet();
    summary.timing.setup_s = options.clock.elapsed_s() - summary.timing.compile_s;
}

void Run::start_observers() {
    // Threads leave the signals to the leader.
    if (simulation->steps_between_stops > 0 && (part.team.is_leader() || !part.team.shares_memory()))
        watch_ = std::make_unique<InterruptionWatch>();
    observers_ = prepared.observers();
    if (part.team.is_leader()) {
        record.start(result_names(observers_, record.saved()));
        background.emplace();
    } else {
        std::erase_if(observers_, [](const auto& observer) { return !observer->is_collective(); });
    }
    for (const auto& observer : observers_) observer->start(*this);
}

const FieldOutput& Run::fields() {
    if (!fields_) fields_ = prepared.output();
    return *fields_;
}

MapStyle& Run::style_of(const std::string& map) { return *std::ranges::find(styles_, map, &MapStyle::name); }

double Run::next_stop_ms(double until_ms, double (Observer::*next_ms)() const) const {
    for (const auto& observer : observers_) {
        // A time that differs only by rounding must not cut off a sliver of a step.
        if (const double due_ms = (*observer.*next_ms)(); due_ms < until_ms * (1 - 1e-12)) until_ms = due_ms;
    }
    return until_ms;
}

void Run::look() {
    failure = simulation->check();
    is_interrupted_ = !failure && !simulation->is_over() && simulation->steps_between_stops > 0 &&
                      part.team.any(is_interrupted());
    for (const auto& observer : observers_)
        failure ? observer->cut_short(*this, failure->time_ms) : observer->observe(*this);
}

void Run::advance(double until_ms, std::int64_t until_step) {
    const auto has_reached = [&](double time_ms) {
        return simulation->is_over() || simulation->steps() >= until_step ||
               simulation->time_ms() >= time_ms * (1 - 1e-12);
    };
    ProgressBar progress(options.show_progress && part.team.is_leader());
    for (is_interrupted_ = false; !failure && !is_stopping() && !has_reached(until_ms);) {
        const double time_ms = simulation->time_ms();
        progress.update(time_ms / settings.end_ms,
                        fmt::format("{:.4g} of {}", time_ms / settings.time_unit_ms,
                                    settings.format_time(settings.end_ms)));
        const Stopwatch clock;
        const double stop_ms = next_stop_ms(until_ms, &Observer::next_ms);
        const std::int64_t most = is_interrupted_ ? 1 : simulation->most_unchecked_steps;
        burst_steps_ = std::clamp<std::int64_t>(burst_steps_, 1, most);
        std::int64_t taken = 0;
        for (; taken < burst_steps_ && !has_reached(stop_ms); ++taken) {
            simulation->step(next_stop_ms(stop_ms, &Observer::next_sample_ms));
            for (const auto& observer : observers_) observer->sample(*this);
        }
        look();
        if (most > 1 && part.team.any(clock.elapsed_s() > options.burst_s)) {
            burst_steps_ = burst_steps_ * 3 / 4;
        } else if (taken == burst_steps_) {
            burst_steps_ *= 2;
        }
    }
}

void Run::write_checkpoint(const SpatialCase& spatial) {
    if (background) background->finish();
    for (const auto& observer : observers_) observer->save(*this);
    record.write_checkpoint(spatial, prepared.solved().geometry(), [&](StateSink& sink) {
        if (history) history->save(sink);
        simulation_as<FieldSimulation>().save(sink);
    });
}

Summary Run::finish() {
    const Stopwatch solving;
    look();
    advance(HUGE_VAL);
    summary.timing.solve_s = solving.elapsed_s();

    if (background) background->finish();
    for (const auto& observer : observers_) observer->end(*this);
    if (options.folder && settings.output.has_final_maps()) maps = simulation->gather_maps();
    for (const auto& observer : observers_) observer->finish(*this);
    std::string why_stopped;
    if (failure) {
        const bool has_files = options.folder && failure->leaves_results;
        why_stopped = fmt::format(
            "{} {}{}", failure->cause,
            has_files ? fmt::format("The results until then are kept in {}. ", options.folder->string()) : "",
            failure->remedy);
    } else if (!simulation->is_over()) {
        why_stopped =
            fmt::format("the run was interrupted at {}. Go on with --resume {}",
                        settings.format_time(simulation->time_ms()), options.folder.value().string());
    } else {
        simulation->summarise(summary);
        for (const auto& observer : observers_) observer->summarise(*this);
    }
    if (part.team.is_leader()) {
        summary.warnings = take_warnings();
        summary.timing.total_s = options.clock.elapsed_s();
        const bool is_whole = options.folder && why_stopped.empty();
        const std::string text = is_whole ? format_json(summary, record.inputs()) : "";
        for (const auto& observer : observers_) observer->close(*this, text, why_stopped);
        // It comes last, so it marks the results as whole.
        if (is_whole) folder().write(summary_name, text);
    }
    if (why_stopped.empty()) return summary;
    // mpirun ends all ranks as soon as one fails.
    part.team.meet();
    throw RunError("{}", why_stopped);
}

ResultNames result_names(const Observers& observers, const SavedRun* saved) {
    ResultNames names;
    for (const auto& observer : observers) observer->declare(names, saved);
    return names;
}

Summary run_case(const PreparedCase& prepared, Device& device, const RunOptions& options) {
    return spread_for_result(device, options.parts,
                             [&](const Part& part) { return Run(prepared, part, options).finish(); });
}

}  // namespace tecido
