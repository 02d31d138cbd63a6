#include "studies/induction/induction_settings.hpp"

#include "base/text.hpp"
#include "case/section.hpp"

namespace tecido {

InductionSettings::InductionSettings(CaseFile& file) {
    if (!is_in_list(file.physics().text, "monodomain bidomain pseudo-bidomain"))
        throw InputError({file.file, 0, "physics"},
                         "only a monodomain or a bidomain can show re-entry. Change it.");
    if (!file.induction) file.induction = Setting{.place = {file.file, 0, "induction"}};
    place = file.induction->place;
    struct InductionKeys : Section {
        using Section::Section;
        TECIDO_KEYS(*this, sites, cycle_length, beats, extrastimuli, longest, shortest, decrement, current,
                    duration, radius, cycles, lesion_radius, ablations);
    };
    const InductionKeys given(*file.induction);
    const bool has_ventricles = file.settings.members.contains("ventricles");
    if (const Setting& own = has_ventricles
                                 ? given.sites.get("aha")
                                 : given.sites.required(R"({ apex = ["0 mm", "0 mm", "-70 mm"] })");
        own.kind == Setting::Kind::table) {
        sites = own.members;
        if (constexpr std::size_t most_sites = 1000; sites.empty() || sites.size() > most_sites)
            throw InputError(own.place, "it has {} sites. Give 1 to {}.", sites.size(), most_sites);
    } else if (own.text != "aha" || !has_ventricles) {
        throw InputError(
            own.place,
            R"(give each site a name and a position, as in {{ apex = ["0 mm", "0 mm", "-70 mm"] }}, or give "aha" and a [ventricles] table.)");
    }
    cycle_length_ms = as_positive(given.cycle_length.get("600 ms"), "ms");
    beats = static_cast<int>(as_integer(given.beats.get(6), 1, 1000));
    extrastimuli = static_cast<int>(as_integer(given.extrastimuli.get(2), 0, 3));
    if (given.current.get("auto").text != "auto") current_A_per_F = as_positive(*given.current, "A/F");
    duration_ms = as_positive(given.duration.get("2 ms"), "ms");
    radius_mm = as_positive(given.radius.get("2 mm"), "mm");
    if (cycle_length_ms < 5 * duration_ms || cycle_length_ms > 1e4)
        throw InputError(given.cycle_length->place,
                         "it is not between five pulses' lengths and 10 s. Check its unit.");
    shortest_ms = as_positive(
        given.shortest.get(fmt::format("{:.6g} ms", std::max(cycle_length_ms / 10, 2 * duration_ms))), "ms");
    if (given.longest.get("auto").text != "auto") longest_ms = as_positive(*given.longest, "ms");
    if (shortest_ms <= duration_ms || shortest_ms > longest_ms.value_or(cycle_length_ms) || longest_ms > 1e4)
        throw InputError(given.shortest->place,
                         "it must lie between the pulse's duration and the longest interval, which is at "
                         "most 10 s. Correct them.");
    decrement_ms = as_positive(given.decrement.get("10 ms"), "ms");
    if (longest_ms.value_or(cycle_length_ms) / decrement_ms > 1e4)
        throw InputError(given.decrement->place, "it gives over 10,000 intervals. Give a longer one.");
    cycles = static_cast<int>(as_integer(given.cycles.get(4), 3, 100));
    lesion_radius_mm = as_positive(given.lesion_radius.get("3 mm"), "mm");
    ablations = static_cast<int>(as_integer(given.ablations.get(5), 0, 100));
}

CaseFile case_to_pace(const CaseFile& file, const InductionSettings& protocol) {
    CaseFile paced = make_case_file(file.settings, file.file);
    std::map<std::string, Setting>& root = paced.settings.members;
    for (const char* name : {"stimulus", "probes", "ecg", "reentry", "restitution"}) root.erase(name);
    std::map<std::string, Setting>& output = root["output"].members;
    std::erase_if(output, [](const auto& entry) {
        return !is_in_list(entry.first,
                           "view colours isochrones pictures report maps vtk activation_threshold");
    });
    output["trace_every"] = Setting::of("1 ms");
    const double paced_ms = (protocol.beats + protocol.extrastimuli) *
                            std::max(protocol.cycle_length_ms, protocol.longest_ms.value_or(0));
    root["time"].members["end"] =
        Setting::of(fmt::format("{:.0f} ms", paced_ms + protocol.longest_episode_ms() + 100));
    return paced;
}

std::string square_distance_formula(const Point& centre_mm) {
    const auto offset = [&](int axis) {
        return fmt::format("({} {} {:.7g} [mm])^2", "xyz"[axis], centre_mm[axis] < 0 ? '+' : '-',
                           std::abs(centre_mm[axis]));
    };
    return fmt::format("{} + {} + {}", offset(0), offset(1), offset(2));
}

}  // namespace tecido
