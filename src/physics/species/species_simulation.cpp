#include "base/text.hpp"
#include "physics/species/prepared_species.hpp"
#include "physics/species/species_stepper.hpp"
#include "run/observers/observers.hpp"
#include "run/observers/trace_writer.hpp"

namespace tecido {

namespace {

class SpeciesSimulation final : public FieldSimulation {
public:
    SpeciesSimulation(const PreparedSpecies& prepared, Run& run)
        : FieldSimulation(prepared),
          prepared_(prepared),
          settings_(prepared.settings),
          kernels_(run.compile([&] {
              return load_species_kernels(run.part.device, *prepared.plan, settings_.step_ms.has_value());
          })),
          state_(run.part, *prepared.plan, prepared.geometry(), kernels_, prepared.probe_slots),
          stepper_(settings_.step_ms ? make_euler_stepper(state_, *settings_.step_ms)
                                     : make_adaptive_stepper(state_, prepared.geometry(), settings_.end_ms,
                                                             settings_.control)),
          landings_{Schedule(times_every(settings_.output.trace_every_ms)),
                    Schedule(times_every(settings_.output.frame_every_ms))} {
        if (const StateSource* saved = run.saved_state()) stepper_->restore(*saved);
        first_step_ = steps();
        steps_between_stops = 1;
        state_.record_variables(stepper_->shown(), time_ms());
    }

    [[nodiscard]] std::vector<double> means() const { return state_.means(stepper_->shown()); }
    /// For each probe, each species.
    [[nodiscard]] std::vector<double> at_probes() const { return state_.at_probes(stepper_->shown()); }

    [[nodiscard]] double time_ms() const override { return stepper_->time_ms(); }
    [[nodiscard]] std::int64_t steps() const override { return stepper_->counts().steps; }

    void step(double until_ms) override {
        // Automatic steps land on the times of rows and frames and on no others, however they are watched.
        if (!settings_.step_ms) {
            for (Schedule& times : landings_) times.take(time_ms());
            until_ms = std::min(landings_[0].next_ms(), landings_[1].next_ms());
        }
        failure_ = stepper_->advance(std::min(until_ms, settings_.end_ms));
        if (!failure_) warn_if_stiff();
    }

    std::optional<RunFailure> check() override {
        state_.record_variables(stepper_->shown(), time_ms());
        if (!failure_) return std::nullopt;
        return RunFailure{
            HUGE_VAL,  // the state is the last good one, so all that was observed stands
            fmt::format("{} of {} {} at {}, at the node {}.", prepared_.names[failure_->where.species],
                        prepared_.plan->problem.ode.source,
                        failure_->is_too_stiff ? "changes faster than the steps can follow"
                                               : "became NaN or infinite",
                        settings_.format_time(failure_->time_ms),
                        format_point(prepared_.geometry().position_mm(failure_->where.slot))),
            fmt::format("Check the parameters and the initial values{}.",
                        settings_.step_ms ? ", or try a shorter time.step, or \"auto\"" : "")};
    }

    void summarise(Summary& summary) const override {
        const StepCounts& counts = stepper_->counts();
        summary.nodes = prepared_.geometry().nodes();
        summary.steps =
            (settings_.step_ms
                 ? static_cast<std::int64_t>(std::ceil(in_steps(settings_.end_ms, *settings_.step_ms)))
                 : counts.steps) -
            first_step_;
        summary.parts = summarise_parts(share());
        // Each stage reads one copy and writes one, and half of an adaptive step's stages read the third.
        summary.moved_bytes = prepared_.device_bytes() * (settings_.step_ms ? 2 : 2.5) / species_copies *
                              static_cast<double>(counts.stages);
        Json& results =
            summary.results = {{"memory_bytes", static_cast<std::int64_t>(prepared_.device_bytes())},
                               {"stepping",
                                {{"stages", counts.stages},
                                 {"rejected", counts.rejected},
                                 {"most_substeps", counts.most_substeps},
                                 {"implicit_steps", counts.implicit_steps},
                                 {"iterations", counts.iterations}}},
                               {"time_unit", settings_.time_unit}};
        summary.lines = fmt::format("steps    {}, in {} stages", summary.steps, counts.stages);
        if (counts.implicit_steps > 0)
            summary.lines += fmt::format("; {} of the steps are implicit, with {} iterations",
                                         counts.implicit_steps, counts.iterations);
        if (counts.most_substeps > 1)
            summary.lines += fmt::format("; up to {} sub-steps in one, to be stable", counts.most_substeps);
        std::vector<std::string> texts;
        for (const double mean : means()) {
            const MapStyle& species = prepared_.maps[texts.size()];
            results["units"][species.name] = species.unit;
            results["means"][species.name] = mean;
            texts.push_back(fmt::format("{} {:.4g}", species.name, mean));
        }
        summary.lines += fmt::format("\nmeans    {}\n", join(texts));
        results["probes"] = Json::object();
        const std::vector<double> values = at_probes();
        for (auto value = values.begin(); const Probe& probe : settings_.probes) {
            for (const std::string& species : prepared_.names)
                results["probes"][probe.name][species] = *value++;
        }
    }

