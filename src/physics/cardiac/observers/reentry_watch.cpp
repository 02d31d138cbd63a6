#include "base/log.hpp"
#include "base/side_work.hpp"
#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "physics/cardiac/beats/stimulated_nodes.hpp"
#include "physics/cardiac/observers/cardiac_observers.hpp"
#include "physics/cardiac/purkinje/purkinje_plan.hpp"
#include "physics/cardiac/reentry/reentry_files.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

constexpr const char* signature_name = "reentry/signature";
constexpr const char* amplitude_name = "reentry/amplitude_mV";
constexpr const char* beats_map = "beats";
constexpr const char* frequency_map = "frequency_Hz";
constexpr const char* rotor_map = "rotor_share";

/// Adds those of the pulses that matter to a record.
void add_switches(const PulseTrain& train, const VoltageRecord& record, std::vector<double>& switches_ms) {
    if (train.duration_ms == 0) return;
    const double from_ms = record.time_ms(-1) - train.duration_ms;
    const double passed = train.count > 1 ? std::max(0.0, (from_ms - train.start_ms) / train.period_ms) : 0;
    for (auto pulse = static_cast<std::int64_t>(std::min<double>(passed, train.count)); pulse < train.count;
         ++pulse) {
        const double start_ms = train.start_ms + static_cast<double>(pulse) * train.period_ms;
        if (start_ms > record.time_ms(record.samples())) break;
        switches_ms.insert(switches_ms.end(), {start_ms, start_ms + train.duration_ms});
    }
}

/// For a while after any pulse, the waves that junctions start are that pulse's.
StimulusReach reach_of_junctions(const PreparedTissue& prepared, const VoltageRecord& record) {
    constexpr double conduction_ms = 200;
    std::set<Slot> slots;
    for (const auto& entry : prepared.plan().purkinje->into_muscle.links)
        slots.insert(prepared.user_slot(entry.first));
    slots.erase(-1);
    StimulusReach reach{std::vector(slots.begin(), slots.end())};
    const std::vector<PulseTrain> trains = prepared.settings().pulse_trains();
    for (int sample = 0; sample < record.samples(); ++sample) {
        const double time_ms = (record.time_ms(sample - 1) + record.time_ms(sample)) / 2;
        if (std::ranges::any_of(trains, [&](const PulseTrain& train) {
                return train.last_start_before(time_ms) > time_ms - conduction_ms;
            }))
            reach.switches_ms.push_back(time_ms);
    }
    return reach;
}

std::vector<StimulusReach> reach_of_stimuli(const PreparedTissue& prepared, const VoltageRecord& record) {
    std::vector<StimulusReach> all;
    const StimulatedNodes stimulated(prepared);
    // Nodes whose pulses come at nearly the same time count as one stimulus.
    const double grain_ms = (record.time_ms(1) - record.time_ms(0)) / 4;
    for (std::size_t stimulus = 0; stimulus < prepared.plan().stimuli.size(); ++stimulus) {
        std::map<double, std::vector<Slot>> by_delay;
        if (prepared.plan().stimuli[stimulus].delays_ms.empty()) {
            by_delay[0] = stimulated.under(stimulus);
        } else {
            for (std::size_t at = 0; const Slot slot : stimulated.under(stimulus))
                by_delay[grain_ms * std::floor(stimulated.delay_ms(stimulus, at++) / grain_ms)].push_back(
                    slot);
        }
        for (auto& [delay_ms, slots] : by_delay) {
            StimulusReach& own = all.emplace_back(StimulusReach{std::move(slots)});
            for (StimulusSites::Member member : prepared.plan().stimuli[stimulus].members) {
                member.pulses.start_ms += delay_ms;
                add_switches(member.pulses, record, own.switches_ms);
            }
        }
    }
    if (const auto& outside = prepared.settings().extracellular) {
        StimulusReach& field = all.emplace_back();
        for (const Electrode& electrode : outside->electrodes)
            add_switches(electrode.pulses, record, field.switches_ms);
    }
    if (prepared.plan().purkinje) all.push_back(reach_of_junctions(prepared, record));
    for (StimulusReach& each : all) std::ranges::sort(each.switches_ms);
    return all;
}

std::string describe_reentry(const ReentrySummary& found, bool is_solid) {
    using enum ReentrySummary::Outcome;
    std::string text = fmt::format("re-entry {}", outcome_names.at(static_cast<std::size_t>(found.outcome)));
    if (found.outcome == none) return text + "\n";
    if (found.outcome == undecided) return text + ": a wave still travels. Give a later time.end\n";
    if (found.focus_mm) text += fmt::format(", from {}", format_point(*found.focus_mm));
    if (found.outcome != focal) text += fmt::format(" for {:.0f} ms", found.duration_ms);
    if (found.cycle_length_ms)
        text += fmt::format(", at a cycle length of {:.4g} ms", *found.cycle_length_ms);
    if (found.outcome == focal) return text + "\n";
    return text + (is_solid ? fmt::format(", with {:.2g} filaments at a time\n", found.mean_filaments)
                            : fmt::format(", with {:.2g} phase singularities at a time\n",
                                          found.mean_singularities));
}

