#include "case/case_changes.hpp"

#include <algorithm>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "case/case_sections.hpp"
#include "case/section.hpp"
#include "formats/mesh_files.hpp"

namespace tecido {

namespace {

struct Value {
    std::vector<std::string> path;
    std::string shown;
    std::string meaning;          ///< the same however it is written
    std::set<std::string> names;  ///< in its expressions
};

/// By their keys.
using Values = std::map<std::string, Value>;

bool is_among(std::string_view word, std::string_view words) {
    return std::ranges::count(split(words, ' '), word) > 0;
}

void convert_to_base_units(Syntax& syntax) {
    for (Syntax& argument : syntax.arguments) convert_to_base_units(argument);
    const Unit unit = syntax.unit.value_or(Unit{});
    const Unit base{unit.exponents};
    // Twelve digits hide the rounding of the conversion.
    syntax.number = parse_number(fmt::format("{:.12g}", convert(syntax.number, unit, base))).value_or(0);
    syntax.unit = base.is_dimensionless() ? std::nullopt : std::optional(base);
}

/// What each of the arrays that came from Python holds, by its name, which the package may have made up.
using Arrays = std::map<std::string, std::string>;

void put_contents(Syntax& syntax, const Arrays& arrays, std::string& shown) {
    for (Syntax& argument : syntax.arguments) put_contents(argument, arrays, shown);
    auto array = arrays.find(syntax.name);
    if (array == arrays.end()) array = arrays.find(syntax.name.substr(0, syntax.name.rfind('_')));
    if (syntax.kind != Syntax::Kind::name || array == arrays.end()) return;
    shown += fmt::format(" ({})", array->second);
    syntax = {Syntax::Kind::call, array->second + syntax.name.substr(array->first.size())};
}

Value value_of(const Setting& setting, const Arrays& arrays) {
    Value value;
    if (setting.kind == Setting::Kind::list) {
        for (const Setting& item : setting.items) {
            Value part = value_of(item, arrays);
            value.shown += (&item == setting.items.data() ? "" : ", ") + part.shown;
            value.meaning += (&item == setting.items.data() ? "" : ", ") + part.meaning;
            value.names.merge(part.names);
        }
        value.shown = "[" + value.shown + "]";
        return value;
    }
    value.meaning = value.shown = setting.kind == Setting::Kind::number ? fmt::format("{}", setting.number)
                                  : setting.kind == Setting::Kind::boolean
                                      ? fmt::format("{}", setting.number != 0)
                                      : setting.text;
    if (setting.kind == Setting::Kind::boolean) return value;
    try {
        const auto as_syntax = [](const Quantity& given) {
            return Syntax{.number = given.value, .unit = given.unit};
        };
        Syntax syntax = looks_like_quantity(value.shown)
                            ? as_syntax(parse_quantity(value.shown))
                            : parse_expression(value.shown, {}, Grammar::case_file);
        convert_to_base_units(syntax);
        put_contents(syntax, arrays, value.shown);
        value.meaning = format_expression(syntax);
        value.names = names_in(syntax);
    } catch (const InputError&) {
        return value;  // a path or a choice
    }
    return value;
}

void collect(const Setting& setting, const std::vector<std::string>& path, const Arrays& arrays,
             Values& into) {
    if (setting.kind != Setting::Kind::table) (into[join(path, ".")] = value_of(setting, arrays)).path = path;
    for (const auto& [name, member] : setting.members) {
        std::vector<std::string> inner = path;
        inner.push_back(name);
        collect(member, inner, arrays, into);
    }
}

/// A case's values, to be compared with those of `other`. Files go by their names if either lacks their
/// content.
Values list_values(const Provenance& inputs, const Provenance& other) {
    Values values;
    Setting settings = inputs.settings;
    Arrays arrays;
    std::map<std::string, std::string> checksums = inputs.checksums();
    std::erase_if(settings.members["data"].members, [&](const auto& entry) {
        std::map<std::string, Setting> keys = entry.second.members;
        if (!std::filesystem::path(keys["file"].text)
                 .parent_path()
                 .filename()
                 .string()
                 .starts_with(array_prefix))
            return false;
        arrays[entry.first] = fmt::format(
            "array {} {}", other.files ? checksums["data." + entry.first + ".file"] : "", keys["unit"].text);
        return true;
    });
    collect(settings, {}, arrays, values);
    // Results that lack these keys had these values.
    std::erase_if(values, [](const auto& entry) {
        const auto& [key, value] = entry;
        return (key == "method.resolution" && value.shown == "grid") ||
               (key == "method.chemotaxis" && value.shown == "upwind") ||
               (is_among(key, "geometry.smooth geometry.weld") && value.shown == "false") ||
               (value.path.size() == 3 && value.path[0] == "region" && value.path[2] == "insulating" &&
                value.shown == "true");
    });
    for (const auto& [key, checksum] : (inputs.files ? inputs : other).checksums()) {
        const auto found = values.find(key);
        if (found == values.end()) continue;
        Value& value = found->second;
        value.shown = value.meaning = std::filesystem::path(value.shown).filename();
        value.names.clear();
        if (!inputs.files || !other.files) continue;
        value.shown += fmt::format(" (CRC-32 {})", checksum);
        value.meaning = checksum;
    }
    return values;
}

/// Those of a key, or of a table.
std::vector<const Value*> values_under(const Values& values, const std::string& key) {
    std::vector<const Value*> found;
    if (values.contains(key)) found.push_back(&values.at(key));
    for (auto next = values.lower_bound(key + ".");
         next != values.end() && next->first.starts_with(key + "."); ++next)
        found.push_back(&next->second);
    return found;
}

std::optional<std::string> first_difference(const std::map<std::string, std::string>& first,
                                            const std::map<std::string, std::string>& second) {
    const auto [left, right] = std::ranges::mismatch(first, second);
    if (left == first.end() && right == second.end()) return std::nullopt;
    return right == second.end() || (left != first.end() && left->first < right->first) ? left->first
                                                                                        : right->first;
}

/// What a case says of the time before a checkpoint.
class Past {
public:
    Past(const Provenance& inputs, const Provenance& other)
        : inputs_(inputs), other_(other), values_(list_values(inputs, other)) {}

