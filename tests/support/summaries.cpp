#include "support/summaries.hpp"

#include <algorithm>

namespace tecido::testing {

namespace {

std::optional<double> if_known(const Json& value) {
    return value.is_null() ? std::nullopt : std::optional(value.get<double>());
}

std::vector<double> values_of(const Json& object) { return {object.begin(), object.end()}; }

/// The member whose key is this word and a unit, or null.
Json find_measure(const Json& object, const std::string& word) {
    for (const auto& member : object.items()) {
        if (member.key().starts_with(word + "_")) return member.value();
    }
    return {};
}

Iterations iterations_of(const Json& counts) {
    const double mean = counts["mean"];
    return {mean > 0 ? std::llround(counts["total"].get<double>() / mean) : 0, counts["total"],
            counts["most"]};
}

}  // namespace

RunSummary::RunSummary(const Summary& summary)
    : Summary(summary),
      step_ms(results["step_ms"]),
      device_bytes(results["memory_bytes"]),
      activated_fraction(results["activation"]["fraction"]),
      mean_activation_ms(if_known(results["activation"]["mean_ms"])),
      last_activation_ms(if_known(results["activation"]["last_ms"])),
      tuned_S_per_m(results.value("tuned_conductivity_S_per_m", decltype(tuned_S_per_m)())) {
    for (const auto& [name, probe] : results["probes"].items())
        probes[name] = {if_known(probe["activation_ms"]), if_known(probe["apd90_ms"]), probe["node_mm"]};
    const Json method = results["diffusion"];
    diffusion = {method["method"], method.value("stages", 1), method.value("stiff_nodes", 0)};
    if (method.contains("iterations")) diffusion.iterations = iterations_of(method["iterations"]);
    if (const Json own = results["elliptic"]; !own.is_null()) {
        elliptic = {own["preconditioner"], own["levels"], results["bath_nodes"],
                    iterations_of(own["iterations"])};
        elliptic->iterations.solves = own["solves"];
    }
    if (const Json own = results["local_steps"]; !own.is_null())
        local_steps = {own["shortest_ms"], own["longest_ms"], own["busy_share"], own["stride_share"]};
    if (const Json own = results["reentry"]; !own.is_null()) {
        ReentrySummary& found = reentry.emplace();
        found.outcome = static_cast<ReentrySummary::Outcome>(
            std::ranges::find(outcome_names, own["outcome"].get<std::string>()) - outcome_names.begin());
        found.cycle_length_ms = if_known(own["cycle_length_ms"]);
        if (const Json& focus = own["focus"]; !focus["x_mm"].is_null())
            found.focus_mm = {{focus["x_mm"], focus["y_mm"], focus["z_mm"]}};
        if (own.contains("filaments")) {
            found.mean_filaments = own["filaments"]["mean"];
            found.most_filaments = own["filaments"]["most"];
            found.mean_filament_length_mm = own["filaments"]["length_mm"];
        }
        found.beats = own["beats"];
        found.duration_ms = own["duration_ms"];
        found.median_frequency_Hz = if_known(own["frequency_Hz"]["median"]);
        found.highest_frequency_Hz = if_known(own["frequency_Hz"]["highest"]);
        found.mean_singularities = own["singularities"]["mean"];
        found.most_singularities = own["singularities"]["most"];
        found.rotors = own["rotors"]["count"];
        found.longest_rotor_ms = own["rotors"]["longest_ms"];
    }
}

CellSummary::CellSummary(const Summary& summary)
    : Summary(summary), steepest_restitution(if_known(results["steepest_restitution"])) {
    if (results.contains("population")) {
        population = {results["population"]["ok"], results["population"]["failed"]};
        return;
    }
    beat = {results["v_rest_mV"],
            results["v_peak_mV"],
            if_known(results["upstroke_ms"]),
            if_known(results["upstroke_mV_per_ms"]),
            if_known(results["apd50_ms"]),
            if_known(results["apd90_ms"])};
}

SpeciesSummary::SpeciesSummary(const Summary& summary)
    : Summary(summary), means(values_of(results["means"])) {
    for (const auto& [name, values] : results["probes"].items()) probes[name] = values_of(values);
}

PotentialSummary::PotentialSummary(const Summary& summary)
    : Summary(summary),
      solver{results["solver"]["iterations"], results["solver"]["residual"]},
      inflow_per_volt(if_known(find_measure(results, "capacitance"))) {
    if (const std::optional<double> resistance = if_known(find_measure(results, "resistance")))
        inflow_per_volt = 1 / *resistance;
    for (const auto& [name, probe] : results["probes"].items())
        probes[name] = {probe["potential_V"], probe["gradient_V_per_m"]};
    for (const auto& [name, boundary] : results["boundaries"].items())
        boundaries[name].inflow = find_measure(
            boundary, boundary.dump().find("charge_") == std::string::npos ? "current" : "charge");
}

}  // namespace tecido::testing
