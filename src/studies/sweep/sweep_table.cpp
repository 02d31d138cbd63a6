#include "studies/sweep/sweep_table.hpp"

#include <algorithm>
#include <cmath>

#include "base/host.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "formats/tables/csv_writer.hpp"
#include "run/summary.hpp"

namespace tecido {

namespace {

/// Keys of a summary that say how it was computed, and not what was found.
constexpr std::string_view bookkeeping =
    "format version device device_name parts partition resumed_at_ms memory_bytes diffusion local_steps "
    "resolution "
    "elliptic stepping units time_unit warnings solver stages inputs branches";
/// These stand last, and are drawn only on request.
constexpr std::string_view costs = "nodes steps step_ms tuned_conductivity_S_per_m timing";

bool is_among(std::string_view key, std::string_view words) {
    return std::ranges::count(split(words, ' '), split(key, '.')[0]) > 0;
}

void flatten(const Json& value, const std::string& key, SweepTable& table, SweepTable::Row& row) {
    if (value.is_object() || value.is_array()) {
        for (const auto& member : value.items()) {
            if (member.key() != "node_mm" && !(key.empty() && is_among(member.key(), bookkeeping)))
                flatten(member.value(), (key.empty() ? key : key + ".") + member.key(), table, row);
        }
        return;
    }
    if (std::ranges::count(table.columns, key) == 0) table.columns.push_back(key);
    SweepTable::Cell& cell = row.results[key];
    if (value.is_number()) cell.number = value.get<double>();
    if (value.is_null()) cell.number = std::nan("");
    if (!value.is_null()) cell.text = value.is_string() ? value.get<std::string>() : value.dump();
}

std::string text_at(const SweepTable::Row& row, const std::string& column) {
    const auto cell = row.results.find(column);
    return cell == row.results.end() ? "" : cell->second.text;
}

std::string name_runs(const std::vector<std::string>& names, std::size_t all) {
    constexpr std::size_t most_names = 5;
    if (names.size() <= most_names) return (names.size() == 1 ? "run " : "runs ") + join(names, "; ");
    if (names.size() == all) return "all runs";
    return fmt::format("runs {} and {} more", join({names.begin(), names.begin() + most_names}, "; "),
                       names.size() - most_names);
}

}  // namespace

std::size_t SweepTable::count(std::string_view status) const {
    return std::ranges::count_if(rows, [&](const Row& row) { return row.status.starts_with(status); });
}

std::vector<std::string> SweepTable::shown_columns(const Sweep& sweep) const {
    constexpr std::size_t usual_count = 4;
    std::vector<std::string> shown;
    for (const Named& wanted : sweep.plotted()) {
        if (std::ranges::count(columns, wanted.name) > 0) {
            shown.push_back(wanted.name);
        } else if (!columns.empty()) {
            warn(fmt::format("{}: no run has a result \"{}\". {}", wanted.place.text(), wanted.name,
                             suggestion(wanted.name, columns, "Choose a heading of sweep.csv.")));
        }
    }
    for (const std::string& column : columns) {
        std::set<std::string> texts;
        for (const Row& row : rows) {
            if (row.status == "ok") texts.insert(text_at(row, column));
        }
        if (sweep.plotted().empty() && shown.size() < usual_count && !is_among(column, costs) &&
            (texts.size() > 1 || count("ok") == 1))
            shown.push_back(column);
    }
    return shown;
}

SweepTable read_sweep_table(const Sweep& sweep, const SweepFolder& folder) {
    SweepTable table;
    std::map<std::string, std::vector<std::string>> warned;
    std::vector<std::pair<RunState, std::string>> stored(sweep.runs().size());
    parallel_ranges(std::ssize(stored), 16, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t number = begin; number < end; ++number) {
            const std::filesystem::path own = folder.folder_of(sweep.runs()[number]);
            const RunState state = state_of_run(own);
            stored[number] = {state, state.is_done ? read_bytes(own / summary_name) : ""};
        }
    });
    for (const Sweep::Run& run : sweep.runs()) {
        const auto& [state, text] = stored[table.rows.size()];
        SweepTable::Row& row = table.rows.emplace_back(SweepTable::Row{"not run"});
        if (!state.failure.empty()) row.status = "failed: " + state.failure;
        if (!state.is_done) continue;
        const Json summary = Json::parse(text, nullptr, false);
        if (!summary.is_object()) {
            row.status = "failed: its summary.json is damaged. Remove that file to run it again.";
            continue;
        }
        row.status = "ok";
        flatten(summary, "", table, row);
        for (const Json& warning : summary.value("warnings", Json::array())) {
            if (!warning.is_string()) continue;
            std::vector<std::string>& names = warned[warning];
            if (names.empty()) table.warnings.push_back(warning);
            names.push_back(run.name);
        }
    }
    for (std::string& warning : table.warnings)
        warning = fmt::format("{}: {}", name_runs(warned[warning], table.rows.size()), warning);
    std::ranges::stable_partition(table.columns,
                                  [](const std::string& key) { return !is_among(key, costs); });
    return table;
}