/// What the analysis needs of the tissue, whatever happens in it.
struct TissueLayout {
    TissueGraph graph;
    SurfacePieces pieces{graph};
};

class ReentryWatch final : public Observer {
public:
    explicit ReentryWatch(const PreparedTissue& prepared)
        : prepared_(prepared),
          settings_(prepared.settings().reentry.value()),
          scale_(choose_record_scale(settings_, prepared.plan().cells, prepared.plan().step_ms)),
          is_solid_(dimension_of(prepared.settings().anatomy) == 3) {}

    [[nodiscard]] bool is_collective() const override { return true; }
    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.add_if(true, "reentry.csv singularities.csv");
        names.add_if(is_solid_, "filaments.csv");
        names.add_if(is_solid_ && prepared_.settings().output.for_paraview, "filaments.vtu");
        names.add_if(prepared_.settings().output.pictures, "reentry.png");
    }

    void start(Run& run) override {
        schedule_ = run.simulation_as<FieldSimulation>().schedule(scale_.every_ms, settings_.from_ms);
        if (!run.part.team.is_leader()) return;
        if (const SavedRun* saved = run.record.saved()) {
            take_up(*saved, run.folder());
        } else if (run.background) {
            run.background->submit([this] { start_record(settings_.from_ms); });
        }
    }

    [[nodiscard]] double next_ms() const override { return schedule_.next_ms(); }
    void observe(Run& run) override {
        while (schedule_.take_one(run.simulation->time_ms())) {
            const auto& simulation = run.simulation_as<FieldSimulation>();
            std::vector<float> voltage_mV = simulation.field(voltage_map).read_floats();
            if (prepared_.has_bath) simulation.blank_bath(voltage_mV);
            voltage_mV = simulation.gather_at_nodes(std::move(voltage_mV));
            // The host's cores have nothing else to do while a GPU steps.
            if (run.background && run.part.device.is_gpu() && !graph_.valid()) start_graph(voltage_mV);
            if (run.background)
                run.background->submit(
                    [this, voltage_mV = std::move(voltage_mV)] { record_->add(voltage_mV); });
        }
    }

    /// Adds the samples that the history lacks.
    void save(Run& run) override {
        if (!run.history) return;
        run.history->add<double>(signature_name, record_->signature());
        run.history->add<double>(amplitude_name, std::array{record_->amplitude_mV()});
        for (; saved_samples_ < record_->samples(); ++saved_samples_)
            run.history->add<char>(record_->name_of(saved_samples_), record_->packed(saved_samples_));
    }

    void end(Run& /*run*/) override {
        if (record_ && record_->samples() > 0) start_analysis();
    }

    void finish(Run& run) override {
        if (!analysis_.valid()) return;
        Reentry& found = analysed_.emplace(analysis_.get());
        run.maps.push_back({beats_map, std::move(found.beats)});
        run.maps.push_back({frequency_map, std::move(found.frequency_Hz)});
        run.maps.push_back({rotor_map, std::move(found.rotor_share)});
        // A few nodes on lines of block have twice the frequency, and would take up the whole scale.
        run.style_of(frequency_map).range = {0, found.summary.highest_frequency_Hz.value_or(0)};
        if (!found.summary.highest_frequency_Hz) run.style_of(frequency_map).picture.clear();
        if (found.summary.rotors == 0) run.style_of(rotor_map).picture.clear();
        writing_ = do_beside_or_now([this, &run] {
            conclude_reentry(*record_, settings_, layout_.value().graph, analysed_.value());
            found_ = analysed_->summary;
            layout_.reset();
            write_files(run, std::exchange(analysed_, {}).value());
            record_.reset();
        });
    }

    void close(Run& /*run*/, const std::string& /*summary*/, const std::string& /*why_stopped*/) override {
        if (writing_.valid()) writing_.get();
    }

    void summarise(Run& run) override {
        close(run, "", "");
        if (!found_) return;
        if (found_->outcome == ReentrySummary::Outcome::none && found_->beats > 0 &&
            settings_.from_ms > settings_.last_pulse_ms + scale_.every_ms)
            warn(
                "the record of re-entry starts after the last pulse, so a wave may have re-entered before "
                "it. Give an earlier reentry.from.");
        const auto focus_mm = [&](int axis) {
            return found_->focus_mm ? Json(found_->focus_mm->at(axis)) : Json();
        };
        Json& results = run.summary.results["reentry"];
        results = {
            {"outcome", outcome_names.at(static_cast<std::size_t>(found_->outcome))},
            {"cycle_length_ms", or_null(found_->cycle_length_ms)},
            {"beats", found_->beats},
            {"duration_ms", found_->duration_ms},
            {"frequency_Hz",
             {{"median", or_null(found_->median_frequency_Hz)},
              {"highest", or_null(found_->highest_frequency_Hz)}}},
            {"singularities", {{"mean", found_->mean_singularities}, {"most", found_->most_singularities}}},
            {"rotors", {{"count", found_->rotors}, {"longest_ms", found_->longest_rotor_ms}}},
            {"focus", {{"x_mm", focus_mm(0)}, {"y_mm", focus_mm(1)}, {"z_mm", focus_mm(2)}}}};
        if (is_solid_)
            results["filaments"] = {{"mean", found_->mean_filaments},
                                    {"most", found_->most_filaments},
                                    {"length_mm", found_->mean_filament_length_mm}};
        run.summary.lines += describe_reentry(*found_, is_solid_);
    }