    [[nodiscard]] const Values& values() const { return values_; }

    /// The keys that decide the state at time 0.
    [[nodiscard]] std::map<std::string, std::string> start() const {
        std::map<std::string, std::string> meanings;
        for (const auto& [key, value] : values_) {
            const bool is_in_region = value.path[0] == "region" && value.path.size() > 2;
            const auto path =
                std::span(value.path).subspan(is_in_region || value.path[0] == "purkinje" ? 2 : 0);
            // The values of a drug's block lie in a table.
            const auto is_initial = [&, &own = key](const Provenance& each) {
                return each.initial_parameter_keys.contains(own) ||
                       each.initial_parameter_keys.contains(own.substr(0, own.rfind('.')));
            };
            if (path.empty() ||
                !(path[0] == "prepace" || (path.size() > 2 && path[0] == "model" && path[1] == "initial") ||
                  (path.size() > 2 && path[0] == "species" && path[2] == "initial") || is_initial(inputs_) ||
                  is_initial(other_)))
                continue;
            meanings[key] = full_meaning(value);
            for (const char* extent : {"where", "tags", "fibrosis", "priority"}) {
                if (!is_in_region) break;
                for (const Value* own :
                     values_under(values_, fmt::format("region.{}.{}", value.path[1], extent)))
                    meanings[join(own->path, ".")] = full_meaning(*own);
            }
        }
        return meanings;
    }

