#include "app/summary.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/version.hpp"

namespace tecido {

namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

std::string or_never(const std::optional<double>& time_ms) {
    return time_ms ? fmt::format("{:.2f} ms", *time_ms) : "-";
}

}  // namespace

std::string format_json(const RunSummary& summary) {
    const Timing& timing = summary.timing;
    Json json = {
        {"format", summary_format},
        {"version", version()},
        {"device", summary.on_gpu ? "gpu" : "cpu"},
        {"device_name", summary.device_name},
        {"nodes", summary.nodes},
        {"parts", 1},
        {"steps", summary.steps},
        {"step_ms", summary.step_ms},
        {"memory_bytes", static_cast<std::int64_t>(summary.device_bytes)},
        {"timing",
         {{"setup_s", timing.setup_s},
          {"compile_s", timing.compile_s},
          {"solve_s", timing.solve_s},
          {"total_s", timing.total_s}}},
        {"activation",
         {{"fraction", summary.activated_fraction},
          {"mean_ms", or_null(summary.mean_activation_ms)},
          {"last_ms", or_null(summary.last_activation_ms)}}},
        {"probes", Json::object()},
        {"warnings", summary.warnings},
    };
    for (const auto& [name, probe] : summary.probes) {
        json["probes"][name] = {{"activation_ms", or_null(probe.activation_ms)},
                                {"apd90_ms", or_null(probe.apd90_ms)},
                                {"node_mm", probe.node_mm}};
    }
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string format_report(const RunSummary& summary) {
    constexpr std::size_t most_probes = 20;
    std::string text = fmt::format(
        "solved   in {:.3g} s, {:.4g} million node-steps/s; {:.3g} s in all, {:.2g} s of it compiling\n",
        summary.timing.solve_s, summary.node_steps_per_s() / 1e6, summary.timing.total_s,
        summary.timing.compile_s);
    text += fmt::format("wave     {:.4g}% of the nodes activated", 100 * summary.activated_fraction);
    text += summary.last_activation_ms
                ? fmt::format(", the last at {}\n", or_never(summary.last_activation_ms))
                : "\n";
    for (const auto& [name, probe] : summary.probes) {
        if (summary.probes.size() > most_probes) break;
        text += fmt::format("probe    {}: activation {}, APD90 {}\n", name, or_never(probe.activation_ms),
                            or_never(probe.apd90_ms));
    }
    return text;
}

}  // namespace tecido