private:
    void start_record(double from_ms) {
        record_ = std::make_unique<VoltageRecord>(prepared_.geometry(), scale_, from_ms);
    }

    void write_files(Run& run, const Reentry& found) const {
        write_reentry_tables(run.folder(), *record_, found, is_solid_);
        if (!found.filaments.empty() && run.settings.output.for_paraview)
            write_filament_lines(run.folder().claim("filaments.vtu"), *record_, found);
        if (run.settings.output.pictures)
            draw_reentry(run.folder().claim("reentry.png"), run.settings.name, *record_, found, is_solid_);
    }

    void start_graph(const std::vector<float>& voltage_mV) {
        graph_ = start_beside([this, voltage_mV] {
            VoltageRecord one_sample(prepared_.geometry(), scale_, 0);
            one_sample.add(voltage_mV);
            return TissueLayout{graph_of(prepared_, one_sample)};
        });
    }

    void start_analysis() {
        analysis_ = start_beside([this] {
            layout_.emplace(graph_.valid() ? graph_.get() : TissueLayout{graph_of(prepared_, *record_)});
            return analyse_reentry(*record_, settings_, layout_->graph, layout_->pieces,
                                   reach_of_stimuli(prepared_, *record_));
        });
    }

    void take_up(const SavedRun& saved, OutputFolder& folder) {
        start_record(settings_.from_ms);
        const auto passed =
            static_cast<int>(schedule_.count() - std::ceil(in_steps(settings_.from_ms, scale_.every_ms)));
        std::vector<double> signature;
        double amplitude_mV = 0;
        saved.for_each_record([&](const std::string& name, const SavedArray& array) {
            if (name == signature_name) signature = array.numbers();
            if (name == amplitude_name && array.size() == 1) amplitude_mV = array[0];
            if (record_->samples() < passed && name == record_->name_of(record_->samples()))
                record_->add_packed(array.text(), signature, amplitude_mV);
        });
        if (record_->samples() == passed) {
            saved_samples_ = passed;
            return;
        }
        const double from_ms = schedule_.count() * scale_.every_ms;
        start_record(from_ms);
        for (const char* name : {"reentry.csv", "singularities.csv"})
            folder.set_aside(saved.folder() / name, saved.time_ms());
        if (is_solid_) folder.set_aside(saved.folder() / "filaments.csv", saved.time_ms());
        warn(
            fmt::format("re-entry is looked for from {:.6g} ms on, since the checkpoint's record of the time "
                        "before is missing, or is of other nodes or another interval.",
                        from_ms));
    }

    const PreparedTissue& prepared_;
    ReentrySettings settings_;
    VoltageRecord::Scale scale_;
    bool is_solid_;
    Schedule schedule_;
    std::unique_ptr<VoltageRecord> record_;  ///< on the leader
    int saved_samples_ = 0;
    std::optional<ReentrySummary> found_;
    std::optional<TissueLayout> layout_;
    std::optional<Reentry> analysed_;
    std::future<TissueLayout> graph_;
    std::future<Reentry> analysis_;
    std::future<void> writing_;
};

}  // namespace

TissueGraph graph_of(const PreparedTissue& prepared, const VoltageRecord& record) {
    const Anatomy& anatomy = prepared.settings().anatomy;
    if (!anatomy.mesh) return tissue_graph(dynamic_cast<const VoxelGrid&>(prepared.geometry()), record);
    return tissue_graph(dynamic_cast<const MeshNodes&>(prepared.geometry()),
                        anatomy.surface ? *anatomy.surface : anatomy.mesh->mesh(), record);
}

std::shared_ptr<Observer> watch_reentry(const PreparedTissue& prepared) {
    return std::make_shared<ReentryWatch>(prepared);
}

std::vector<MapStyle> reentry_maps() {
    constexpr MapStyle::Kind observed = MapStyle::Kind::observed;
    return {{beats_map, observed},
            {frequency_map, observed, "frequency.png", {"dominant frequency", "frequency (Hz)", "no rhythm"}},
            {rotor_map, observed, "rotors.png", {"where rotors stay", "share of the time", "no cells"}}};
}

}  // namespace tecido
