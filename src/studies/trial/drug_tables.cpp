#include "studies/trial/drug_tables.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/tables/table_reader.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// The samples of a table, by its rows.
struct SampleRows {
    std::map<std::string, std::vector<Drug::Hill>> blocks;
    std::vector<Drug::Binding> bindings;  ///< with NaN in a row that has none
};

/// A heading may end in its unit, whose letter case is not to be trusted.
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

std::vector<Drug::Hill> read_hill(const TextTable& table, std::size_t column, const std::string& channel) {
    std::optional<std::size_t> steepness = table.find_column(channel + "_h");
    if (!steepness) steepness = table.find_column(channel + "_hill");
    const std::vector<double> coefficients =
        steepness ? table.numbers(*steepness, true) : std::vector(table.rows(), 1.0);
    const double factor = nM_per_unit(table, column, 1);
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

SampleRows read_samples(const TextTable& table) {
    SampleRows rows;
    for (std::size_t column = 0; column < table.header().size(); ++column) {
        const std::string name = plain_name(table.header()[column]);
        const std::size_t end = name.find("ic50");
        if (end == std::string::npos) continue;
        if (end < 2 || (name[end - 1] != '_' && name[end - 1] != ' ') ||
            name.find("pic50") != std::string::npos)
            throw InputError(
                table.heading_place(column),
                "this names no channel's IC50. Head it as in hERG_IC50, and give concentrations.");
        const std::string channel = name.substr(0, end - 1);
        if (!rows.blocks.emplace(channel == "ikr" ? "herg" : channel, read_hill(table, column, channel))
                 .second)
            throw InputError(table.heading_place(column),
                             "another column has this channel's IC50 too. Remove one.");
    }
    if (table.find_column("kmax")) rows.bindings = read_bindings(table);
    return rows;
}

void add_sample(const SampleRows& rows, std::size_t row, Drug& drug) {
    for (const auto& [channel, samples] : rows.blocks) drug.blocks[channel].push_back(samples[row]);
    if (!rows.bindings.empty() && !std::isnan(rows.bindings[row][0]))
        drug.bindings.push_back(rows.bindings[row]);
}

/// In any letter case. Empty if there is none.
fs::path find_entry(const fs::path& folder, const std::string& name) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (lower_case(entry.path().filename().string()) == lower_case(name)) return entry.path();
    }
    return {};
}

void read_own_folder(const NamedFile& samples, Drug& drug) {
    const fs::path folder = find_entry(samples.path, drug.name);
    for (const bool is_of_binding : {false, true}) {
        const fs::path file = find_entry(folder, is_of_binding ? "boot_pars.csv" : "IC50_samples.csv");
        if (file.empty()) continue;
        const TextTable table(file, samples.named_at);
        table.require_rows("sample");
        const SampleRows rows = is_of_binding ? SampleRows{.bindings = read_bindings(table)}
                                              : SampleRows{read_samples(table).blocks};
        if (!is_of_binding && rows.blocks.empty())
            throw InputError(table.header_place(),
                             "no column has an IC50. Head them as in hERG_IC50,hERG_h.");
        is_of_binding ? drug.bindings.clear() : drug.blocks.clear();
        for (std::size_t row = 0; row < table.rows(); ++row) add_sample(rows, row, drug);
    }
}

/// The fewest of any of its lists that has several.
std::size_t count_samples(const Drug& drug) {
    std::set<std::size_t> sizes = {drug.bindings.size()};
    for (const auto& entry : drug.blocks) sizes.insert(entry.second.size());
    return *sizes.rbegin() < 2 ? *sizes.rbegin() : *sizes.upper_bound(1);
}

std::optional<int> read_risk(const TextTable& table, std::size_t row, std::size_t column) {
    const std::string text = lower_case(table.field(row, column));
    if (text.empty() || is_in_list(text, "na unknown ? -")) return std::nullopt;
    for (int risk = 0; risk < std::ssize(risk_names); ++risk) {
        if (text == risk_names.at(risk) || parse_number(text) == risk) return risk;
    }
    throw InputError(table.place_of(row, column),
                     "\"{}\" is no class of risk. Give low, intermediate or high, or leave it empty.",
                     table.field(row, column));
}

