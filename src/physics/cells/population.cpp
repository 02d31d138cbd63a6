#include "physics/cells/population.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "case/case_sections.hpp"
#include "formats/tables/table_reader.hpp"

namespace tecido {

namespace {

constexpr std::int64_t most_members = 2'000'000;

/// Reads a heading such as "scale.gKr", "Ko [mM]" or "initial.Nai (mM)".
Population::Column make_column(const std::string& heading, Place place) {
    place.key = heading;
    Function x;
    x.outputs = {x.graph.input(0).id};
    Population::Column column{heading, {.value = {.field = {x, place}}}};
    const ColumnHeading parsed = parse_heading(heading, place);
    column.setting.value.unit = parsed.unit.value_or(Unit{});
    column.setting.value.has_units = parsed.unit.has_value();
    std::string_view name = parsed.name;
    for (const auto& [word, kind] : variable_tables) {
        if (!lower_case(name).starts_with(std::string(word) + ".")) continue;
        column.setting.kind = kind;
        name.remove_prefix(std::string_view(word).size() + 1);
        break;
    }
    column.setting.variable = name;
    if (const std::vector<std::string_view> parts = split(name, '.');
        parts.size() == 3 && lower_case(parts[0]) == "drug" && lower_case(parts[2]) == "concentration") {
        column.setting.kind = VariableSetting::Kind::dose;
        column.setting.drug = parts[1];
    }
    return column;
}

/// Whether a column is of remarks: no cell even starts as a number does, and its heading is a plain word.
bool holds_remarks(const TextTable& table, std::size_t column) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::string_view field = table.field(row, column);
        const bool is_failed_formula = field.starts_with('#') && field.find_first_of("0123456789") != 1;
        if (is_failed_formula || field.find_first_of("0123456789+-.,") == 0) return false;
    }
    return table.header()[column].find_first_of(".[(") == std::string::npos && !table.is_numeric(column);
}

/// Whether a text can only be a column's heading, and no title: "scale.gKr" or "Ko [mM]".
bool names_a_variable(const std::string& heading) {
    const std::string name = plain_name(heading);
    const std::string first = name.substr(0, name.find('.'));
    const bool has_table = first == "drug" || std::ranges::any_of(variable_tables, [&](const auto& table) {
                               return first == table.first;
                           });
    return !name.empty() && name.find(' ') == std::string::npos &&
           ((has_table && name.size() > first.size() + 1) || heading.ends_with("M]"));
}

void read_table(const std::filesystem::path& path, const Place& named_at, Population& into) {
    const TextTable table(path, named_at, {}, names_a_variable);
    into.size = table.rows();
    into.is_from_table = true;
    if (into.size == 0)
        throw InputError(table.header_place(), "no rows follow the header. Give a line for each member.");
    if (into.size > most_members)
        throw InputError(named_at, "the table has over {} rows. Split it.", format_count(most_members));
    for (std::size_t index = 0; index < table.header().size(); ++index) {
        const std::string& heading = table.header()[index];
        // R and pandas leave the heading of their row names empty.
        if ((heading.empty() && index == 0) || lower_case(heading) == "name") {
            into.names = table.texts(index);
            continue;
        }
        if (heading.empty() || holds_remarks(table, index)) {
            warn(fmt::format("{}: column {} is skipped, having no {}.", table.header_place().text(),
                             heading.empty() ? std::to_string(index + 1) : heading,
                             heading.empty() ? "heading" : "numbers"));
            continue;
        }
        into.add_column(heading, table.header_place(), table.numbers(index));
    }
}

/// The full name of the one variable that a name fits in another letter case, unless it fits one as it is.
std::string own_spelling(const Model& model, const std::string& name, const Place& place) {
    if (model.has(name)) return name;
    const std::string wanted = lower_case(name);
    std::set<std::string> fitting;
    for (const Variable& variable : model.variables) {
        const std::string own = lower_case(variable.name);
        if (own == wanted || own.ends_with("." + wanted) ||
            std::ranges::count(variable.labels, wanted, lower_case) > 0)
            fitting.insert(model.variables[model.find(variable.name, place)].name);
    }
    if (fitting.size() > 1) {
        throw InputError(place,
                         "in another letter case, \"{}\" fits several variables of {}. Give one of {}.", name,
                         model.source, join({fitting.begin(), fitting.end()}));
    }
    return fitting.empty() ? name : *fitting.begin();
}

Quantity read_quantity(const Setting& setting) {
    return setting.kind == Setting::Kind::number ? Quantity{setting.number}
                                                 : parse_quantity(as_text(setting), setting.place);
}

