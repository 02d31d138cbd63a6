#include "physics/cardiac/cardiac_case.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "case/case_sections.hpp"
#include "case/waveform.hpp"

namespace tecido {

namespace {

using Trains = std::map<std::string, PulseTrain>;

void read_current(const Setting& setting, FieldReader& fields, Stimulus& stimulus) {
    using Basis = Stimulus::Basis;
    const DimensionedField current = as_field(setting, fields);
    for (const auto& [unit, basis] : {std::pair{"A/F", Basis::capacitance},
                                      {"uA/mm^2", Basis::area},
                                      {"uA/mm^3", Basis::volume},
                                      {"uA", Basis::cell}}) {
        if (!current.unit.converts_to(parse_unit(unit))) continue;
        stimulus.current = in_unit(current, parse_unit(unit));
        stimulus.basis = basis;
        return;
    }
    throw InputError(setting.place,
                     "the value is {}. Give a current with a unit per capacitance (\"40 A/F\"), per membrane "
                     "area (\"40 uA/cm^2\") or per volume (\"50000 uA/cm^3\").",
                     describe_dimension(current.unit));
}

ExtracellularProblem& outside_of(CardiacCase& source, const Setting& asker) {
    if (!source.extracellular)
        throw InputError(
            asker.place,
            "this physics has no extracellular space. Set physics = \"bidomain\", or remove this.");
    return *source.extracellular;
}

Electrode read_electrode(const Stimulus& stimulus, const Setting& setting, bool is_voltage,
                         FieldReader& fields) {
    const DimensionedField strength = as_field(setting, fields);
    if (is_voltage) return {stimulus.where, stimulus.pulses, in_unit(strength, parse_unit("mV"))};
    for (const auto& [unit, kind] :
         {std::pair{"uA/mm^3", Electrode::Kind::density}, {"uA", Electrode::Kind::current}}) {
        if (strength.unit.converts_to(parse_unit(unit)))
            return {stimulus.where, stimulus.pulses, in_unit(strength, parse_unit(unit)), kind};
    }
    throw InputError(setting.place,
                     "the value is {}. Give a current in all (\"2 mA\") or per volume (\"1e6 uA/cm^3\").",
                     describe_dimension(strength.unit));
}

void require_name(const Setting& table, std::string_view noun) {
    if (table.kind != Setting::Kind::table)
        throw InputError(table.place, "each {0} needs a name. Put its keys under a heading such as [{0}.s1].",
                         noun);
}

/// Up to this many stimuli each keep their own nodes and currents. Sharing them saves little, and rounds the
/// currents once more.
constexpr std::size_t most_separate_stimuli = 16;

/// Reads each distinct extent once, and numbers the groups of stimuli that share their nodes.
class StimulusReader {
public:
    StimulusReader(const CaseScope& scope, std::size_t stimuli, CardiacCase& into)
        : scope_(scope), into_(into), are_grouped_(stimuli > most_separate_stimuli) {}

    /// `start` is the expression that its pulses count from, if there is one. It gives their true times.
    void read_stimulus(const StimulusKeys& keys, PulseTrain& pulses, const Setting* start) {
        if (keys.purkinje && start != nullptr)
            throw InputError(start->place, "a tree's stimulus has one start. Give a time.");
        if (!keys.extracellular_current)
            keys.metal.refuse_if_given("this is for an electrode with an extracellular_current. Remove it.");
        if (keys.waveform) pulses.waveform = read_waveform(*keys.waveform, pulses.duration_ms, start);
        if (keys.purkinje) return read_tree_stimulus(keys, pulses, scope_, into_);
        if (!keys.tags) keys.where.get_flag(true);
        const std::string extent = are_grouped_ ? extent_text(keys) + (start != nullptr ? start->text : "")
                                                : std::to_string(extents_.size());
        if (!extents_.contains(extent)) extents_.emplace(extent, read_extent(keys, scope_, Border::both));
        Stimulus stimulus{.where = extents_.at(extent), .pulses = pulses};
        if (start != nullptr) {
            if (!starts_) starts_.emplace(into_);
            starts_->delay(stimulus, read_time_map(*start, scope_.fields));
            pulses = stimulus.pulses;
        }
        const auto group_of = [&](const Setting& setting, const Field& strength, bool is_outside, int kind) {
            const GroupKey key{extent, strength.is_uniform() ? "" : setting.text, is_outside, kind};
            return groups_.try_emplace(key, groups_.size()).first->second;
        };
        const bool is_voltage(keys.extracellular_voltage);
        const Key& outside = is_voltage ? keys.extracellular_voltage : keys.extracellular_current;
        if (!outside) {
            // An eikonal wave starts at any current that excites.
            const Setting& current =
                into_.is_timed ? keys.current.get("40 A/F") : keys.current.required(R"("40 A/F")");
            read_current(current, scope_.fields, stimulus);
            stimulus.group = group_of(current, stimulus.current, false, static_cast<int>(stimulus.basis));
            into_.stimuli.push_back(std::move(stimulus));
            return;
        }
        if (keys.current || (is_voltage && keys.extracellular_current))
            throw InputError(outside->place,
                             "a stimulus has one current or voltage. Give the other a table of its own.");
        if (stimulus.delay_ms)
            throw InputError(stimulus.delay_ms->place(),
                             "an electrode switches as a whole, so its start cannot vary. Give one time, or "
                             "stimulate the cells with current.");
        std::vector<Electrode>& electrodes = outside_of(into_, *outside).electrodes;
        Electrode& electrode =
            electrodes.emplace_back(read_electrode(stimulus, *outside, is_voltage, scope_.fields));
        electrode.group = group_of(*outside, electrode.strength, true, static_cast<int>(electrode.kind));
        if (keys.metal && as_flag(*keys.metal)) add_metal(stimulus.where, *keys.metal);
    }