    [[nodiscard]] const Share& share() const override { return state_.share(); }
    [[nodiscard]] const Kernel<kernel::GatherArguments>& gather_kernel() const override {
        return kernels_.gather;
    }
    [[nodiscard]] std::optional<double> step_ms() const override { return settings_.step_ms; }
    [[nodiscard]] double last_ms() const override { return settings_.end_ms; }
    [[nodiscard]] Schedule::Times times_every(std::optional<double> interval_ms) const override {
        return {.every_ms = interval_ms, .end_ms = settings_.end_ms};
    }
    void save(StateSink& sink) const override { stepper_->save(sink); }

    [[nodiscard]] ScalarArray field(const std::string& map) const override {
        return state_.row(stepper_->shown(), index_of(map));
    }
    [[nodiscard]] std::vector<std::string> state_names() const override {
        return {prepared_.names.begin(), prepared_.names.begin() + prepared_.plan->species()};
    }
    [[nodiscard]] std::vector<double> read_state(const std::string& name) const override {
        return field(name).read_all();
    }
    void write_state(const std::string& name, std::span<const double> values) override {
        state_.write(stepper_->shown(), index_of(name), values);
        stepper_->note_change(index_of(name));
        state_.record_variables(stepper_->shown(), time_ms());
    }

private:
    [[nodiscard]] int index_of(const std::string& species) const {
        return static_cast<int>(std::ranges::find(prepared_.names, species) - prepared_.names.begin());
    }

    void warn_if_stiff() const {
        constexpr std::int64_t trial_steps = 50000;
        if (settings_.step_ms || steps() != trial_steps || time_ms() > 0.05 * settings_.end_ms) return;
        warn(
            fmt::format("{}: {} steps have reached only {}. Check the units of the rates. "
                        "If an if() switches a rate on and off at "
                        "a level, smooth it or give a fixed time.step.",
                        prepared_.plan->problem.ode.source, trial_steps, settings_.format_time(time_ms())));
    }

    const PreparedSpecies& prepared_;
    const SpeciesCase& settings_;
    SpeciesKernels kernels_;
    SpeciesState state_;
    std::unique_ptr<SpeciesStepper> stepper_;
    std::array<Schedule, 2> landings_;
    std::int64_t first_step_ = 0;
    std::optional<SpeciesFailure> failure_;
};

/// Adds rows of the time, the means and the probes to the run's history.
class SpeciesTraces final : public Observer {
public:
    explicit SpeciesTraces(std::vector<std::string> columns) : columns_(std::move(columns)) {}

    [[nodiscard]] bool is_collective() const override { return true; }
    void declare(ResultNames& /*names*/, const SavedRun* /*saved*/) const override {}
    void start(Run& run) override {
        schedule_ = run.simulation_as<FieldSimulation>().schedule(run.settings.output.trace_every_ms);
        if (run.part.team.is_leader())
            run.history.emplace(run.folder(), columns_, run.record.saved(), run.settings.end_ms);
    }
    [[nodiscard]] double next_ms() const override { return schedule_.next_ms(); }
    void observe(Run& run) override {
        if (!schedule_.take(run.simulation->time_ms())) return;
        const auto& simulation = run.simulation_as<SpeciesSimulation>();
        std::vector row = {simulation.time_ms()};
        for (const std::vector<double>& values : {simulation.means(), simulation.at_probes()})
            row.insert(row.end(), values.begin(), values.end());
        if (run.history) run.history->add_rows({row});
    }

private:
    std::vector<std::string> columns_;
    Schedule schedule_;
};

}  // namespace

std::unique_ptr<Simulation> PreparedSpecies::simulate(Run& run) const {
    run.record.resume(settings, geometry(), settings.end_ms);
    return std::make_unique<SpeciesSimulation>(*this, run);
}

Observers PreparedSpecies::observers() const {
    constexpr std::size_t most_panels = 12;
    std::vector<std::string> labels;
    labels.reserve(maps.size());
    for (const MapStyle& species : maps) labels.push_back(species.labels.value_label);
    const bool is_single = plan->precision() == Precision::mixed;
    TraceLayout means{"means", {settings.name + ": volume means"}, is_single, true};
    means.add_sources(std::array{std::string()}, names, labels, most_panels);
    TraceLayout at_probes{"probes", {settings.name + ": probes"}, is_single};
    at_probes.add_sources(names_of(settings.probes), names, labels, most_panels, 1 + names.size());
    std::vector<std::string> columns = at_probes.history_columns();
    columns.insert(columns.begin() + 1, names.begin(), names.end());
    const auto probes = std::make_shared<TraceTable>(settings, at_probes);
    probes->heading_of_former = [](const std::string& name) { return name; };
    return {std::make_shared<SpeciesTraces>(columns),
            std::make_shared<TraceTable>(settings, means),
            probes,
            write_frames(*this),
            write_maps(*this),
            write_bullseyes(*this, settings),
            write_report(*this, {.probes = names_of(settings.probes)}),
            write_checkpoints(settings)};
}

}  // namespace tecido
