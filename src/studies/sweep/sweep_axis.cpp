#include "studies/sweep/sweep_axis.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "case/section.hpp"
#include "studies/amount.hpp"

namespace tecido {

namespace {

Amount required_amount(const Setting& setting) {
    if (const std::optional<Amount> amount = amount_of(setting)) return *amount;
    throw InputError(setting.place,
                     "a range needs numbers or quantities, such as \"150 ms\". Otherwise give a list.");
}

std::vector<Setting> read_range(Setting table) {
    TECIDO_KEYS(table, from, to, step, count);
    const Amount first = required_amount(from.required(R"("150 ms")"));
    const auto in_unit = [&](const Setting& setting) {
        return required_amount(setting).in_unit_of(first, setting.place);
    };
    const double span = in_unit(to.required(R"("250 ms")")) - first.value;
    double steps = 0;
    double increment = 0;
    if (count) {
        step.refuse_if_given("with a count this would not be used. Remove one.");
        steps = static_cast<double>(as_integer(*count, 2, most_sweep_runs) - 1);
        increment = span / steps;
    } else {
        increment = std::copysign(in_unit(step.required(R"("10 ms")")), span);
        steps = std::floor(span / increment + 1e-9);
        if (!(steps < most_sweep_runs))
            throw InputError(step->place, "it gives over {} values. Give a longer step.",
                             format_count(most_sweep_runs));
    }
    std::vector<Setting> values(static_cast<std::size_t>(steps) + 1, *from);
    for (std::size_t index = 0; index < values.size(); ++index) {
        double value = first.value + static_cast<double>(index) * increment;
        if (std::abs(value) < 1e-9 * std::abs(increment)) value = 0;
        const std::string digits = fmt::format("{:.12g}", value);
        if (from->kind == Setting::Kind::number) values[index].number = parse_number(digits).value_or(value);
        if (from->kind == Setting::Kind::text) values[index].text = digits + first.ending;
    }
    return values;
}

std::string label_of(const Setting& value) {
    std::vector<std::string> parts;
    std::ranges::transform(value.items, std::back_inserter(parts), label_of);
    for (const auto& [name, member] : value.members) parts.push_back(name + " = " + label_of(member));
    switch (value.kind) {
        case Setting::Kind::text: return value.text;
        case Setting::Kind::number: return fmt::format("{}", value.number);
        case Setting::Kind::boolean: return value.number != 0 ? "true" : "false";
        case Setting::Kind::list: return "[" + join(parts) + "]";
        case Setting::Kind::table: break;
    }
    return "{" + join(parts) + "}";
}

const Setting* find_setting(const Setting& root, std::span<const std::string> path) {
    if (path.empty()) return &root;
    const auto member = root.members.find(path[0]);
    return member == root.members.end() ? nullptr : find_setting(member->second, path.subspan(1));
}

void collect_axes(const Setting& setting, const std::vector<std::string>& path, const Setting& root,
                  std::vector<SweepAxis>& axes) {
    if (setting.kind == Setting::Kind::table && (path.empty() || !setting.members.contains("from") ||
                                                 setting.members.at("from").kind == Setting::Kind::list ||
                                                 setting.members.at("from").kind == Setting::Kind::table)) {
        for (const auto& [name, member] : setting.members) {
            // "a.b" means a.b, unless the case has something of that very name.
            std::vector<std::string> longer = path;
            longer.push_back(name);
            if (find_setting(root, longer) == nullptr) {
                longer.pop_back();
                for (const std::string_view part : split(name, '.')) longer.emplace_back(part);
            }
            collect_axes(member, longer, root, axes);
        }
        return;
    }
    if (path.empty() || (setting.kind != Setting::Kind::table && setting.items.empty()))
        throw InputError(
            setting.place,
            "give each key a list of values, as in time.end = [\"1 s\", \"2 s\"], or a range: {{ from "
            "= 1, to = 5, step = 1 }}.");
    if (path[0] == "sweep") throw InputError(setting.place, "a sweep cannot vary itself. Remove this.");
    axes.push_back(
        {path, setting.kind == Setting::Kind::list ? setting.items : read_range(setting), setting.place});
}

void set_place_key(Setting& setting, const std::string& key) {
    setting.place.key = key;
    for (Setting& item : setting.items) set_place_key(item, key);
    for (auto& [name, member] : setting.members) set_place_key(member, fmt::format("{}.{}", key, name));
}

}  // namespace

std::string SweepAxis::key() const { return join(path, "."); }

std::string SweepAxis::label(std::size_t index) const { return label_of(values[index]); }

std::optional<SweepAxis::Numbers> SweepAxis::numbers() const {
    const std::optional<Amount> first = amount_of(values[0]);
    if (!first) return std::nullopt;
    Numbers numbers{.unit = first->unit()};
    try {
        for (const Setting& value : values)
            numbers.values.push_back(required_amount(value).in_unit_of(*first, place));
    } catch (const InputError&) {
        return std::nullopt;  // as with "auto" among steps
    }
    return numbers;
}

void SweepAxis::assign(std::size_t index, Setting& root) const {
    Setting* target = &root;
    std::string reached;
    for (const std::string& name : path) {
        if (target->kind != Setting::Kind::table)
            throw InputError(place, "{} is a value, so it has no key {}. Vary it whole.", reached, name);
        reached += (reached.empty() ? "" : ".") + name;
        target = &target->members.try_emplace(name, Setting{.place = {place.file, place.line, reached}})
                      .first->second;
    }
    *target = values[index];
    set_place_key(*target, reached);
}

std::vector<SweepAxis> read_axes(const Setting& vary, const Setting& root) {
    std::vector<SweepAxis> given;
    collect_axes(vary, {}, root, given);
    const auto is_typed = [](const SweepAxis& axis) { return axis.values[0].from_command_line; };
    std::ranges::sort(given, {},
                      [&](const SweepAxis& axis) { return std::pair(axis.path, !is_typed(axis)); });
    std::vector<SweepAxis> axes;
    for (SweepAxis& axis : given) {
        if (!axes.empty() && axes.back().path == axis.path) {
            if (is_typed(axes.back()) && !is_typed(axis)) continue;
            throw InputError(axis.place, "this key is varied twice. Give it once.");
        }
        const Setting* fixed = find_setting(root, axis.path);
        if (fixed == nullptr || !fixed->from_command_line || is_typed(axis)) axes.push_back(std::move(axis));
    }
    for (SweepAxis& axis : axes) {
        const auto ends_alike = [&](const SweepAxis& other) {
            return ("." + other.key()).ends_with("." + axis.short_key);
        };
        axis.short_key = axis.path.back();
        for (auto part = axis.path.rbegin() + 1;
             part != axis.path.rend() && std::ranges::count_if(axes, ends_alike) > 1; ++part)
            axis.short_key = fmt::format("{}.{}", *part, axis.short_key);
    }
    return axes;
}

std::string as_override(const std::string& variation) {
    const std::size_t sign = variation.find('=');
    const std::string_view values =
        sign == std::string::npos ? "" : trim(std::string_view(variation).substr(sign + 1));
    if (values.empty())
        throw InputError({"--vary"}, "\"{}\" is not KEY=VALUES. Write it like time.step=0.01ms,0.02ms.",
                         variation);
    if (values.starts_with('[') || values.starts_with('{')) return "sweep.vary." + variation;
    Setting table;
    Setting& list = table.members["list"] = Setting::of(std::vector<Setting>{});
    for (const std::string_view value : split(values, ',')) {
        Setting one;
        override_setting(one, fmt::format("value={}", trim(value)));
        list.items.push_back(one.members["value"]);
    }
    const std::string toml = format_settings(table);
    return fmt::format("sweep.vary.{}{}", variation.substr(0, sign), toml.substr(toml.find('=')));
}

}  // namespace tecido