/// `name` is the key's path below `[population]`, and `setting` its one distribution.
Population::Column sample(const std::string& name, const std::string& distribution, const Setting& setting,
                          std::uint64_t seed, std::size_t size) {
    const int shape = as_choice({.kind = Setting::Kind::text, .text = distribution, .place = setting.place},
                                {"uniform", "normal", "log_uniform", "log_normal"});
    const bool is_normal = shape % 2 == 1;
    const bool is_logarithmic = shape >= 2;
    const std::span<const Setting> pair = as_list(setting, 2, 2);
    const Quantity first = read_quantity(pair[0]);
    const std::string unit = format_unit(first.unit);
    const double second = is_normal && is_logarithmic ? as_number(pair[1]) : as_quantity(pair[1], unit);
    if (second < (is_normal ? 0 : first.value) || (is_logarithmic && first.value <= 0)) {
        throw InputError(setting.place, "these are no {}{}. Correct them.",
                         is_normal ? "centre and spread" : "lowest and highest value",
                         is_logarithmic ? " of a positive quantity" : "");
    }
    Population::Column column = make_column(
        pair[0].kind == Setting::Kind::number ? name : fmt::format("{} [{}]", name, unit), setting.place);
    const CounterRandom random(seed, name);
    for (std::size_t member = 0; member < size; ++member) {
        const double draw = is_normal ? random.normal(member) : random.uniform(member);
        if (is_logarithmic) {
            column.values.push_back(first.value *
                                    std::exp(draw * (is_normal ? second : std::log(second / first.value))));
        } else {
            column.values.push_back(first.value + draw * (is_normal ? second : second - first.value));
        }
    }
    return column;
}

void read_samples(const Setting& table, const std::string& name, std::uint64_t seed, Population& into) {
    if (table.kind != Setting::Kind::table || table.members.empty()) {
        throw InputError(table.place, "this is no distribution. Give one, as in {{ uniform = [0.5, 2] }}.");
    }
    for (const auto& [key, member] : table.members) {
        if (member.kind == Setting::Kind::list && name.find('.') != std::string::npos) {
            into.columns.push_back(sample(name, key, member, seed, into.size));
        } else {
            read_samples(member, fmt::format("{}.{}", name, key), seed, into);
        }
    }
}

}  // namespace

void Population::add_column(const std::string& heading, const Place& place, std::vector<double> values) {
    columns.emplace_back(make_column(heading, place)).values = std::move(values);
}

std::vector<double> Population::values_of(const Field& field) const {
    std::vector<Site> sites(size);
    if (!field.is_uniform()) {
        const std::vector<double>& values =
            std::ranges::find(columns, field.place().key, &Column::heading)->values;
        for (std::size_t member = 0; member < size; ++member) sites[member].position_mm[0] = values[member];
    }
    return field.at(sites);
}

void Population::match_letter_case(const Model& model, std::vector<VariableSetting>& settings) const {
    if (!is_from_table) return;
    for (VariableSetting& setting : std::span(settings).last(columns.size())) {
        if (setting.kind != VariableSetting::Kind::dose) {
            setting.variable = own_spelling(model, setting.variable, setting.value.field.place());
            continue;
        }
        std::set<std::string> drugs;
        for (const VariableSetting& block : settings) {
            if (block.kind == VariableSetting::Kind::block &&
                lower_case(block.drug) == lower_case(setting.drug))
                drugs.insert(block.drug);
        }
        if (drugs.size() == 1) setting.drug = *drugs.begin();
    }
}

Population read_population(Setting& section, const std::filesystem::path& folder) {
    TECIDO_KEYS(section, table, size, seed, parameters, scale, initial);
    Population population;
    if (table) {
        if (section.members.size() > 1)
            throw InputError(table->place,
                             "a population comes from a table or from sampling. Remove the other keys.");
        read_table(read_path(*table, folder), table->place, population);
    } else {
        population.size = as_integer(size.required("1000"), 1, most_members);
        const std::uint64_t sample_seed = read_seed(seed);
        for (const Key& variables : {parameters, scale, initial}) {
            if (variables) read_samples(*variables, variables.name(), sample_seed, population);
        }
    }
    for (const Population::Column& column : population.columns) {
        if (column.setting.kind == VariableSetting::Kind::scale && std::ranges::min(column.values) < 0) {
            warn(fmt::format("{}: some members have a negative scale, which reverses what it scales.",
                             column.setting.value.field.place().text()));
        }
    }
    if (population.columns.empty()) {
        throw InputError(section.place,
                         "nothing varies. Name a variable, as in scale.gKr = {{ uniform = [0.5, 2] }}, or a "
                         "column scale.gKr.");
    }
    return population;
}

}  // namespace tecido
