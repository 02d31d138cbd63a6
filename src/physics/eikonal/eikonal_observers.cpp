#include "physics/eikonal/eikonal_observers.hpp"

#include "formats/tables/csv_writer.hpp"
#include "physics/cardiac/beats/beat_rows.hpp"
#include "physics/cardiac/observers/cardiac_observers.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

class EikonalTraces final : public Observer {
public:
    EikonalTraces(const PreparedEikonal& prepared, std::vector<std::string> columns)
        : prepared_(prepared),
          case_(prepared.settings()),
          columns_(std::move(columns)),
          arrivals_ms_(case_.probes.size()) {
        std::ranges::move(ecg_columns(case_.ecg), std::back_inserter(columns_));
    }

    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.insert(history_name);
    }
    void start(Run& run) override {
        run.history.emplace(run.folder(), columns_, nullptr, case_.end_ms);
        schedule_ = Schedule({case_.output.trace_every_ms});
    }

    void observe(Run& run) override {
        const auto& simulation = run.simulation_as<EikonalSimulation>();
        const std::vector<Activation>& activations = simulation.beats().activations;
        for (std::size_t probe = 0; probe < arrivals_ms_.size(); ++probe) {
            const Slot slot = std::max(0, prepared_.probe_slots[probe]);
            for (std::vector<float>& own = arrivals_ms_[probe]; own.size() < activations.size();)
                own.push_back(activations[own.size()].times_ms.at(slot));
        }
        const std::size_t most_rows = 1 + (1 << 18) / columns_.size();
        while (schedule_.next_ms() <= simulation.time_ms() * (1 + 1e-12)) {
            std::vector<double> times_ms;
            for (double time_ms = schedule_.next_ms();
                 times_ms.size() < most_rows && schedule_.take_one(simulation.time_ms());
                 time_ms = schedule_.next_ms())
                times_ms.push_back(time_ms);
            run.background.value().submit([&run, rows = rows_at(simulation, times_ms)]() mutable {
                run.history.value().add_rows(std::move(rows));
            });
        }
    }

private:
    [[nodiscard]] Rows rows_at(const EikonalSimulation& simulation, std::span<const double> times_ms) const {
        const std::vector<double> ecg_mV = simulation.voltages().ecg_mV(simulation.beats(), times_ms);
        Rows rows;
        for (auto channels = ecg_mV.begin(); const double time_ms : times_ms) {
            std::vector<double>& row = rows.emplace_back(1, time_ms);
            row.reserve(columns_.size());
            for (auto arrivals_ms = arrivals_ms_.begin(); const Slot slot : prepared_.probe_slots) {
                row.push_back(
                    slot < 0 ? NAN
                             : simulation.voltages().at(simulation.beats(), time_ms, slot, *arrivals_ms));
                ++arrivals_ms;
            }
            row.insert(row.end(), channels, channels + std::ssize(case_.ecg.channels));
            channels += std::ssize(case_.ecg.channels);
            add_leads(case_.ecg, row);
        }
        return rows;
    }

    const PreparedEikonal& prepared_;
    const EikonalCase& case_;
    std::vector<std::string> columns_;
    std::vector<std::vector<float>> arrivals_ms_;  ///< for each probe, in each activation
    Schedule schedule_;
};

class EikonalBeatTable final : public Observer {
public:
    explicit EikonalBeatTable(const PreparedEikonal& prepared)
        : prepared_(prepared), case_(prepared.settings()) {}

    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.insert(file_name);
    }

    void finish(Run& run) override {
        const auto& simulation = run.simulation_as<EikonalSimulation>();
        std::vector<std::string> columns = case_.beats.measures();
        columns.insert(columns.begin(), activation_map);
        columns.insert(columns.end(), {"cycle_length_ms", "cv_m_per_s"});
        BeatRows rows(columns);
        for (auto slot = prepared_.probe_slots.begin(); const Probe& probe : case_.probes) {
            Json& summary = summaries_[probe.name] = {{"beats", 0}, {"cv_m_per_s", nullptr}};
            int count = 0;
            double last_ms = NAN;
            for (const auto& [start_ms, index] :
                 *slot < 0 ? std::span<const PacedBeats::Beat>() : simulation.beats().beats) {
                const Activation& activation = simulation.beats().activations[index];
                const double time_ms = start_ms + activation.on_host()[*slot];
                if (time_ms > case_.end_ms) continue;
                const double slowness = activation.slownesses.at(*slot);
                std::vector row = {time_ms};
                for (const int level : case_.beats.levels)
                    row.push_back(simulation.duration_ms(*slot, time_ms, level));
                row.insert(row.end(), {time_ms - last_ms, slowness > 0 ? 1 / slowness : NAN});
                rows.set(probe.name, ++count, row);
                summary["beats"] = count;
                if (time_ms >= case_.beats.from_ms && !(last_ms >= case_.beats.from_ms) && slowness > 0)
                    summary["cv_m_per_s"] = row.back();
                last_ms = time_ms;
            }
            ++slot;
        }
        rows.write(run.folder().claim(file_name));
    }

    void summarise(Run& run) override {
        for (const auto& [name, values] : summaries_) run.summary.results["probes"][name].update(values);
    }

private:
    static constexpr const char* file_name = "beats.csv";

    const PreparedEikonal& prepared_;
    const EikonalCase& case_;
    std::map<std::string, Json> summaries_;
};

class BatchTable final : public Observer {
public:
    explicit BatchTable(const PreparedEikonal& prepared) : prepared_(prepared) {}

    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.files.insert(file_name);
    }

    void finish(Run& run) override {
        const EikonalCase& settings = prepared_.settings();
        std::vector<std::string> columns = {"set", "fraction", "mean_ms", "last_ms"};
        for (const Probe& probe : settings.probes) columns.push_back(probe.name + ".activation_ms");
        CsvWriter table(run.folder().claim(file_name), columns, true);
        for (auto set = settings.batch.begin();
             const EikonalSimulation::SetResult& result : run.simulation_as<EikonalSimulation>().sets()) {
            const auto activated = static_cast<double>(result.totals.activated);
            std::vector row = {activated / static_cast<double>(prepared_.geometry().nodes()),
                               result.totals.sum_ms / activated, activated > 0 ? result.totals.last_ms : NAN};
            row.insert(row.end(), result.probes_ms.begin(), result.probes_ms.end());
            table.append_labelled({set++->name}, row);
        }
        table.flush();
    }

private:
    static constexpr const char* file_name = "batch.csv";

    const PreparedEikonal& prepared_;
};

}  // namespace

std::shared_ptr<Observer> take_eikonal_traces(const PreparedEikonal& prepared,
                                              std::vector<std::string> columns) {
    return std::make_shared<EikonalTraces>(prepared, std::move(columns));
}

std::shared_ptr<Observer> write_eikonal_beats(const PreparedEikonal& prepared) {
    return std::make_shared<EikonalBeatTable>(prepared);
}

std::shared_ptr<Observer> write_batch_table(const PreparedEikonal& prepared) {
    return std::make_shared<BatchTable>(prepared);
}

}  // namespace tecido