    /// The key of each stimulus that has begun, by what it has done.
    [[nodiscard]] std::multimap<std::string, std::string> pulses(double at_ms) const {
        std::multimap<std::string, std::string> keys;
        Setting settings = inputs_.settings;
        for (auto [name, train] : read_pulse_trains({settings, "stimulus"}, at_ms)) {
            if (inputs_.first_starts_ms.contains(name)) train.start_ms = inputs_.first_starts_ms.at(name);
            const std::optional<double> last_ms = train.last_start_before(at_ms * (1 - 1e-12));
            if (!last_ms) continue;
            const bool repeats = *last_ms > train.start_ms;
            std::string text = fmt::format(
                "{:.12g} {:.12g} {:.12g} {:.12g}", train.start_ms, *last_ms, repeats ? train.period_ms : 0,
                repeats ? train.duration_ms : std::min(train.duration_ms, at_ms - train.start_ms));
            if (has_start_field(settings.members.at("stimulus").members.at(name)))
                text += "\nstart " + full_meaning(values_.at("stimulus." + name + ".start"));
            for (const Value* value : values_under(values_, "stimulus." + name)) {
                if (!is_among(value->path.back(), "start duration period count after interval") &&
                    value->meaning != "true")
                    text += fmt::format("\n{} {}", value->path.back(), full_meaning(*value));
            }
            keys.emplace(text, "stimulus." + name);
        }
        return keys;
    }

private:
    /// With that of the data and the anatomy that it draws on.
    [[nodiscard]] std::string full_meaning(const Value& value) const {
        std::string text = value.meaning;
        const auto add = [&](const std::string& table) {
            const std::vector<const Value*> found = values_under(values_, table);
            for (const Value* each : found) text += "\n" + each->meaning;
            return !found.empty();
        };
        bool reads_anatomy = value.path.back() == "tags";
        for (const std::string& name : value.names) {
            if (is_among(name, "x y z pi auto diffuse patchy")) continue;
            // A vector's component, or a table's row, adds an ending to its entry's name.
            std::string stem = name;
            while (!stem.empty() && !add("data." + stem))
                stem.erase(stem.find('_') == std::string::npos ? 0 : stem.rfind('_'));
            if (stem.empty()) reads_anatomy = true;
        }
        if (!reads_anatomy) return text;
        add("geometry.tag_array");
        const auto is_direction = [](const std::string& name) {
            return name.starts_with("fibre_") || name.starts_with("sheet_");
        };
        for (const Value* each :
             value.names.empty() ? std::vector<const Value*>() : values_under(values_, "ventricles")) {
            if (!is_among(each->path.at(1), "helix sheet_angle") ||
                std::ranges::any_of(value.names, is_direction))
                text += "\n" + each->meaning;
        }
        if (!inputs_.files || !other_.files) return text;
        for (const InputRecord& file : *inputs_.files) {
            if (file.key.starts_with("geometry.") &&
                (!value.names.empty() || kind_of_file(file.path) != FileKind::carp_fibres))
                text += fmt::format("\n{}", file.checksum);
        }
        return text;
    }

