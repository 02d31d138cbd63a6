#include "app/run_species.hpp"

#include "app/output_folder.hpp"
#include "app/species_writer.hpp"
#include "base/progress.hpp"
#include "physics/pulse_train.hpp"
#include "physics/species/species_stepper.hpp"

namespace tecido {

namespace {

/// Times at an interval from 0, and the end.
class Schedule {
public:
    Schedule(std::optional<double> every_ms, double end_ms)
        : every_ms_(every_ms.value_or(1)),
          end_ms_(end_ms),
          last_(every_ms ? std::ceil(in_steps(end_ms, *every_ms)) : -1) {}

    [[nodiscard]] double next_ms() const {
        return count_ > last_ ? HUGE_VAL : count_ == last_ ? end_ms_ : count_ * every_ms_;
    }
    /// Moves on if the next time has come.
    bool take(double time_ms) {
        const bool is_due = next_ms() <= time_ms * (1 + 1e-12);
        if (is_due) ++count_;
        return is_due;
    }

private:
    double every_ms_;
    double end_ms_;
    double last_;
    double count_ = 0;
};

std::vector<SlotField> read_fields(const PreparedSpecies& prepared, const SpeciesState& state, int copy) {
    std::vector<SlotField> fields;
    for (const std::string& name : prepared.names) {
        const std::vector<double> values = state.read(copy, static_cast<int>(fields.size()));
        fields.push_back({name, {values.begin(), values.end()}});
    }
    return fields;
}

void warn_if_stiff(const PreparedSpecies& prepared, const SpeciesStepper& stepper) {
    constexpr std::int64_t trial_steps = 50000;
    if (prepared.settings.step_ms || stepper.counts().steps != trial_steps ||
        stepper.time_ms() > 0.05 * prepared.settings.end_ms)
        return;
    warn(
        fmt::format("{}: {} steps have reached only {}. They are explicit, so the fastest reaction or "
                    "diffusion sets their length: check the units. If an if() switches a rate on and off at "
                    "a level, smooth it or give a fixed time.step.",
                    prepared.plan->problem.ode.source, trial_steps, prepared.format_time(stepper.time_ms())));
}

std::optional<SpeciesFailure> run_to_end(const PreparedSpecies& prepared, const SpeciesState& state,
                                         SpeciesStepper& stepper, SpeciesWriter* writer, bool show_progress) {
    const SpeciesCase& settings = prepared.settings;
    Schedule rows(settings.output.trace_every_ms, settings.end_ms);
    Schedule frames(settings.output.frame_every_ms, settings.end_ms);
    ProgressBar progress(show_progress);
    while (true) {
        const double time_ms = stepper.time_ms();
        if (rows.take(time_ms) && writer != nullptr)
            writer->add_row(time_ms, state.means(stepper.shown()), state.at_probes(stepper.shown()));
        if (frames.take(time_ms) && writer != nullptr)
            writer->add_frame(time_ms, read_fields(prepared, state, stepper.shown()));
        if (time_ms >= settings.end_ms) return std::nullopt;
        progress.update(time_ms / settings.end_ms,
                        fmt::format("{:.4g} of {}", time_ms / settings.time_unit_ms,
                                    prepared.format_time(settings.end_ms)));
        if (const auto failure =
                stepper.advance(std::min({rows.next_ms(), frames.next_ms(), settings.end_ms})))
            return failure;
        warn_if_stiff(prepared, stepper);
    }
}

[[noreturn]] void report_failure(const SpeciesFailure& failure, const PreparedSpecies& prepared,
                                 const RunOptions& options) {
    const bool has_step = prepared.settings.step_ms.has_value();
    throw RunError(
        "{} of {} {} at {}, at the node {}. {}Check the parameters and the initial values{}.",
        prepared.names[failure.where.species], prepared.plan->problem.ode.source,
        failure.is_too_stiff ? "changes faster than the steps can follow" : "became NaN or infinite",
        prepared.format_time(failure.time_ms),
        format_point(prepared.geometry().position_mm(failure.where.slot)), options.what_is_kept(),
        has_step ? ", or try a shorter time.step, or \"auto\"" : "");
}

}  // namespace

SpeciesSummary run_species(const PreparedSpecies& prepared, Device& device, const RunOptions& options) {
    const SpeciesCase& settings = prepared.settings;
    SpeciesSummary summary{{device.is_gpu(), device.name(), prepared.geometry().nodes()},
                           prepared.device_bytes(),
                           settings.time_unit,
                           prepared.names};
    const Stopwatch compiling;
    const SpeciesKernels kernels = load_species_kernels(device, *prepared.plan, settings.step_ms.has_value());
    summary.timing.compile_s = compiling.elapsed_s();

    SpeciesState state(device, *prepared.plan, prepared.geometry(), kernels, prepared.probe_slots);
    const std::unique_ptr<SpeciesStepper> stepper =
        settings.step_ms ? make_euler_stepper(state, *settings.step_ms)
                         : make_adaptive_stepper(state, settings.end_ms, settings.control);
    std::optional<SpeciesWriter> writer;
    if (options.folder) {
        start_output_folder(*options.folder, options.overwrite, settings);
        writer.emplace(*options.folder, prepared);
    }
    summary.timing.setup_s = options.clock.elapsed_s() - summary.timing.compile_s;

    const Stopwatch solving;
    const std::optional<SpeciesFailure> failure =
        run_to_end(prepared, state, *stepper, writer ? &*writer : nullptr, options.show_progress);
    summary.timing.solve_s = solving.elapsed_s();

    if (writer) {
        const bool needs_maps = settings.output.maps || settings.output.pictures;
        writer->finish(stepper->time_ms(), needs_maps ? read_fields(prepared, state, stepper->shown())
                                                      : std::vector<SlotField>());
    }
    if (failure) report_failure(*failure, prepared, options);
    summary.stepping = stepper->counts();
    summary.steps = settings.step_ms
                        ? static_cast<std::int64_t>(std::ceil(in_steps(settings.end_ms, *settings.step_ms)))
                        : summary.stepping.steps;
    std::ranges::transform(prepared.units, std::back_inserter(summary.units), format_unit);
    summary.means = state.means(stepper->shown());
    const std::vector<double> values = state.at_probes(stepper->shown());
    for (auto first = values.begin(); const Probe& probe : settings.probes) {
        summary.probes[probe.name].assign(first, first + std::ssize(prepared.names));
        first += std::ssize(prepared.names);
    }
    finish_run(summary, options);
    return summary;
}

}  // namespace tecido
