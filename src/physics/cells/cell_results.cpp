#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "formats/tables/csv_writer.hpp"
#include "physics/cells/cell_simulation.hpp"
#include "run/observers/observers.hpp"
#include "run/observers/trace_writer.hpp"

namespace tecido {

namespace {

double or_nan(const std::optional<double>& value) { return value.value_or(std::nan("")); }

void add_biomarker_names(std::vector<std::string>& header, const PreparedCells& prepared) {
    for (const auto& marker : list_biomarkers({}, prepared)) header.push_back(marker.first);
}

void add_biomarkers(std::vector<double>& row, const Biomarkers& beat, const PreparedCells& prepared) {
    for (const auto& marker : list_biomarkers(beat, prepared)) row.push_back(or_nan(marker.second));
}

std::string status_of(const MemberResult& member, const Ode& ode) {
    if (member.failure)
        return fmt::format("failed: {} not finite at {:.6g} ms", ode.state_names[member.failure->state],
                           member.failure->time_ms);
    return member.beat.apd90_ms ? "ok" : member.beat.upstroke_ms ? "not repolarised" : "no action potential";
}

Curve histogram(const std::vector<double>& values) {
    const auto [lowest, highest] = std::ranges::minmax(values);
    std::vector<double> counts(
        std::clamp<std::size_t>(static_cast<std::size_t>(std::sqrt(values.size())), 1, 60));
    const double width = std::max(highest - lowest, 1e-3) / static_cast<double>(counts.size());
    for (const double value : values)
        ++counts[std::min(static_cast<std::size_t>((value - lowest) / width), counts.size() - 1)];
    Curve outline;
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        const double left = lowest + static_cast<double>(bin) * width;
        outline.x.insert(outline.x.end(), {left, left, left + width, left + width});
        outline.y.insert(outline.y.end(), {0, counts[bin], counts[bin], 0});
    }
    return outline;
}

void write_beats(OutputFolder& folder, const PreparedCells& prepared, std::span<const Biomarkers> beats) {
    std::vector<std::string> header = {"beat", "start_ms"};
    add_biomarker_names(header, prepared);
    std::vector<std::vector<double>> rows;
    for (const Biomarkers& beat : beats) {
        const auto before = static_cast<double>(rows.size());
        add_biomarkers(rows.emplace_back(std::vector{before + 1, beat.start_ms}), beat, prepared);
    }
    CsvWriter(folder.claim("beats.csv"), header, false).append(rows);
}

void write_restitution(OutputFolder& folder, const CellCase& settings,
                       const std::vector<RestitutionPoint>& curve) {
    std::vector<std::vector<double>> rows;
    Curve drawn;
    for (const RestitutionPoint& point : curve) {
        rows.push_back({point.interval_ms, or_nan(point.diastolic_ms), or_nan(point.apd90_ms),
                        or_nan(point.previous_apd90_ms)});
        drawn.x.push_back(or_nan(point.diastolic_ms));
        drawn.y.push_back(or_nan(point.apd90_ms));
    }
    CsvWriter(folder.claim("restitution.csv"),
              {"interval_ms", "diastolic_ms", "apd90_ms", "previous_apd90_ms"}, false)
        .append(rows);
    if (!settings.output.pictures) return;
    const bool is_dynamic = settings.restitution->protocol == RestitutionSettings::Protocol::dynamic;
    write_line_plot(folder.claim("restitution.png"),
                    {fmt::format("{}: {} restitution", settings.name, is_dynamic ? "dynamic" : "S1-S2"),
                     "diastolic interval (ms)",
                     true,
                     {{"APD90 (ms)", {drawn}}}});
}

void write_population(OutputFolder& folder, const PreparedCells& prepared, const CellSimulation& cells) {
    const std::vector<MemberResult>& members = cells.members;
    const Population& population = prepared.settings.population.value();
    std::vector<std::string> header = {"name", "status"};
    for (const Population::Column& column : population.columns) header.push_back(column.heading);
    add_biomarker_names(header, prepared);
    header.insert(header.end(), {"previous_apd90_ms", "ead_beats"});
    for (const Named& variable : prepared.settings.output.recorded) header.push_back(variable.name);

    CsvWriter table(folder.claim("population.csv"), header, false);
    for (std::size_t index = 0; index < members.size(); ++index) {
        const MemberResult& member = members[index];
        std::vector<double> row;
        row.reserve(header.size());
        for (const Population::Column& column : population.columns) row.push_back(column.values[index]);
        if (!member.failure) {
            add_biomarkers(row, member.beat, prepared);
            row.insert(row.end(),
                       {or_nan(member.previous_apd90_ms), static_cast<double>(member.beat.ead_beats)});
            row.insert(row.end(), member.recorded.begin(), member.recorded.end());
        }
        row.resize(header.size() - 2, std::nan(""));
        table.append_labelled({population.names.empty() ? std::to_string(index + 1) : population.names[index],
                               status_of(member, prepared.ode)},
                              row);
    }
    table.flush();
    if (const std::vector<double> durations = cells.durations_ms();
        prepared.settings.output.pictures && !durations.empty()) {
        write_line_plot(folder.claim("population.png"),
                        {fmt::format("{}: {} cells", prepared.settings.name,
                                     format_count(static_cast<double>(members.size()))),
                         "APD90 (ms)",
                         false,
                         {{"cells", {histogram(durations)}}}});
    }
}

/// `probes.csv` and `beats.csv` of a single cell, and any restitution curve.
class CellTables final : public Observer {
public:
    explicit CellTables(const PreparedCells& prepared)
        : prepared_(prepared),
          settings_(prepared.settings),
          recorded_(prepared.ode.recorded, prepared.ode.inputs.count()) {}

    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.add_if(true, "probes.csv beats.csv");
        names.add_if(settings_.output.pictures, "probes.png");
        names.add_if(settings_.restitution.has_value(), "restitution.csv");
        names.add_if(settings_.restitution && settings_.output.pictures, "restitution.png");
    }