    const Provenance& inputs_;
    const Provenance& other_;
    Values values_;
};

void refuse_other_models(const Provenance& earlier, const Provenance& later, const std::string& file,
                         const std::string& remedy) {
    for (const auto& [key, states] : later.model_states) {
        const auto saved = earlier.model_states.find(key);
        if (saved == earlier.model_states.end()) continue;
        const std::optional<std::string> state = first_difference(saved->second, states);
        if (!state) continue;
        if (!saved->second.contains(*state) || !states.contains(*state))
            throw InputError({file, 0, key}, "the checkpoint is of a model with other states, such as {}. {}",
                             *state, remedy);
        throw InputError(
            {file, 0, key},
            "the initial value of {} has changed from {} to {}. That cannot act, since the states "
            "come from the checkpoint. {}",
            *state, saved->second.at(*state), states.at(*state), remedy);
    }
}

/// One column, or one map, must not hold the measurements of two settings.
void refuse_other_measures(const Values& earlier, const Values& later, double at_ms,
                           const std::string& file) {
    for (const auto& [key, value] : later) {
        const auto saved = earlier.find(key);
        if (saved == earlier.end() || saved->second.meaning == value.meaning) continue;
        if (value.path[0] == "probes" || (value.path[0] == "ecg" && key != "ecg.bipoles"))
            throw InputError(
                {file, 0, key},
                "it was {} until the checkpoint at {:.12g} ms, so one trace would mix the two. {}",
                saved->second.shown, at_ms,
                is_among(key, "ecg.conductivity ecg.radius ecg.electrodes") ? "Restore it."
                                                                            : "Give it a new name.");
        const auto from = later.find("output.measure_from");
        if (is_among(key, "output.measure_from output.activation_threshold") &&
            (from == later.end() || parse_quantity_in(from->second.shown, "ms") < at_ms * (1 - 1e-12)))
            throw InputError(
                {file, 0, key},
                "it was {} until the checkpoint, and earlier beats cannot be measured again. Restore "
                "it, or set output.measure_from to {:.12g} ms or later.",
                saved->second.shown, at_ms);
    }
}

}  // namespace

std::vector<Change> list_changes(const Provenance& earlier, const Provenance& later) {
    Values before = list_values(earlier, later);
    Values after = list_values(later, earlier);
    for (const auto& entry : before) after.try_emplace(entry.first);
    std::vector<Change> changes;
    for (const auto& [key, value] : after) {
        if (before[key].meaning != value.meaning) changes.push_back({key, before[key].shown, value.shown});
    }
    return changes;
}

bool changes_physics(const Change& change) {
    return !is_among(split(change.key, '.')[0], "format define output probes ecg reentry") &&
           !is_among(change.key, "time.end solver.max_iterations");
}

void refuse_past_changes(const Provenance& earlier, const Provenance& later, double at_ms,
                         const std::string& file, const std::string& remedy) {
    const Past before(earlier, later);
    const Past after(later, earlier);
    refuse_other_models(earlier, later, file, remedy);
    if (const std::optional<std::string> key = first_difference(before.start(), after.start()))
        throw InputError(
            {file, 0, *key},
            "this, or what it uses, has changed. It decides the state at time 0, so it cannot act "
            "from the checkpoint at {:.12g} ms. {}",
            at_ms, remedy);
    const std::array pulses = {after.pulses(at_ms), before.pulses(at_ms)};
    for (const auto& keys : pulses) {
        for (const auto& [done, key] : keys) {
            if (pulses[0].count(done) == pulses[1].count(done)) continue;
            throw InputError(
                {file, 0, key},
                "it has other pulses before the checkpoint at {:.12g} ms than the run that made it, "
                "and the past cannot change. Give later pulses a stimulus of their own. {}",
                at_ms, remedy);
        }
    }
    Values measures = before.values();
    measures.merge(list_values({.settings = earlier.former_sensors}, {}));
    if (at_ms > 0) refuse_other_measures(measures, after.values(), at_ms, file);
}

Setting list_sensors(const Provenance& inputs) {
    Setting sensors = inputs.former_sensors;
    const auto add = [](const auto& self, const Setting& from, Setting& into) -> void {
        if (from.kind != Setting::Kind::table) into = from;
        for (const auto& [key, member] : from.members) self(self, member, into.members[key]);
    };
    for (const char* table : {"probes", "ecg"}) {
        if (inputs.settings.members.contains(table))
            add(add, inputs.settings.members.at(table), sensors.members[table]);
    }
    return sensors;
}

void refuse_idle_changes(std::span<const Change> changes, double at_ms, const std::string& file) {
    for (const Change& change : changes) {
        const bool adds_samples =
            is_among(change.key, "output.record output.every") || change.key.starts_with("ecg.electrodes") ||
            change.key.starts_with("ecg.grids.") || change.key.starts_with("ecg.lead_fields.");
        if (changes_physics(change) || (adds_samples && !change.now.empty() && change.now != "[]"))
            throw InputError(
                {file, 0, change.key},
                "it has changed, but the checkpoint at {:.12g} ms leaves no step in which that could "
                "act. Give a later time.end, or run the case from its start.",
                at_ms);
    }
}

std::uint32_t checksum_of(const Provenance& inputs) {
    std::uint32_t sum = 0;
    for (const auto& [key, value] : list_values(inputs, inputs))
        sum = checksum_of(fmt::format("{}={}\n", key, value.meaning), sum);
    return sum;
}

}  // namespace tecido
