#include "app/run.hpp"

#include <algorithm>
#include <cmath>

#include "app/output_folder.hpp"
#include "app/result_writer.hpp"
#include "base/progress.hpp"
#include "base/text.hpp"
#include "physics/probe_traces.hpp"

namespace tecido {

namespace {

/// V, and in a bidomain phi_e.
std::vector<SlotField> read_potentials(const CardiacTissue& tissue) {
    std::vector<SlotField> fields = {{"V_mV", tissue.voltage_mV().read_floats()}};
    if (tissue.extracellular() == nullptr) return fields;
    for (Slot slot = 0; slot < std::ssize(fields[0].values); ++slot) {
        if (tissue.plan().is_bath(slot)) fields[0].values[slot] = std::nanf("");
    }
    fields.push_back({"phi_e_mV", tissue.extracellular()->potential_mV().read_floats()});
    return fields;
}

std::vector<SlotField> read_frame(const CardiacTissue& tissue, const OutputSettings& output) {
    std::vector<SlotField> fields = read_potentials(tissue);
    if (output.recorded.empty()) return fields;
    std::vector recorded(output.recorded.size(), std::vector<float>(fields[0].values.size(), std::nanf("")));
    for (const CellGroup& group : tissue.groups())
        group.read_recorded(fields[0].values, tissue.time_ms(), recorded);
    for (std::size_t index = 0; index < recorded.size(); ++index)
        fields.push_back({output.recorded[index].name, std::move(recorded[index])});
    return fields;
}

/// Queues steps in bursts. Between them the host waits for the device, looks for a failure, and
/// passes on the results.
class TimeLoop {
public:
    TimeLoop(const PreparedCase& prepared, CardiacTissue& tissue, ProbeTraces& traces, ResultWriter* writer)
        : prepared_(prepared), tissue_(tissue), traces_(traces), writer_(writer) {}

    std::optional<Failure> run(bool show_progress) {
        constexpr double burst_s = 0.05;
        const std::int64_t steps = prepared_.steps();
        ProgressBar progress(show_progress);
        for (std::int64_t burst = 8;;) {
            const std::optional<Failure> failure = tissue_.check();
            deliver(failure);
            if (failure || tissue_.steps() == steps) return failure;
            progress.update(
                static_cast<double>(tissue_.steps()) / static_cast<double>(steps),
                fmt::format("{:.4g} of {:.4g} ms", tissue_.time_ms(), prepared_.settings().end_ms));
            const bool was_quick = burst_clock_.elapsed_s() < burst_s;
            burst = std::clamp<std::int64_t>(was_quick ? 2 * burst : burst * 3 / 4, 1,
                                             CardiacTissue::most_unchecked_steps);
            burst_clock_ = {};
            for (const std::int64_t stop = std::min({tissue_.steps() + burst, steps, next_frame_step()});
                 tissue_.steps() < stop;) {
                tissue_.step();
                traces_.after_step();
            }
        }
    }

private:
    /// A frame is taken at the step nearest to its time.
    [[nodiscard]] std::int64_t next_frame_step() const {
        const std::optional<double> every_ms = prepared_.settings().output.frame_every_ms;
        if (writer_ == nullptr || !every_ms ||
            static_cast<double>(frames_) > in_steps(prepared_.settings().end_ms, *every_ms)) {
            return std::numeric_limits<std::int64_t>::max();
        }
        return std::llround(static_cast<double>(frames_) * *every_ms / prepared_.plan().step_ms);
    }

    void deliver(const std::optional<Failure>& failure) {
        std::vector<std::vector<double>> rows = traces_.take_rows();
        if (writer_ == nullptr) return;
        if (failure)
            std::erase_if(rows, [&](const auto& row) {
                return row[0] > failure->time_ms - 0.999 * prepared_.plan().step_ms;
            });
        writer_->add_traces(std::move(rows));
        if (failure || next_frame_step() > tissue_.steps()) return;
        writer_->add_frame(tissue_.time_ms(), read_frame(tissue_, prepared_.settings().output));
        while (next_frame_step() <= tissue_.steps()) ++frames_;
    }