std::string format_csv(const Sweep& sweep, const SweepTable& table) {
    std::vector<std::vector<std::string>> lines(table.rows.size() + 1);
    const auto add_column = [&](const std::string& heading, const auto& text_of_run) {
        lines[0].push_back(csv_field(heading));
        for (std::size_t run = 0; run < table.rows.size(); ++run)
            lines[run + 1].push_back(csv_field(text_of_run(run)));
    };
    for (std::size_t at = 0; at < sweep.axes().size(); ++at) {
        const SweepAxis& axis = sweep.axes()[at];
        const std::optional<SweepAxis::Numbers> numbers = axis.numbers();
        add_column(numbers && !numbers->unit.empty() ? fmt::format("{} [{}]", axis.key(), numbers->unit)
                                                     : axis.key(),
                   [&](std::size_t run) {
                       const std::size_t index = sweep.runs()[run].indices[at];
                       return numbers ? fmt::format("{:.12g}", numbers->values[index]) : axis.label(index);
                   });
    }
    add_column("status", [&](std::size_t run) { return table.rows[run].status; });
    for (const std::string& column : table.columns)
        add_column(column, [&](std::size_t run) { return text_at(table.rows[run], column); });
    add_column("folder", [&](std::size_t run) { return "runs/" + sweep.runs()[run].name; });
    std::string text;
    for (const std::vector<std::string>& line : lines) text += join(line, ",") + "\n";
    return text;
}

std::string format_json(const SweepTable& table, double total_s) {
    const Json json = {
        {"format", summary_format},
        {"version", version()},
        {"runs",
         {{"total", table.rows.size()}, {"ok", table.count("ok")}, {"failed", table.count("failed")}}},
        {"timing", {{"total_s", total_s}}},
        {"warnings", table.warnings}};
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string format_report(const Sweep& sweep, const SweepTable& table) {
    constexpr std::size_t most_rows = 40;
    const std::size_t rows = std::min(most_rows, table.rows.size());
    std::vector<std::string> lines(rows + 1);
    const auto add_column = [&](const std::string& heading, const auto& text_of_run) {
        std::vector<std::string> texts = {heading};
        for (std::size_t run = 0; run < rows; ++run) texts.push_back(text_of_run(run));
        const std::size_t width = std::ranges::max(texts, {}, &std::string::size).size();
        for (std::size_t line = 0; line <= rows; ++line)
            lines[line] += fmt::format("  {:>{}}", texts[line], width);
    };
    for (std::size_t at = 0; at < sweep.axes().size(); ++at)
        add_column(sweep.axes()[at].short_key,
                   [&](std::size_t run) { return sweep.axes()[at].label(sweep.runs()[run].indices[at]); });
    for (const std::string& column : table.shown_columns(sweep)) {
        add_column(column, [&](std::size_t run) -> std::string {
            const auto cell = table.rows[run].results.find(column);
            if (cell == table.rows[run].results.end() || cell->second.text.empty()) return "-";
            return cell->second.number ? fmt::format("{:.5g}", *cell->second.number) : cell->second.text;
        });
    }
    if (table.count("ok") > 1 && sweep.plotted().empty() && table.shown_columns(sweep).empty())
        lines.emplace_back(
            "  All runs have the same results. Those of tissue describe the first beat from "
            "output.measure_from on.");
    if (rows < table.rows.size()) lines.push_back(fmt::format("  and {} more", table.rows.size() - rows));
    return "\n" + join(lines, "\n") + "\n\n";
}

}  // namespace tecido
