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

}  // namespace

EcgWriter::EcgWriter(const std::filesystem::path& folder, const std::string& title,
                     const EcgSettings& settings, double expected_rows, bool single_precision)
    : folder_(folder),
      settings_(settings),
      table_(folder / "ecg.csv", header_of(settings), single_precision),
      plot_(title + ": ECG", expected_rows) {
    constexpr std::size_t most_panels = 12;
    const std::vector<std::string> header = header_of(settings);
    const std::size_t shown = settings.leads.empty() ? settings.channels.size() : settings.leads.size();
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
        const std::span<const double> channels = std::span(row).last(settings_.channels.size());
        std::vector<double>& values = own.emplace_back(1, row[0]);
        for (const EcgLead& lead : settings_.leads) {
            double& sum = values.emplace_back();
            for (const auto& [channel, weight] : lead.terms) sum += weight * channels[channel];
        }
        values.insert(values.end(), channels.begin(), channels.end());
        row.resize(row.size() - channels.size());
    }
    table_.append(own);
    plot_.add(own);
}

void EcgWriter::draw() const { plot_.draw(folder_ / "ecg.png"); }

}  // namespace tecido
