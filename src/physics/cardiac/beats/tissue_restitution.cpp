#include "base/interruption.hpp"
#include "base/progress.hpp"
#include "formats/tables/csv_writer.hpp"
#include "parallel/kept_state.hpp"
#include "physics/cardiac/beats/beat_observers.hpp"
#include "physics/cardiac/beats/probe_beats.hpp"
#include "physics/cells/pacing.hpp"
#include "render/pictures/line_plot.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

/// After its last pulse, a trial lasts no longer than this, even if a wave re-enters.
constexpr double longest_trial_ms = 2000;

/// The tissue at one time, with the beats that its probes have had.
struct Moment {
    KeptState state;
    ProbeBeats beats;
};

/// Takes a tissue on from a moment with other pulses.
class Trials {
public:
    Trials(const PreparedTissue& prepared, const CardiacSimulation& simulation)
        : prepared_(prepared), simulation_(simulation), plan_(prepared.plan()) {}

    /// Gives the tissue at `until_ms`, and the beats at the probes once all waves are over.
    std::pair<Moment, ProbeBeats> run(const Moment& start, const PulseTrain& pulses, double until_ms) {
        for (StimulusSites& sites : plan_.stimuli) {
            for (StimulusSites::Member& member : sites.members) member.pulses = pulses;
        }
        CardiacTissue tissue(simulation_.share().part(), plan_, prepared_.solved().geometry(),
                             simulation_.all_kernels(), &start.state);
        ProbeBeats beats = start.beats;
        advance(tissue, beats, until_ms);
        Moment reached{{}, beats};
        tissue.save(reached.state);
        const double last_ms = pulses.last_start_ms() + pulses.duration_ms;
        do {
            advance(tissue, beats, std::max(tissue.time_ms(), last_ms) + 2 * beats.every_ms());
        } while (tissue.time_ms() < last_ms + longest_trial_ms &&
                 (tissue.beats().has_refractory_nodes() || awaits_repolarisation(beats)));
        return {std::move(reached), std::move(beats)};
    }

private:
    void advance(CardiacTissue& tissue, ProbeBeats& beats, double until_ms) const {
        const auto last_step = static_cast<std::int64_t>(in_steps(until_ms, plan_.step_ms));
        const std::int64_t burst =
            std::min(tissue.most_unchecked_steps(),
                     static_cast<std::int64_t>(in_steps(beats.every_ms(), plan_.step_ms)));
        while (tissue.steps() < last_step) {
            for (const std::int64_t end = std::min(last_step, tissue.steps() + burst); tissue.steps() < end;)
                tissue.step();
            if (const std::optional<RunFailure> failure = simulation_.explain(tissue.check()))
                throw RunError("in the restitution protocol, {} {}", failure->cause, failure->remedy);
            if (simulation_.share().team().any(is_interrupted()))
                throw RunError("the restitution protocol was interrupted.");
            beats.read(tissue.beats());
        }
    }

    [[nodiscard]] bool awaits_repolarisation(const ProbeBeats& beats) const {
        bool awaits = false;
        for (std::size_t probe = 0; probe < prepared_.probe_slots.size(); ++probe) {
            const std::vector<ProbeBeat> own = beats.of_probe(probe);
            awaits = awaits || (!own.empty() && std::isnan(own.back().measures[plan_.beats.apd90_measure()]));
        }
        return simulation_.share().team().any(awaits);
    }

    const PreparedTissue& prepared_;
    const CardiacSimulation& simulation_;
    CardiacPlan plan_;
};

class TissueRestitution final : public Observer {
public:
    explicit TissueRestitution(const PreparedTissue& prepared)
        : prepared_(prepared),
          case_(prepared.settings()),
          protocol_(case_.restitution.value()),
          answers_(case_.probes.size()) {}

    [[nodiscard]] bool is_collective() const override { return true; }
    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.insert("restitution.csv");
        names.add_if(case_.output.pictures, "restitution.png");
    }

    /// The other results are whole by now, so nothing of them is lost if a trial fails.
    void summarise(Run& run) override {
        const auto& simulation = run.simulation_as<CardiacSimulation>();
        Moment start{{}, {prepared_, simulation.share()}};
        simulation.tissue().save(start.state);
        start.beats.read(simulation.tissue().beats());
        Trials trials(prepared_, simulation);
        const PulseTrain& s1 = case_.stimuli.at(0).pulses;
        const double next_ms =
            std::max(s1.last_start_before(case_.end_ms).value() + s1.period_ms, simulation.time_ms());
        ProgressBar progress(run.options.show_progress && run.part.team.is_leader());
        is_dynamic() ? pace_ever_faster(trials, start, {next_ms, s1.duration_ms}, progress)
                     : try_premature_beats(trials, start, {next_ms, s1.duration_ms}, progress);
        if (run.part.team.is_leader()) write(run);
    }

