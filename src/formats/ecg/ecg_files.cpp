#include "formats/ecg/ecg_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/inputs.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/tables/table_reader.hpp"

namespace tecido {

namespace {

/// A limb lead, as a sum of the leads I and II.
struct LimbLead {
    const char* name;
    double of_first;
    double of_second;
};
constexpr std::array<LimbLead, 7> limb_leads = {{{"I", 1, 0},
                                                 {"II", 0, 1},
                                                 {"III", -1, 1},
                                                 {"aVR", -0.5, -0.5},
                                                 {"aVL", 1, -0.5},
                                                 {"aVF", -0.5, 1},
                                                 {"-aVR", 0.5, 0.5}}};

/// Any two give the others.
void complete_limb_leads(RecordedEcg& ecg) {
    std::vector<LimbLead> given;
    std::ranges::copy_if(limb_leads, std::back_inserter(given),
                         [&](const LimbLead& lead) { return ecg.leads_mV.contains(lead.name); });
    if (ecg.leads_mV.contains("aVR") && given.back().name[0] == '-') given.pop_back();
    if (given.size() < 2) return;
    const auto cross = [](const LimbLead& a, const LimbLead& b) {
        return a.of_first * b.of_second - a.of_second * b.of_first;
    };
    for (const LimbLead& lead : limb_leads) {
        const auto [entry, is_new] = ecg.leads_mV.try_emplace(lead.name);
        if (!is_new) continue;
        std::ranges::transform(ecg.leads_mV[given[0].name], ecg.leads_mV[given[1].name],
                               std::back_inserter(entry->second), [&](double first, double second) {
                                   return (cross(lead, given[1]) * first + cross(given[0], lead) * second) /
                                          cross(given[0], given[1]);
                               });
    }
}

std::string bare_lead_name(std::string_view heading) {
    std::string unquoted(heading);
    std::erase(unquoted, '\'');
    std::string name;
    for (const std::string& word : telling_words(unquoted)) {
        const std::string lower = lower_case(word);
        const bool is_unit = !name.empty() && is_in_list(lower, "v mv uv µv μv");
        if (!is_unit && !is_in_list(lower, "lead ecg ekg mdc channel")) name += lower;
    }
    if (name.starts_with("lead")) name.erase(0, 4);
    // As in Cabrera's order.
    const std::string_view text = trim(unquoted);
    const bool is_inverted = text.starts_with('-') || text.starts_with("−") || text.ends_with('-') ||
                             text.find(" -") != std::string_view::npos;
    return is_inverted && name.ends_with("avr") ? "-avr" : name;
}

}  // namespace

std::optional<std::string> lead_named(std::string_view heading, std::span<const std::string> leads) {
    std::string name = bare_lead_name(heading);
    if (const auto same = std::ranges::find(leads, name, bare_lead_name); same != leads.end()) return *same;
    if (is_in_list(name, "di dii diii")) name.erase(0, 1);
    if (is_in_list(name, "d1 d2 d3")) name.assign(name[1] - '0', 'i');
    if (is_in_list(name, "c1 c2 c3 c4 c5 c6")) name[0] = 'v';
    const auto found = std::ranges::find(leads, name, bare_lead_name);
    return found == leads.end() ? std::nullopt : std::optional(*found);
}

RecordedEcg read_ecg(const std::filesystem::path& path, const Place& named_at,
                     std::span<const std::string> leads, std::optional<double> rate_Hz) {
    std::vector<std::string> sought(leads.begin(), leads.end());
    for (const LimbLead& lead : limb_leads) sought.emplace_back(lead.name);
    const std::string extension = lower_case(path.extension().string());
    const std::filesystem::path header =
        extension == ".hea" ? path : std::filesystem::path(path).replace_extension(".hea");
    const bool is_wfdb = extension == ".hea" ||
                         ((extension.empty() || is_in_list(extension, ".dat .mat")) && input_exists(header));
    RecordedEcg ecg =
        is_wfdb ? read_wfdb(header, named_at, sought) : read_ecg_table(path, named_at, sought, rate_Hz);
    complete_limb_leads(ecg);
    // A case that kept the time of an excerpt would rest for hours before its beat.
    if (const double first_ms = ecg.times_ms.empty() ? 0 : ecg.times_ms[0]; std::abs(first_ms) > 5000) {
        warn({ecg.file}, "its times start at {:.6g} s, so they are counted from its first sample.",
             first_ms / 1000);
        for (double& time_ms : ecg.times_ms) time_ms -= first_ms;
    }
    std::erase_if(ecg.leads_mV, [&](const auto& lead) { return std::ranges::count(leads, lead.first) == 0; });
    return ecg;
}

}  // namespace tecido
