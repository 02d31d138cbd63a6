#include "studies/trial/sample_columns.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace tecido {

namespace {

/// In lower case, without a unit, and with one underscore between two words.
std::string words_of(std::string_view heading) {
    std::string name = plain_name(heading);
    std::ranges::replace(name, '_', ' ');
    std::vector<std::string> words;
    for (const std::string_view word : split(name, ' ')) {
        if (!word.empty()) words.emplace_back(word);
    }
    return join(words, "_");
}

/// The column of a channel's Hill coefficient. That of the only channel need not name it.
std::optional<std::size_t> find_steepness(const TextTable& table, const std::string& channel, bool is_alone) {
    for (std::size_t column = 0; column < table.header().size(); ++column) {
        const std::string name = words_of(table.header()[column]);
        for (const char* word :
             {"h", "nh", "n_h", "hill", "hill_coefficient", "hill_coeff", "hill_coef", "hill_slope"}) {
            if (name == channel + "_" + word || name == word + ("_" + channel) || (is_alone && name == word))
                return column;
        }
    }
    return std::nullopt;
}

std::vector<Drug::Hill> read_hill(const TextTable& table, std::size_t column,
                                  std::optional<std::size_t> steepness, double factor) {
    const std::vector<double> coefficients =
        steepness ? table.numbers(*steepness, true) : std::vector(table.rows(), 1.0);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        if (const std::string_view text = table.field(row, column);
            text.starts_with('>') || is_in_list(lower_case(text), "nd n.d. nt"))
            throw InputError(
                table.place_of(row, column),
                "\"{}\" is no IC50. Leave it empty if the drug does not block, or give an estimate.", text);
    }
    std::vector<Drug::Hill> samples;
    for (const double ic50 : table.numbers(column, true)) {
        const std::size_t row = samples.size();
        const double coefficient = std::isnan(coefficients[row]) ? 1 : coefficients[row];
        if (ic50 < 0 || (ic50 > 0 && coefficient <= 0))
            throw InputError(
                table.place_of(row, ic50 < 0 ? column : steepness.value_or(column)),
                "it is not positive. Correct it, or leave the IC50 empty if the drug does not block.");
        // FDA's tables have 0 for a channel that is not blocked.
        samples.push_back({ic50 > 0 ? ic50 * factor : NAN, coefficient});
    }
    return samples;
}

}  // namespace

std::string channel_of(std::string_view name) {
    std::string own = words_of(name);
    for (const auto& [channel, names] : {std::pair{"herg", "ikr kv11.1"},
                                         {"ical", "cav1.2 ica"},
                                         {"ina", "nav1.5 nav1.5_peak peak_nav1.5 ina_peak peak_ina"},
                                         {"inal", "nav1.5_late late_nav1.5 ina_late late_ina"},
                                         {"iks", "kv7.1 kvlqt1"},
                                         {"ito", "kv4.3"},
                                         {"ik1", "kir2.1"}}) {
        if (is_in_list(own, names)) return channel;
    }
    return own;
}

double nM_per_unit(const TextTable& table, std::size_t column, std::optional<double> usual) {
    const std::string& heading = table.header()[column];
    const Unit nM = parse_unit("nM");
    if (const std::optional<Unit> unit = parse_heading(heading, table.heading_place(column)).unit;
        unit && unit->converts_to(nM))
        return conversion_factor(*unit, nM);
    std::string last = lower_case(heading.substr(heading.find_last_of("_ ([") + 1));
    std::erase_if(last, [](char letter) { return letter == ')' || letter == ']'; });
    for (const auto& [name, factor] :
         {std::pair{"pm", 1e-3}, {"nm", 1.0}, {"um", 1e3}, {"µm", 1e3}, {"μm", 1e3}, {"mm", 1e6}}) {
        if (last == name) return factor;
    }
    if (usual && last.ends_with("ic50")) return *usual;
    throw InputError(table.heading_place(column),
                     "the heading has no unit of molar concentration. End it in one, such as _nM or [uM].");
}

std::vector<Drug::Binding> read_bindings(const TextTable& table) {
    std::vector<Drug::Binding> samples(table.rows());
    for (std::size_t at = 0; at < binding_names.size(); ++at) {
        const std::size_t column =
            table.required_column(lower_case(binding_names.at(at)), "Kmax,Ku,n,halfmax,Vhalf");
        for (std::size_t row = 0; const double value : table.numbers(column, true)) {
            if (at > 0 && std::isnan(value) != std::isnan(samples[row][0]))
                throw InputError(
                    table.place_of(row, column),
                    "the row has only some of the parameters of binding. Give all five, or none.");
            if (value < 0 && at + 1 < binding_names.size())
                throw InputError(table.place_of(row, column), "it is negative. Correct it.");
            samples[row++].at(at) = value;
        }
    }
    return samples;
}

SampleRows read_samples(const TextTable& table, bool is_nM_usual) {
    SampleRows rows;
    const auto curves = std::ranges::count_if(table.header(), [](const std::string& heading) {
        return words_of(heading).find("ic50") != std::string::npos;
    });
    for (std::size_t column = 0; column < table.header().size(); ++column) {
        const std::string name = words_of(table.header()[column]);
        const std::size_t end = name.find("ic50");
        if (end == std::string::npos) continue;
        if (end < 2 || name[end - 1] != '_')
            throw InputError(
                table.heading_place(column),
                "this names no channel's IC50. Head it as in hERG_IC50, and give concentrations.");
        const std::string channel = name.substr(0, end - 1);
        const std::optional<std::size_t> steepness = find_steepness(table, channel, curves == 1);
        const double factor = nM_per_unit(table, column, is_nM_usual ? std::optional(1.0) : std::nullopt);
        if (!rows.blocks.emplace(channel_of(channel), read_hill(table, column, steepness, factor)).second)
            throw InputError(table.heading_place(column),
                             "another column has this channel's IC50 too. Remove one.");
        rows.columns.insert({column, steepness.value_or(column)});
    }
    if (!table.find_column("kmax")) return rows;
    rows.bindings = read_bindings(table);
    for (const char* name : binding_names) rows.columns.insert(table.find_column(lower_case(name)).value());
    return rows;
}

}  // namespace tecido