private:
    [[nodiscard]] bool is_dynamic() const {
        return protocol_.protocol == RestitutionSettings::Protocol::dynamic;
    }

    void show(ProgressBar& progress, const double& interval_ms) const {
        progress.update(static_cast<double>(&interval_ms - protocol_.intervals_ms.data()) /
                            static_cast<double>(protocol_.intervals_ms.size()),
                        fmt::format("restitution, {:.4g} ms", interval_ms));
    }

    void try_premature_beats(Trials& trials, const Moment& start, const PulseTrain& s1,
                             ProgressBar& progress) {
        const auto [after_s1, without_s2] =
            trials.run(start, s1, s1.start_ms + protocol_.intervals_ms.back());
        for (const double& interval_ms : protocol_.intervals_ms) {
            show(progress, interval_ms);
            const ProbeBeats beats =
                trials.run(after_s1, {s1.start_ms + interval_ms, s1.duration_ms}, 0).second;
            for (std::size_t probe = 0; probe < answers_.size(); ++probe) {
                const std::vector<ProbeBeat> own = beats.of_probe(probe);
                const std::size_t earlier = without_s2.of_probe(probe).size();
                answers_[probe].push_back(own.size() > earlier ? std::optional(own[earlier]) : std::nullopt);
            }
        }
    }

    void pace_ever_faster(Trials& trials, const Moment& start, PulseTrain train, ProgressBar& progress) {
        std::optional<Moment> moment = start;
        train.count = protocol_.beats;
        for (const double& interval_ms : protocol_.intervals_ms) {
            show(progress, interval_ms);
            train.period_ms = interval_ms;
            const double last_ms = train.last_start_ms();
            auto [reached, beats] =
                trials.run(*moment, train, last_ms + train.duration_ms + prepared_.plan().step_ms);
            for (std::size_t probe = 0; probe < answers_.size(); ++probe) {
                const std::vector<ProbeBeat> own = beats.of_probe(probe);
                // With 2:1 block, the cycle is twice as long.
                const bool follows = !own.empty() && own.back().activation_ms >= last_ms &&
                                     std::abs(own.back().cycle_length_ms - interval_ms) < 0.5 * interval_ms;
                answers_[probe].push_back(follows ? std::optional(own.back()) : std::nullopt);
            }
            moment.emplace(std::move(reached));
            if (&interval_ms != &protocol_.intervals_ms.back()) train.start_ms = last_ms + (&interval_ms)[1];
        }
    }

    void write(Run& run) const {
        CsvWriter table(
            run.folder().claim("restitution.csv"),
            {"probe", "interval_ms", "diastolic_ms", "apd90_ms", "previous_apd90_ms", "cv_m_per_s"}, false);
        LinePlot plot{fmt::format("{}: {} restitution", case_.name, is_dynamic() ? "dynamic" : "S1-S2"),
                      "diastolic interval (ms)",
                      true,
                      {{"APD90 (ms)"}, {"CV (m/s)"}}};
        const auto if_known = [](double value) {
            return std::isnan(value) ? std::nullopt : std::optional(value);
        };
        for (std::size_t probe = 0; probe < answers_.size(); ++probe) {
            const std::string& name = case_.probes[probe].name;
            for (PlotPanel& panel : plot.panels) panel.curves.push_back({name});
            std::vector<RestitutionPoint> curve;
            std::optional<double> shortest_ms;
            for (auto interval_ms = protocol_.intervals_ms.begin(); const auto& answer : answers_[probe]) {
                const double diastolic_ms = answer ? answer->diastolic_ms : NAN;
                const std::array<double, 2> values = {
                    answer ? answer->measures[case_.beats.apd90_measure()] : NAN,
                    answer ? length_of(answer->velocity_m_per_s) : NAN};
                table.append_labelled(
                    {name}, std::array<double, 5>{*interval_ms, diastolic_ms, values[0],
                                                  answer ? answer->previous_apd90_ms : NAN, values[1]});
                for (std::size_t panel = 0; panel < values.size(); ++panel) {
                    plot.panels[panel].curves.back().x.push_back(diastolic_ms);
                    plot.panels[panel].curves.back().y.push_back(values.at(panel));
                }
                if (!std::isnan(diastolic_ms))
                    curve.push_back({*interval_ms, diastolic_ms, if_known(values[0])});
                if (answer) shortest_ms = *interval_ms;
                ++interval_ms;
            }
            const std::optional<double> slope = steepest_slope(curve);
            run.summary.results["probes"][name].update(
                {{"steepest_restitution", or_null(slope)}, {"shortest_interval_ms", or_null(shortest_ms)}});
            if (slope && answers_.size() <= 20)
                run.summary.lines +=
                    fmt::format("slope    {}: {:.3f} at its steepest; it follows pulses down to {} apart\n",
                                name, *slope, format_ms(shortest_ms));
        }
        table.flush();
        if (case_.output.pictures) write_line_plot(run.folder().claim("restitution.png"), plot);
    }

    const PreparedTissue& prepared_;
    const CardiacCase& case_;
    const RestitutionSettings& protocol_;
    std::vector<std::vector<std::optional<ProbeBeat>>> answers_;  ///< by probe and interval
};

}  // namespace

std::shared_ptr<Observer> measure_restitution(const PreparedTissue& prepared) {
    return std::make_shared<TissueRestitution>(prepared);
}

}  // namespace tecido