std::vector<double> read_cmax_nM(const TextTable& table) {
    const auto& header = table.header();
    const auto named = std::ranges::find_if(header, [](const std::string& heading) {
        return lower_case(heading).find("cmax") != std::string::npos;
    });
    // FDA's own heading has no unit.
    const std::optional<std::size_t> fda =
        named == header.end() ? table.find_column("therapeutic") : std::nullopt;
    if (!fda && named == header.end())
        throw InputError(table.header_place(),
                         "no column has the free therapeutic concentration. Add one, as in drug,cmax_nM.");
    const std::size_t column = fda.value_or(named - header.begin());
    const double factor =
        fda && lower_case(header[column]) == "therapeutic" ? 1 : nM_per_unit(table, column, std::nullopt);
    std::vector<double> values = table.numbers(column);
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (values[row] < 0) throw InputError(table.place_of(row, column), "it is negative. Correct it.");
        values[row] *= factor;
    }
    return values;
}

std::vector<Drug> read_list(const NamedFile& list) {
    const TextTable table(list.path, list.named_at, {"drug"});
    table.require_rows("drug");
    const std::size_t names = table.required_column(
        table.find_column("name") && !table.find_column("drug") ? "name" : "drug", "drug,cmax_nM");
    const std::optional<std::size_t> risks =
        table.find_column("risk") ? table.find_column("risk") : table.find_column("cipa");
    const std::optional<std::size_t> sets = table.find_column("set");
    const std::vector<double> cmax_nM = read_cmax_nM(table);
    const SampleRows rows = read_samples(table);
    std::vector<Drug> drugs;
    std::map<std::string, std::pair<std::size_t, std::size_t>>
        known;  // each one's place, and its rows so far
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const Drug own{std::string(table.field(row, names)), cmax_nM[row],
                       risks ? read_risk(table, row, *risks) : std::nullopt,
                       !sets || lower_case(table.field(row, *sets)) == "training"};
        if (own.name.empty())
            throw InputError(table.place_of(row, names),
                             "the drug has no name. Give it one in each of its rows.");
        auto& [place, count] = known.try_emplace(lower_case(own.name), drugs.size(), 0).first->second;
        Drug& drug = count++ == 0 ? drugs.emplace_back(own) : drugs[place];
        add_sample(rows, row, drug);
        if (drug.cmax_nM != own.cmax_nM || (own.known_risk && drug.known_risk != own.known_risk) ||
            (!drug.bindings.empty() && drug.bindings.size() != count))
            throw InputError(table.place_of(row, names),
                             "an earlier row gives this drug another Cmax, another risk or another kind of "
                             "hERG block. Make them agree, or rename one.");
    }
    return drugs;
}

}  // namespace

double Drug::unblocked(const std::string& channel, std::size_t sample, double concentration_nM) const {
    const auto found = blocks.find(channel);
    if (found == blocks.end()) return 1;
    const auto& [ic50_nM, coefficient] = found->second[sample % found->second.size()];
    return std::isnan(ic50_nM) ? 1 : 1 / (1 + std::pow(concentration_nM / ic50_nM, coefficient));
}

std::vector<Drug> read_drugs(const NamedFile& list, const std::optional<NamedFile>& samples) {
    if (std::error_code ignored; samples && !fs::is_directory(samples->path, ignored))
        throw InputError(samples->named_at, "{} is no folder. Give the one that has a folder for each drug.",
                         samples->path.string());
    std::vector<Drug> drugs;
    std::vector<std::string> lacking;
    for (Drug& drug : read_list(list)) {
        if (samples) read_own_folder(*samples, drug);
        drug.samples = count_samples(drug);
        drug.samples == 0 ? lacking.push_back(drug.name) : drugs.push_back(std::move(drug));
    }
    if (drugs.empty())
        throw InputError(samples.value_or(list).named_at,
                         "no drug has an IC50. Give the list columns such as hERG_IC50, or give "
                         "trial.samples a folder with DRUG/IC50_samples.csv for each drug.");
    if (!lacking.empty())
        warn(samples.value_or(list).named_at, "these drugs have no samples, and are left out: {}.",
             join(lacking));
    return drugs;
}

}  // namespace tecido
