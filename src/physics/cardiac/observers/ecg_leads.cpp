#include <algorithm>

#include "physics/cardiac/observers/ecg_results.hpp"

namespace tecido {

namespace {

/// From the limb electrodes, or else from lead I and another limb lead.
std::optional<double> measure_axis(const std::vector<std::string>& names, const BeatReader& reader,
                                   const QrsComplex& qrs) {
    const std::vector<std::string> wanted = {"I", "II", "III", "aVF", "RA", "LA", "LL"};
    std::vector<std::size_t> signals;
    for (const std::string& name : wanted) {
        if (const auto found = std::ranges::find(names, name); found != names.end())
            signals.push_back(found - names.begin());
    }
    const double onset_ms = reader.beat().onset_ms;
    std::map<std::string, double> areas;
    reader.read(signals, reader.beat().passed_ms(), [&](std::size_t at, const EcgSignal& signal) {
        areas[names[signals[at]]] = net_area(signal, onset_ms + qrs.start_ms, onset_ms + qrs.end_ms);
    });
    if (areas.contains("RA") && areas.contains("LA") && areas.contains("LL"))
        return frontal_axis_deg(areas["LA"] - areas["RA"], areas["LL"] - areas["RA"]);
    if (!areas.contains("I")) return std::nullopt;
    if (areas.contains("II")) return frontal_axis_deg(areas["I"], areas["II"]);
    if (areas.contains("III")) return frontal_axis_deg(areas["I"], areas["I"] + areas["III"]);
    if (areas.contains("aVF")) return frontal_axis_deg(areas["I"], areas["aVF"] + areas["I"] / 2);
    return std::nullopt;
}

/// The leads but for the bipoles, or without any, the channels but for the grids.
std::vector<std::size_t> list_measured(const EcgSettings& ecg) {
    std::vector<std::size_t> signals;
    for (std::size_t lead = 0; lead < ecg.leads.size(); ++lead) {
        if (!ecg.leads[lead].is_bipole) signals.push_back(lead);
    }
    if (!signals.empty()) return signals;
    for (std::size_t channel = 0; channel < ecg.channels.size(); ++channel) {
        if (!ecg.channels[channel].is_in_grid) signals.push_back(ecg.leads.size() + channel);
    }
    return signals;
}

Json duration_of(const std::optional<QrsComplex>& qrs) {
    return qrs ? Json(qrs->end_ms - qrs->start_ms) : Json();
}

}  // namespace

void summarise_leads(const EcgSettings& ecg, const BeatReader& reader, Summary& summary) {
    const std::vector<std::size_t> signals = list_measured(ecg);
    if (signals.empty()) return;
    std::vector<std::string> names = names_of(ecg.leads);
    std::ranges::move(names_of(ecg.channels), std::back_inserter(names));
    std::vector<EcgIntervals> leads(signals.size());
    reader.read(signals, reader.beat().over_ms(), [&](std::size_t at, const EcgSignal& signal) {
        leads[at] = measure_intervals(signal, reader.beat());
    });
    const std::optional<QrsComplex> whole = whole_qrs(leads);
    std::pair<std::optional<double>, std::string> longest;
    for (std::size_t at = 0; at < leads.size(); ++at) {
        const auto& [qrs_mV, qrs, t_wave_mV, t_peak_ms, qt_ms] = leads[at];
        summary.results["ecg"][names[signals[at]]] = {{"qrs_mV", qrs_mV},
                                                      {"qrs_ms", duration_of(qrs)},
                                                      {"t_wave_mV", or_null(t_wave_mV)},
                                                      {"t_peak_ms", or_null(t_peak_ms)},
                                                      {"qt_ms", or_null(qt_ms)}};
        if (qt_ms > longest.first) longest = {qt_ms, names[signals[at]]};
    }
    const std::optional<double> axis_deg = whole ? measure_axis(names, reader, *whole) : std::nullopt;
    summary.results["qrs"] = {{"onset_ms", whole ? Json(whole->start_ms) : Json()},
                              {"duration_ms", duration_of(whole)},
                              {"axis_deg", or_null(axis_deg)}};
    if (whole)
        summary.lines +=
            fmt::format("QRS      {}{}\n", format_ms(whole->end_ms - whole->start_ms),
                        axis_deg ? fmt::format(", with a frontal axis of {:.0f} degrees", *axis_deg) : "");
    if (longest.first)
        summary.lines +=
            fmt::format("QT       up to {}, in lead {}\n", format_ms(longest.first), longest.second);
}

}  // namespace tecido
