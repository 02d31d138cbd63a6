#include <algorithm>
#include <cmath>

#include "base/quantile.hpp"
#include "base/text.hpp"
#include "formats/ecg/ecg_files.hpp"
#include "formats/tables/table_reader.hpp"

namespace tecido {

namespace {

std::string without_quotes(std::string_view text) {
    std::string bare(text);
    std::erase_if(
        bare, [](char letter) { return std::string_view("'[]()").find(letter) != std::string_view::npos; });
    return std::string(trim(bare));
}

/// The columns of a table that may have a row of units under its header.
class SignalColumns {
public:
    SignalColumns(const TextTable& table, std::size_t some_lead)
        : table_(table), has_unit_row_(find_unit(without_quotes(table.field(0, some_lead))).has_value()) {}

    [[nodiscard]] std::size_t first_row() const { return has_unit_row_ ? 1 : 0; }

    [[nodiscard]] std::vector<double> numbers(std::size_t column) const {
        if (!has_unit_row_) return table_.numbers(column);
        std::vector<double> values;
        for (std::size_t row = 1; row < table_.rows(); ++row) {
            const std::optional<double> value = number_with_either_mark(table_.field(row, column));
            if (!value) throw InputError(table_.place_of(row, column), "this is no number. Correct it.");
            values.push_back(*value);
        }
        return values;
    }

    /// What turns a column into some unit, if it states its own. One in brackets must be known.
    [[nodiscard]] std::optional<double> factor_to(std::size_t column, std::string_view wanted) const {
        static const std::map<std::string_view, std::map<std::string, double>> factors = {
            {"mV", {{"v", 1e3}, {"mv", 1}, {"uv", 1e-3}, {"µv", 1e-3}, {"μv", 1e-3}, {"nv", 1e-6}}},
            {"ms",
             {{"min", 6e4},
              {"s", 1e3},
              {"sec", 1e3},
              {"seconds", 1e3},
              {"ms", 1},
              {"msec", 1},
              {"milliseconds", 1},
              {"us", 1e-3},
              {"µs", 1e-3},
              {"μs", 1e-3}}}};
        const std::string& heading =
            has_unit_row_ ? std::string(table_.field(0, column)) : table_.header()[column];
        const std::size_t mark = heading.find_last_of("([_ ");
        std::string name =
            lower_case(without_quotes(heading.substr(mark == std::string::npos ? 0 : mark + 1)));
        if (name.starts_with("time")) name.erase(0, 4);
        if (const auto found = factors.at(wanted).find(name); found != factors.at(wanted).end())
            return found->second;
        if (wanted == "ms" &&
            (has_unit_row_ || heading.find_first_of("([") != std::string::npos || name.starts_with("sample")))
            throw InputError(table_.heading_place(column),
                             "its unit is no time. Give it in ms or s, or give fit.rate.");
        return std::nullopt;
    }

    /// Or else clock times, say.
    [[nodiscard]] bool starts_with_number(std::size_t column) const {
        return number_with_either_mark(table_.field(first_row(), column)).has_value();
    }

private:
    const TextTable& table_;
    bool has_unit_row_;
};

std::vector<double> read_times_ms(const TextTable& table, const SignalColumns& columns,
                                  std::optional<double> rate_Hz) {
    const auto found = std::ranges::find_if(table.header(), [](const std::string& heading) {
        const std::vector<std::string> words = telling_words(without_quotes(plain_name(heading)));
        return !words.empty() && is_in_list(words[0], "t time times timems timestamp elapsed ms sec seconds");
    });
    const auto column = static_cast<std::size_t>(found - table.header().begin());
    const bool has_times = found != table.header().end() && columns.starts_with_number(column);
    if (!has_times && !rate_Hz)
        throw InputError(table.header_place(),
                         "no column has the times as numbers. Add one named time_ms, or give fit.rate, such "
                         "as \"500 Hz\".");
    std::vector<double> times =
        has_times ? columns.numbers(column) : std::vector<double>(table.rows() - columns.first_row());
    if (rate_Hz) {
        // Rounded times still tell the start, in whatever unit they have.
        const double span_ms = 1000 * static_cast<double>(times.size() - 1) / *rate_Hz;
        const double first_ms = times.back() > times[0] ? times[0] * span_ms / (times.back() - times[0]) : 0;
        for (std::size_t row = 0; row < times.size(); ++row)
            times[row] = first_ms + 1000 * static_cast<double>(row) / *rate_Hz;
        return times;
    }
    if (const auto fall = std::ranges::adjacent_find(times, std::greater_equal()); fall != times.end())
        throw InputError(table.place_of(columns.first_row() + (fall - times.begin()) + 1, column),
                         "the times do not rise here. If they are rounded, give fit.rate.");
    // No ECG is sampled over 20,000 times a second, or less than 20 times.
    const bool seems_seconds = times.back() - times.front() < 0.05 * static_cast<double>(times.size());
    const double factor = columns.factor_to(column, "ms").value_or(seems_seconds ? 1000 : 1);
    for (double& time : times) time *= factor;
    return times;
}

/// Of leads that state no unit. An ECG is about a millivolt high.
double likely_factor_to_mV(const std::map<std::string, std::vector<double>>& leads) {
    double height = 0;
    for (const auto& [name, values] : leads)
        height = std::max(height, std::ranges::max(values) - std::ranges::min(values));
    return height > 50 ? 1e-3 : height < 0.02 ? 1e3 : 1;
}

}  // namespace

RecordedEcg read_ecg_table(const std::filesystem::path& path, const Place& named_at,
                           std::span<const std::string> leads, std::optional<double> rate_Hz) {
    const TextTable table(path, named_at, {},
                          [&](const std::string& heading) { return lead_named(heading, leads).has_value(); });
    RecordedEcg ecg{.file = path.string(), .headings = table.header()};
    std::map<std::string, std::size_t> column_of;
    for (std::size_t column = 0; column < table.header().size(); ++column) {
        const std::optional<std::string> lead = lead_named(table.header()[column], leads);
        if (lead && !column_of.emplace(*lead, column).second)
            throw InputError(table.heading_place(column), "two columns are of the lead {}. Remove one.",
                             *lead);
    }
    if (column_of.empty()) return ecg;
    if (table.rows() < 3)
        throw InputError(table.header_place(), "it has too few samples. Give a whole beat.");
    const SignalColumns columns(table, column_of.begin()->second);
    ecg.times_ms = read_times_ms(table, columns, rate_Hz);
    std::erase_if(ecg.times_ms, [first_ms = ecg.times_ms[0]](double time_ms) {
        return time_ms > first_ms + RecordedEcg::longest_ms;
    });
    for (const auto& [lead, column] : column_of)
        (ecg.leads_mV[lead] = columns.numbers(column)).resize(ecg.times_ms.size());
    const double likely = likely_factor_to_mV(ecg.leads_mV);
    for (const auto& [lead, column] : column_of) {
        const double factor = columns.factor_to(column, "mV").value_or(likely);
        for (double& value : ecg.leads_mV[lead]) value *= factor;
    }
    return ecg;
}

}  // namespace tecido
