#include "studies/trial/drug_tables.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"
#include "base/text.hpp"
#include "studies/trial/sample_columns.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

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
                                              : SampleRows{read_samples(table, true).blocks};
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

/// Of several, that of the free drug.
std::size_t find_cmax(const TextTable& table) {
    std::vector<std::size_t> named;
    const auto says = [&](std::size_t column, std::string_view word) {
        return lower_case(table.header()[column]).find(word) != std::string::npos;
    };
    for (std::size_t column = 0; column < table.header().size(); ++column) {
        if (says(column, "cmax")) named.push_back(column);
    }
    if (named.empty()) {
        if (const std::optional<std::size_t> fda = table.find_column("therapeutic")) return *fda;
        throw InputError(table.header_place(),
                         "no column has the free therapeutic concentration. Add one, as in drug,cmax_nM.");
    }
    if (named.size() > 1)
        std::erase_if(named,
                      [&](std::size_t column) { return !says(column, "free") && !says(column, "unbound"); });
    if (named.size() != 1)
        throw InputError(table.header_place(),
                         "several columns have a Cmax. Head that of the free drug as in free_cmax_nM.");
    return named[0];
}

std::vector<double> read_cmax_nM(const TextTable& table, std::size_t column, double factor) {
    std::vector<double> values = table.numbers(column);
    for (std::size_t row = 0; row < values.size(); ++row) {
        if (values[row] < 0) throw InputError(table.place_of(row, column), "it is negative. Correct it.");
        values[row] *= factor;
    }
    return values;
}

/// A column that is passed over may have been meant to count.
void mention_other_columns(const TextTable& table, const std::set<std::size_t>& used) {
    std::vector<std::string> others;
    for (std::size_t column = 0; column < table.header().size(); ++column) {
        const std::string name = plain_name(table.header()[column]);
        if (name.ends_with("unit") || name.ends_with("units"))
            throw InputError(table.heading_place(column),
                             "units belong in the headings, as in hERG_IC50 [uM]. Move them there, and "
                             "remove this column.");
        if (!used.contains(column) && table.is_numeric(column)) others.push_back(table.header()[column]);
    }
    if (!others.empty())
        warn(table.header_place(),
             "these columns are not used: {}. A Hill coefficient is headed as in hERG_h.", join(others));
}

/// An empty IC50 means no block, which is seldom meant for all channels, or for only some samples.
void mention_gaps(const Drug& drug, const Place& place) {
    const auto is_empty = [](const Drug::Hill& sample) { return std::isnan(sample.ic50_nM); };
    bool blocks = !drug.bindings.empty();
    for (const auto& [channel, samples] : drug.blocks) {
        const auto gaps = std::ranges::count_if(samples, is_empty);
        blocks = blocks || gaps < std::ssize(samples);
        if (gaps > 0 && gaps < std::ssize(samples))
            warn(place, "{} of the {} samples of {} have no IC50 for {}, and do not block it.", gaps,
                 samples.size(), drug.name, channel);
    }
    if (!blocks) warn(place, "{} has no IC50, so it is scored as no drug at all.", drug.name);
}

std::vector<Drug> read_list(const NamedFile& list) {
    const TextTable table(list.path, list.named_at, {"drug", "compound", "name"});
    table.require_rows("drug");
    const std::size_t names = table.required_column(table.find_column("drug")       ? "drug"
                                                    : table.find_column("compound") ? "compound"
                                                    : table.find_column("name")     ? "name"
                                                                                    : "drug",
                                                    "drug,cmax_nM");
    const std::optional<std::size_t> risks =
        table.find_column("risk") ? table.find_column("risk") : table.find_column("cipa");
    const std::optional<std::size_t> sets = table.find_column("set");
    const std::size_t cmax = find_cmax(table);
    // FDA's own heading has no unit.
    const double nM_per_cmax =
        lower_case(table.header()[cmax]) == "therapeutic" ? 1 : nM_per_unit(table, cmax, std::nullopt);
    const std::vector<double> cmax_nM = read_cmax_nM(table, cmax, nM_per_cmax);
    SampleRows rows = read_samples(table, std::abs(nM_per_cmax - 1) < 1e-9);
    rows.columns.insert({names, cmax, risks.value_or(cmax), sets.value_or(cmax)});
    mention_other_columns(table, rows.columns);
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
        if (drug.samples > 0) mention_gaps(drug, {list.path.string()});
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
