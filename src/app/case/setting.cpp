#include "app/case/setting.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <sstream>

#include "base/text.hpp"

namespace tecido {

namespace {

constexpr std::size_t most_dots_in_a_key = 32;

std::string child_key(const Setting& parent, std::string_view name) {
    return parent.place.key.empty() ? std::string(name) : fmt::format("{}.{}", parent.place.key, name);
}

/// In these tables a key is a model's variable, and "ikr.gKr" means the same as ikr.gKr.
bool holds_variables(const Setting& table) {
    const std::string key = "." + table.place.key + ".";
    return std::ranges::any_of(
        std::array{".model.parameters.", ".model.scale.", ".model.initial.", ".block.",
                   ".population.parameters.", ".population.scale.", ".population.initial."},
        [&](const char* part) { return key.find(part) != std::string::npos; });
}

void read_table(const toml::table& table, Setting& into, bool overriding);

void read_value(const toml::node& node, Setting& into) {
    if (const toml::table* table = node.as_table()) {
        read_table(*table, into, false);
    } else if (const toml::array* array = node.as_array()) {
        into.kind = Setting::Kind::list;
        for (const toml::node& item : *array) {
            read_value(item, into.items.emplace_back(
                                 Setting{.place = into.place, .from_command_line = into.from_command_line}));
        }
    } else if (node.is_string()) {
        into.kind = Setting::Kind::text;
        into.text = node.as_string()->get();
    } else if (node.is_boolean()) {
        into.kind = Setting::Kind::boolean;
        into.number = node.as_boolean()->get() ? 1 : 0;
    } else {
        into.kind = Setting::Kind::number;
        into.number =
            node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.value_or(std::nan(""));
        if (!std::isfinite(into.number))
            throw InputError(into.place, "this is no finite number. Give a number or a text in quotes.");
    }
}

/// When `overriding`, the table is a path of single keys down to one value, which replaces any there.
void read_table(const toml::table& table, Setting& into, bool overriding) {
    const bool from_command_line = overriding || into.from_command_line;
    for (const auto& [key, node] : table) {
        const int line = from_command_line ? 0 : static_cast<int>(key.source().begin.line);
        const bool is_leaf = !node.is_table() || (overriding && node.as_table()->is_inline());
        const std::vector<std::string_view> names =
            holds_variables(into) ? split(key.str(), '.') : std::vector{key.str()};
        if (names.size() > most_dots_in_a_key)
            throw InputError({into.place.file, line}, "a key has too many parts. Shorten it.");
        Setting* target = &into;
        for (const std::string_view& name : names) {
            const Setting fresh{
                .place = {from_command_line ? "--set" : into.place.file, line, child_key(*target, name)},
                .from_command_line = from_command_line};
            const auto [entry, is_new] = target->members.try_emplace(std::string(name), fresh);
            target = &entry->second;
            const bool replaces = is_leaf && &name == &names.back();
            if (replaces && overriding) {
                *target = fresh;
            } else if (!is_new && (replaces || target->kind != Setting::Kind::table)) {
                throw InputError(fresh.place, "this already has a value. Give it once, and whole.");
            }
        }
        if (is_leaf) {
            read_value(node, *target);
        } else {
            read_table(*node.as_table(), *target, overriding);
        }
    }
}

/// The parser recurses on each part of a dotted key, so very long ones must not reach it.
void refuse_long_keys(std::string_view source, const std::string& file) {
    int line = 0;
    for (const std::string_view text : split(source, '\n')) {
        ++line;
        if (std::ranges::count(text, '.') > 2000)
            throw InputError({file, line}, "the line is too long. Break it up.");
    }
}

void write_value(const Setting& setting, const std::function<void(toml::node&&)>& put) {
    switch (setting.kind) {
        case Setting::Kind::text: put(toml::value(setting.text)); break;
        case Setting::Kind::boolean: put(toml::value(setting.number != 0)); break;
        case Setting::Kind::number:
            if (setting.number == std::floor(setting.number) && std::abs(setting.number) < 1e15) {
                put(toml::value(static_cast<std::int64_t>(setting.number)));
            } else {
                put(toml::value(setting.number));
            }
            break;
        case Setting::Kind::list: {
            toml::array array;
            for (const Setting& item : setting.items)
                write_value(item, [&](toml::node&& node) { array.push_back(std::move(node)); });
            put(std::move(array));
            break;
        }
        case Setting::Kind::table: {
            toml::table table;
            for (const auto& member : setting.members) {
                write_value(member.second,
                            [&](toml::node&& node) { table.insert(member.first, std::move(node)); });
            }
            put(std::move(table));
        }
    }
}

}  // namespace

Setting parse_settings(std::string_view toml, const std::string& file) {
    refuse_long_keys(toml, file);
    Setting root{.place = {file}};
    try {
        read_table(toml::parse(toml), root, false);
    } catch (const toml::parse_error& error) {
        throw InputError({file, static_cast<int>(error.source().begin.line)},
                         "this is not valid TOML ({}). Values with units and expressions go in quotes, as in "
                         "spacing = \"0.1 mm\".",
                         error.description());
    }
    return root;
}

void override_setting(Setting& root, const std::string& assignment) {
    refuse_long_keys(assignment, "--set");
    const std::size_t sign = assignment.find('=');
    const auto parsed = [&](const std::string& value) -> std::optional<toml::table> {
        try {
            return toml::parse(assignment.substr(0, sign) + "=" + value);
        } catch (const toml::parse_error&) {
            return std::nullopt;
        }
    };
    if (sign == std::string::npos || !parsed("0")) {
        throw InputError({"--set"}, "\"{}\" is not KEY=VALUE. Write it like time.end=\"20 ms\".", assignment);
    }
    const std::string value = assignment.substr(sign + 1);
    std::optional<toml::table> table = parsed(value);
    if (!table) {
        std::ostringstream quoted;
        quoted << toml::value(value);
        table = parsed(quoted.str());
    }
    if (!table)
        throw InputError({"--set"}, "the value of {} is not UTF-8 text. Type it again.",
                         assignment.substr(0, sign));
    read_table(*table, root, true);
}

std::string format_settings(const Setting& root) {
    std::ostringstream text;
    write_value(root, [&](toml::node&& table) {
        text << toml::toml_formatter(*table.as_table(), toml::format_flags::allow_unicode_strings) << '\n';
    });
    return text.str();
}

}  // namespace tecido
