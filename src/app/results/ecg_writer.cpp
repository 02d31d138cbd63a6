#include "app/results/ecg_writer.hpp"

#include <algorithm>

namespace tecido {

namespace {

std::vector<std::string> header_of(const EcgSettings& settings) {
    std::vector<std::string> header = {"time_ms"};
    std::ranges::transform(settings.leads, std::back_inserter(header), &EcgLead::name);
    for (const EcgChannel& channel : settings.channels) {
        // A chest lead has its electrode's name.
        const bool is_taken = std::ranges::count(settings.leads, channel.name, &EcgLead::name) > 0;
        header.push_back(is_taken ? channel.name + ".electrode" : channel.name);
    }
    return header;
}

/// The time, the leads and the channels.
std::vector<double> values_of(const EcgSettings& settings, std::span<const double> row) {
    const std::span<const double> channels = row.last(settings.channels.size());
    std::vector<double> values = {row[0]};
    for (const EcgLead& lead : settings.leads) {
        double& sum = values.emplace_back();
        for (const auto& [channel, weight] : lead.terms) sum += weight * channels[channel];
    }
    values.insert(values.end(), channels.begin(), channels.end());
    return values;
}

std::size_t count_shown(const EcgSettings& settings) {
    return settings.leads.empty() ? settings.channels.size() : settings.leads.size();
}

}  // namespace

EcgWriter::EcgWriter(const std::filesystem::path& folder, const std::string& title,
                     const EcgSettings& settings, double expected_rows, bool single_precision)
    : folder_(folder),
      settings_(settings),
      table_(folder / "ecg.csv", header_of(settings), single_precision),
      plot_(title + ": ECG", expected_rows) {
    constexpr std::size_t most_panels = 12;
    const std::vector<std::string> header = header_of(settings);
    const std::size_t shown = count_shown(settings);
    for (std::size_t column = 1; column <= std::min(shown, most_panels); ++column) {
        plot_.add_panel(header[column] + " (mV)");
        plot_.add_curve("", column);
    }
    // As on a clinical sheet.
    if (shown >= most_panels) plot_.set_columns(4);
}

void EcgWriter::take_from(std::vector<std::vector<double>>& rows) {
    std::vector<std::vector<double>> own;
    own.reserve(rows.size());
    for (std::vector<double>& row : rows) {
        own.push_back(values_of(settings_, row));
        row.resize(row.size() - settings_.channels.size());
    }
    table_.append(own);
    plot_.add(own);
}

void EcgWriter::draw() const { plot_.draw(folder_ / "ecg.png"); }

std::vector<std::pair<std::string, EcgIntervals>> EcgWriter::measure(const RunHistory& history,
                                                                     double onset_ms, double activated_ms,
                                                                     double until_ms) const {
    std::vector<std::vector<double>> columns(1 + count_shown(settings_));
    for (std::size_t first = 0; first < history.values.size(); first += history.columns.size()) {
        const std::span<const double> row = std::span(history.values).subspan(first, history.columns.size());
        if (row[0] > until_ms) break;
        const std::vector<double> values = values_of(settings_, row);
        for (std::size_t column = 0; column < columns.size(); ++column) {
            if (row[0] <= onset_ms) columns[column].clear();
            columns[column].push_back(values[column]);
        }
    }
    const std::vector<std::string> header = header_of(settings_);
    std::vector<std::pair<std::string, EcgIntervals>> leads;
    for (std::size_t column = 1; column < columns.size() && !columns[0].empty(); ++column)
        leads.emplace_back(header[column],
                           measure_intervals(columns[0], columns[column], onset_ms, activated_ms));
    return leads;
}

}  // namespace tecido