    const PreparedCase& prepared_;
    CardiacTissue& tissue_;
    ProbeTraces& traces_;
    ResultWriter* writer_;
    std::int64_t frames_ = 0;
    Stopwatch burst_clock_;
};

std::optional<double> value_at(const ScalarArray& map, Slot slot) {
    const double value = map.read(slot, 1)[0];
    return std::isnan(value) ? std::nullopt : std::optional(value);
}

void summarise_beats(const PreparedCase& prepared, const BeatMaps& beats, RunSummary& summary) {
    const BeatMaps::Totals totals = beats.totals();
    summary.activated_fraction = static_cast<double>(totals.activated) /
                                 static_cast<double>(summary.nodes - prepared.plan().bath_nodes);
    if (totals.activated > 0) {
        summary.mean_activation_ms = totals.sum_ms / static_cast<double>(totals.activated);
        summary.last_activation_ms = totals.last_ms;
    }
    for (std::size_t index = 0; index < prepared.probe_slots().size(); ++index) {
        const Slot slot = prepared.probe_slots()[index];
        const Point node_mm = prepared.geometry().position_mm(slot);
        summary.probes[prepared.settings().probes[index].name] = {value_at(beats.activation_ms(), slot),
                                                                  value_at(beats.apd90_ms(), slot),
                                                                  {node_mm.begin(), node_mm.end()}};
    }
}

void warn_of_low_beats(const PreparedCase& prepared, const CardiacTissue& tissue) {
    const BeatMaps::LowBeats low = tissue.beats().find_low_beats(prepared.geometry(), tissue.voltage_mV());
    if (low.nodes == 0) return;
    warn(
        fmt::format("{} nodes fired but peaked below the activation threshold of {} mV, some as low as "
                    "{:.3g} mV, so they count "
                    "as not activated. Lower output.activation_threshold.",
                    format_count(static_cast<double>(low.nodes)), prepared.plan().beats.threshold_mV,
                    low.lowest_peak_mV));
}

[[noreturn]] void report_failure(const Failure& failure, const PreparedCase& prepared,
                                 const RunOptions& options) {
    const std::string kept = options.what_is_kept();
    if (const std::optional<SolveReport>& solve = failure.solve) {
        const char* remedy =
            !std::isfinite(solve->reduction)
                ? "Values have grown beyond all bounds: check the stimuli and their units."
            : solve->broke_down
                ? "Rounding stopped it: try method.precision = \"double\", or less contrast between "
                  "conductivities."
                : "Raise solver.max_iterations or solver.tolerance, or try a shorter time.step.";
        throw RunError(
            "{} did not converge at {:.6g} ms: after {} iterations the residual was {:.2g} of its start. "
            "{}{}",
            failure.variable, failure.time_ms, solve->iterations, solve->reduction, kept, remedy);
    }
    throw RunError(
        "{} of {} became NaN or infinite at {:.6g} ms, at the node {}. {}Check the stimulus and the "
        "parameters, or try a "
        "shorter time.step{}.",
        failure.variable, failure.model, failure.time_ms, format_point(failure.position_mm), kept,
        prepared.plan().precision() == Precision::mixed ? " or method.precision = \"double\"" : "");
}

}  // namespace

RunSummary run_case(const PreparedCase& prepared, Device& device, const RunOptions& options) {
    const Case& settings = prepared.settings();
    RunSummary summary{{device.is_gpu(), device.name(), prepared.geometry().nodes(), prepared.steps()},
                       prepared.plan().step_ms,
                       prepared.device_bytes()};
    const Stopwatch compiling;
    const CardiacKernels kernels(device, prepared.plan());
    summary.timing.compile_s = compiling.elapsed_s();

    CardiacTissue tissue(device, prepared.plan(), prepared.geometry(), kernels);
    ProbeTraces traces(device, tissue, kernels.tissue, prepared.probe_slots(), settings.output.trace_every_ms,
                       settings.end_ms);
    std::optional<ResultWriter> writer;
    if (options.folder) {
        start_output_folder(*options.folder, options.overwrite, settings);
        writer.emplace(*options.folder, prepared);
    }
    summary.timing.setup_s = options.clock.elapsed_s() - summary.timing.compile_s;

    const Stopwatch solving;
    const std::optional<Failure> failure =
        TimeLoop(prepared, tissue, traces, writer ? &*writer : nullptr).run(options.show_progress);
    summary.timing.solve_s = solving.elapsed_s();

    if (writer) {
        std::vector<SlotField> maps = {{"activation_ms", tissue.beats().activation_ms().read_floats()},
                                       {"apd90_ms", tissue.beats().apd90_ms().read_floats()}};
        std::ranges::move(read_potentials(tissue), std::back_inserter(maps));
        writer->finish(tissue.time_ms(), maps);
    }
    if (failure) report_failure(*failure, prepared, options);
    const DiffusionPlan& diffusion = prepared.plan().diffusion;
    summary.diffusion = {diffusion.name(), diffusion.stages, diffusion.rates.softened_nodes,
                         tissue.iterations()};
    if (const auto& outside = prepared.plan().extracellular) {
        summary.elliptic = {
            preconditioning_names.at(static_cast<std::size_t>(outside->elliptic.settings.preconditioning)),
            static_cast<int>(outside->elliptic.levels.size()), prepared.plan().bath_nodes,
            tissue.extracellular()->counts()};
    }
    summarise_beats(prepared, tissue.beats(), summary);
    if (summary.activated_fraction < 1) warn_of_low_beats(prepared, tissue);
    finish_run(summary, options);
    return summary;
}

}  // namespace tecido
