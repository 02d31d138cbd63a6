#include <algorithm>
#include <cmath>

#include "physics/cardiac/observers/cardiac_observers.hpp"
#include "physics/cardiac/observers/ecg_results.hpp"
#include "run/observers/trace_writer.hpp"

namespace tecido {

namespace {

constexpr std::string_view channel_prefix = "ecg ";
constexpr std::string_view lead_prefix = "lead ";

double value_of(const EcgLead& lead, std::span<const double> channels) {
    double sum = 0;
    for (const auto& [channel, weight] : lead.terms) sum += weight * channels[channel];
    return sum;
}

class EcgTable final : public TraceTable {
public:
    EcgTable(const CardiacCase& settings, std::size_t first_place)
        : TraceTable(
              settings,
              {"ecg", {settings.name + ": ECG"}, settings.method.compiler.precision == Precision::mixed}),
          case_(settings),
          first_place_(first_place) {
        constexpr std::size_t most_panels = 12;
        // Bipoles come last, and have a picture of their own.
        const auto named = std::ranges::count(case_.ecg.leads, false, &EcgLead::is_bipole);
        std::vector<std::string> shown = named > 0 ? names_of(case_.ecg.leads) : names_of(case_.ecg.channels);
        shown.resize(std::min(named > 0 ? static_cast<std::size_t>(named) : shown.size(), most_panels));
        for (const std::string& name : shown) {
            layout_.plot.panels.push_back({name + " (mV)", {Curve()}});
            layout_.curve_columns.push_back(layout_.plot.panels.size() +
                                            (named > 0 ? 0 : case_.ecg.leads.size()));
        }
        // As on a clinical sheet.
        if (shown.size() == most_panels) layout_.plot.columns = 4;
        // A lead that is new follows from the channels that an earlier run recorded.
        layout_.complete = [&leads = case_.ecg.leads](std::vector<double>& row) {
            for (std::size_t lead = 0; lead < leads.size(); ++lead) {
                if (std::isnan(row[1 + lead]))
                    row[1 + lead] = value_of(leads[lead], std::span(row).subspan(1 + leads.size()));
            }
        };
    }

    [[nodiscard]] bool is_collective() const override { return true; }

    void declare(ResultNames& names, const SavedRun* saved) const override {
        if (!case_.ecg.channels.empty() ||
            (saved != nullptr && std::ranges::any_of(saved->columns(), is_ecg_column)))
            TraceTable::declare(names, saved);
        declare_electrograms(case_, names);
    }

    void start(Run& run) override {
        if (!run.part.team.is_leader()) return;
        const std::vector<std::string>& names = run.history.value().columns();
        if (std::ranges::none_of(names, is_ecg_column)) return;
        heading_of_former = [&](const std::string& column) -> std::optional<std::string> {
            if (!is_ecg_column(column)) return std::nullopt;
            const std::string name = column.substr(column.find(' ') + 1);
            // A chest lead has its electrode's name.
            const bool is_taken = column.starts_with(channel_prefix) &&
                                  std::ranges::count(names, std::string(lead_prefix) + name) > 0;
            return is_taken ? name + ".electrode" : name;
        };
        const std::size_t channels = case_.ecg.channels.size();
        const std::size_t own = channels + case_.ecg.leads.size();
        for (std::size_t column = 0; column < own; ++column) {
            const std::size_t place = first_place_ + (column + channels) % own;
            layout_.columns.emplace_back(heading_of_former(names[place]).value(), place);
        }
        TraceTable::start(run);
    }

    /// Measures the beat that the maps show.
    void summarise(Run& run) override {
        if (case_.ecg.channels.empty()) return;
        const auto& simulation = run.simulation_as<FieldSimulation>();
        const std::optional<EcgBeat> beat = find_mapped_beat(case_, simulation);
        if (!run.part.team.is_leader()) return;
        if (!beat) return write_electrograms(case_, nullptr, run.folder());
        const BeatReader reader(case_, simulation.step_ms().value_or(0), layout_, run.history.value(), *beat);
        summarise_leads(case_.ecg, reader, run.summary);
        write_electrograms(case_, &reader, run.folder());
    }

private:
    const CardiacCase& case_;
    std::size_t first_place_;
};

}  // namespace

std::vector<std::string> ecg_columns(const EcgSettings& settings) {
    std::vector<std::string> columns;
    columns.reserve(settings.channels.size() + settings.leads.size());
    for (const EcgChannel& channel : settings.channels)
        columns.push_back(std::string(channel_prefix) + channel.name);
    for (const EcgLead& lead : settings.leads) columns.push_back(std::string(lead_prefix) + lead.name);
    return columns;
}

bool is_ecg_column(const std::string& name) {
    return name.starts_with(channel_prefix) || name.starts_with(lead_prefix);
}

void add_leads(const EcgSettings& settings, std::vector<double>& row) {
    const std::size_t first_channel = row.size() - settings.channels.size();
    for (const EcgLead& lead : settings.leads)
        row.push_back(value_of(lead, std::span(row).subspan(first_channel)));
}

std::shared_ptr<Observer> write_ecg(const CardiacCase& settings, std::size_t first_place) {
    return std::make_shared<EcgTable>(settings, first_place);
}

}  // namespace tecido