    void start(Run& run) override {
        std::vector<std::string> variables = {"V"};
        std::vector<std::string> labels = {"V (mV)"};
        for (auto unit = prepared_.recorded_units.begin();
             const Named& variable : settings_.output.recorded) {
            variables.push_back(variable.name);
            labels.push_back(fmt::format("{} ({})", variable.name, format_unit(*unit++)));
        }
        TraceLayout layout{"probes", {settings_.name}, prepared_.plan->program.precision == Precision::mixed};
        layout.add_sources(std::array{std::string()}, variables, labels, 6);
        trace_.emplace(run.folder(), settings_, layout, settings_.trace_from_ms);
        run.simulation_as<CellSimulation>().batch.trace(
            settings_.trace_from_ms, settings_.output.trace_every_ms, variables.size() > 1,
            [this, &run](double time_ms, std::span<const double> inputs) { add_row(run, time_ms, inputs); });
    }

    void finish(Run& run) override {
        const auto& cell = run.simulation_as<CellSimulation>();
        trace_.value().add(rows_);
        if (settings_.output.pictures) trace_.value().draw();
        write_beats(run.folder(), prepared_, cell.beats);
        if (settings_.restitution) write_restitution(run.folder(), settings_, cell.restitution);
    }

private:
    void add_row(Run& run, double time_ms, std::span<const double> inputs) {
        constexpr std::size_t rows_at_a_time = 8192;
        std::vector<double>& row = rows_.emplace_back(std::vector{time_ms, inputs[CellInputs::voltage]});
        if (!settings_.output.recorded.empty()) {
            recorded_.set_inputs(inputs);
            recorded_.run();
        }
        for (int index = 0; index < std::ssize(settings_.output.recorded); ++index)
            row.push_back(recorded_.output(index)[0]);
        if (rows_.size() == rows_at_a_time)
            run.background.value().submit(
                [this, rows = std::exchange(rows_, {})] { trace_.value().add(rows); });
    }

    const PreparedCells& prepared_;
    const CellCase& settings_;
    Interpreter recorded_;
    std::optional<TraceWriter> trace_;
    Rows rows_;
};

/// `population.csv`, and a histogram of APD90.
class PopulationTable final : public Observer {
public:
    explicit PopulationTable(const PreparedCells& prepared) : prepared_(prepared) {}

    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.add_if(true, "population.csv");
        names.add_if(prepared_.settings.output.pictures, "population.png");
    }
    void finish(Run& run) override {
        write_population(run.folder(), prepared_, run.simulation_as<CellSimulation>());
    }

private:
    const PreparedCells& prepared_;
};

}  // namespace

Observers PreparedCells::observers() const {
    ReportNotes notes;
    for (auto unit = recorded_units.begin(); const Named& variable : settings.output.recorded)
        notes.units[variable.name] = format_unit(*unit++);
    if (settings.population) return {std::make_shared<PopulationTable>(*this), write_report(*this, notes)};
    return {std::make_shared<CellTables>(*this), write_report(*this, notes)};
}

}  // namespace tecido
