#include "physics/cardiac/beats/beat_observers.hpp"
#include "physics/cardiac/beats/beat_reading.hpp"
#include "physics/cardiac/beats/beat_rows.hpp"

namespace tecido {

namespace {

class BeatTable final : public BeatReading {
public:
    explicit BeatTable(const PreparedTissue& prepared)
        : BeatReading(beats_), prepared_(prepared), rows_(ProbeBeat::columns(prepared.plan().beats)) {}

    [[nodiscard]] bool is_collective() const override { return true; }
    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.insert(file_name);
    }

    void start(Run& run) override {
        beats_.emplace(prepared_, run.simulation_as<CardiacSimulation>().share());
        BeatReading::start(run);
        if (const SavedRun* saved = run.record.saved(); saved != nullptr && run.part.team.is_leader()) {
            beats_->restore(*saved);
            rows_.restore(*saved);
        }
    }

    void save(Run& run) override {
        read(run);
        if (!run.history) return;
        beats_.value().save(*run.history);
        tabulate();
        rows_.save(*run.history);
    }

    void finish(Run& run) override {
        if (!run.failure) read(run);
        if (!run.part.team.is_leader()) return;
        tabulate();
        rows_.write(run.folder().claim(file_name));
    }

    void summarise(Run& run) override {
        for (const auto& [name, values] : summaries_) run.summary.results["probes"][name].update(values);
    }

private:
    static constexpr const char* file_name = "beats.csv";

    void read(Run& run) { beats_.value().read(run.simulation_as<CardiacSimulation>().tissue().beats()); }

    void tabulate() {
        const BeatSettings& settings = prepared_.plan().beats;
        for (std::size_t probe = 0; probe < prepared_.probe_slots.size(); ++probe) {
            const std::string& name = prepared_.settings().probes[probe].name;
            Json& summary =
                summaries_[name] = {{"beats", 0}, {"cv_m_per_s", nullptr}, {"alternans_ms", nullptr}};
            bool is_mapped = false;
            for (const ProbeBeat& beat : beats_.value().of_probe(probe)) {
                const double speed = length_of(beat.velocity_m_per_s);
                const double alternans_ms = beat.measures[settings.apd90_measure()] - beat.previous_apd90_ms;
                rows_.set(name, beat.number, beat.row(settings));
                summary["beats"] = beat.number;
                if (!std::isnan(alternans_ms)) summary["alternans_ms"] = std::abs(alternans_ms);
                if (beat.activation_ms >= settings.from_ms && !std::exchange(is_mapped, true) &&
                    !std::isnan(speed))
                    summary["cv_m_per_s"] = speed;
            }
        }
    }

    const PreparedTissue& prepared_;
    std::optional<ProbeBeats> beats_;
    BeatRows rows_;
    std::map<std::string, Json> summaries_;
};

}  // namespace

std::shared_ptr<Observer> write_beat_table(const PreparedTissue& prepared) {
    return std::make_shared<BeatTable>(prepared);
}

}  // namespace tecido
