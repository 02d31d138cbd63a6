#include "app/case/population.hpp"

#include <algorithm>
#include <cmath>

#include "app/case/case_sections.hpp"
#include "base/log.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "io/tables/table_reader.hpp"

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
        if (!name.starts_with(std::string(word) + ".")) continue;
        column.setting.kind = kind;
        name.remove_prefix(std::string_view(word).size() + 1);
        break;
    }
    column.setting.variable = name;
    if (const std::vector<std::string_view> parts = split(name, '.');
        parts.size() == 3 && parts[0] == "drug" && parts[2] == "concentration") {
        column.setting.kind = VariableSetting::Kind::dose;
        column.setting.drug = parts[1];
    }
    return column;
}

/// Whether a column is of remarks: no cell even starts as a number does, and its heading is a plain word.
bool holds_remarks(const TextTable& table, std::size_t column) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
        if (table.field(row, column).find_first_of("0123456789+-.,#") == 0) return false;
    }
    return table.header()[column].find_first_of(".[(") == std::string::npos && !table.is_numeric(column);
}

void read_table(const std::filesystem::path& path, const Place& named_at, Population& into) {
    const TextTable table(path, named_at);
    into.size = table.rows();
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
        into.columns.push_back(make_column(heading, table.header_place()));
        into.columns.back().values = table.numbers(index);
    }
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

std::vector<double> Population::values_of(const Field& field) const {
    std::vector<Site> sites(size);
    if (!field.is_uniform()) {
        const std::vector<double>& values =
            std::ranges::find(columns, field.place().key, &Column::heading)->values;
        for (std::size_t member = 0; member < size; ++member) sites[member].position_mm[0] = values[member];
    }
    return field.at(sites);
}

Population read_population(Setting& table, const std::filesystem::path& folder) {
    Population population;
    if (Section(table, "table size seed parameters scale initial").find("table") != nullptr) {
        Setting& file = Section(table, "").required("table", "");
        if (table.members.size() > 1)
            throw InputError(file.place,
                             "a population comes from a table or from sampling. Remove the other keys.");
        read_table(read_path(file, folder), file.place, population);
    } else {
        Section section(table, "");
        population.size = as_integer(section.required("size", "1000"), 1, most_members);
        const std::uint64_t seed = read_seed(section);
        for (const auto& kind : variable_tables) {
            if (const Setting* variables = section.find(kind.first))
                read_samples(*variables, kind.first, seed, population);
        }
    }
    for (const Population::Column& column : population.columns) {
        if (column.setting.kind == VariableSetting::Kind::scale && std::ranges::min(column.values) < 0) {
            warn(fmt::format("{}: some members have a negative scale, which reverses what it scales.",
                             column.setting.value.field.place().text()));
        }
    }
    if (population.columns.empty()) {
        throw InputError(table.place,
                         "nothing varies. Name a variable, as in scale.gKr = {{ uniform = [0.5, 2] }}, or a "
                         "column scale.gKr.");
    }
    return population;
}

}  // namespace tecido