    /// After all stimuli.
    void read_ground(Setting& table) {
        require_name(table, "ground");
        const ExtentKeys keys(table);
        keys.refuse_other_keys();
        if (!keys.tags) keys.where.required(R"("x > 9 [mm]")");
        outside_of(into_, table)
            .electrodes.push_back({.where = read_extent(keys, scope_, Border::both),
                                   .pulses = {.count = 0},
                                   .kind = Electrode::Kind::ground,
                                   .group = static_cast<int>(groups_.size()) + grounds_++});
    }

private:
    /// The texts of the extent and of a strength that varies, whether it is an electrode, and its kind.
    using GroupKey = std::tuple<std::string, std::string, bool, int>;

    std::shared_ptr<const Waveform> read_waveform(const Setting& expression, double duration_ms,
                                                  const Setting* start) {
        if (start != nullptr || into_.is_timed)
            throw InputError(expression.place,
                             "a waveform needs one start, and a monodomain or a bidomain. Remove it.");
        std::shared_ptr<const Waveform>& known = waveforms_[{expression.text, duration_ms}];
        return known = known ? known : std::make_shared<Waveform>(expression, duration_ms, scope_.fields);
    }

    /// A bath that conducts a thousand times as well as blood has one potential, for all practical purposes.
    void add_metal(const Field& where, const Setting& asker) {
        constexpr double metal_S_per_m = 1000;
        constexpr std::int64_t above_all_regions = 1'000'001;
        into_.regions.push_back({.name = asker.place.key,
                                 .where = where,
                                 .priority = above_all_regions + std::ssize(into_.regions),
                                 .tissue = {{"bath", {Field(metal_S_per_m, asker.place)}}}});
    }

    static std::string extent_text(const ExtentKeys& keys) {
        Setting extent;
        for (const Key& key : {keys.where, keys.tags}) {
            if (key) extent.members[key.name()] = *key;
        }
        return format_settings(extent);
    }

    const CaseScope& scope_;
    CardiacCase& into_;
    bool are_grouped_;
    std::map<std::string, Field> extents_;
    std::map<GroupKey, int> groups_;
    std::map<std::pair<std::string, double>, std::shared_ptr<const Waveform>> waveforms_;
    int grounds_ = 0;
    std::optional<StartFinder> starts_;
};

/// For each stimulus whose start is an expression, or that follows such a one, that expression.
std::map<std::string, const Setting*> find_start_fields(const std::map<std::string, Setting>& stimuli) {
    std::multimap<std::string, std::string> followers;
    std::vector<std::pair<std::string, const Setting*>> pending;
    for (const auto& [name, stimulus] : stimuli) {
        if (stimulus.members.contains("after")) followers.emplace(stimulus.members.at("after").text, name);
        if (has_start_field(stimulus)) pending.emplace_back(name, &stimulus.members.at("start"));
    }
    for (std::size_t next = 0; next < pending.size(); ++next) {
        const auto [name, start] = pending[next];
        for (auto [each, end] = followers.equal_range(name); each != end; ++each)
            pending.emplace_back(each->second, start);
    }
    return {pending.begin(), pending.end()};
}

void warn_of_late_starts(const Key& stimuli, const Trains& trains, double end_ms) {
    const auto is_late = [&](const auto& entry) { return entry.second.start_ms >= end_ms; };
    const auto first = std::ranges::find_if(trains, is_late);
    if (first == trains.end()) return;
    const auto others = static_cast<double>(std::ranges::count_if(trains, is_late) - 1);
    warn(fmt::format("{}: it starts after the run ends, so it has no effect.{}",
                     stimuli->members.at(first->first).place.text(),
                     others > 0 ? fmt::format(" The same holds for {} more.", format_count(others)) : ""));
}

}  // namespace

std::map<std::string, double> read_stimuli(const CardiacRoot& root, const CaseScope& scope,
                                           CardiacCase& into) {
    for (auto& [name, table] : root.stimulus.members()) {
        require_name(table, "stimulus");
        const StimulusKeys keys(table);
        if (into.is_timed || keys.purkinje) keys.duration.get("2 ms");
        if (!into.has_end && !keys.count)
            keys.period.refuse_if_given("its pulses would never end. Add count, or time.end.");
    }
    Trains trains = read_pulse_trains(root.stimulus, into.has_end ? into.end_ms : 0);
    std::map<std::string, const Setting*> starts = find_start_fields(root.stimulus.members());
    StimulusReader reader(scope, trains.size(), into);
    for (auto& [name, stimulus] : root.stimulus.members())
        reader.read_stimulus(stimulus, trains.at(name), starts[name]);
    warn_of_late_starts(root.stimulus, trains, into.end_ms);
    for (auto& member : root.ground.members()) reader.read_ground(member.second);
    std::map<std::string, double> first_starts_ms;
    for (const auto& [name, start] : starts) {
        if (start != nullptr) first_starts_ms[name] = trains.at(name).start_ms;
    }
    return first_starts_ms;
}

}  // namespace tecido
