#include "app/case/case_stimuli.hpp"

#include <algorithm>
#include <cmath>

#include "app/case/case_regions.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

constexpr std::string_view keys =
    "where tags current extracellular_current extracellular_voltage start duration period count after "
    "interval";
constexpr std::int64_t most_pulses = 1'000'000'000;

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

class TrainReader {
public:
    TrainReader(const Section& stimuli, double end_ms) : stimuli_(stimuli), end_ms_(end_ms) {}

    PulseTrain read(const std::string& name) {
        Section section(*stimuli_.find(name), keys);
        PulseTrain train{.start_ms = read_start(name, section),
                         .duration_ms = as_non_negative(section.required("duration", R"("2 ms")"), "ms")};
        const Setting* count = section.find("count");
        if (count != nullptr) train.count = as_integer(*count, 1, most_pulses);
        if (train.count == 1 && section.find("period") == nullptr) return train;

        const Setting& period = section.required("period", R"("500 ms")");
        train.period_ms = as_positive(period, "ms");
        if (train.period_ms < train.duration_ms * (1 - 1e-12)) {
            throw InputError(period.place,
                             "it is shorter than the duration, so the pulses would overlap. Lengthen it.");
        }
        const double to_the_end = std::max(1.0, std::ceil((end_ms_ - train.start_ms) / train.period_ms));
        if (count == nullptr && to_the_end > most_pulses)
            throw InputError(period.place, "it gives over a billion pulses. Check its unit.");
        if (count == nullptr) train.count = static_cast<std::int64_t>(to_the_end);
        return train;
    }

private:
    double read_start(const std::string& name, Section& section) {
        const Setting* after = section.find("after");
        if (const Setting* unused = section.find(after == nullptr ? "interval" : "start")) {
            throw InputError(unused->place,
                             "this would not be used. Give either start, or after and interval.");
        }
        if (after == nullptr) return as_non_negative(section.get("start", Setting::of("0 ms")), "ms");

        std::vector<std::string> names;
        for (const auto& member : stimuli_.members()) names.push_back(member.first);
        const std::string& earlier = names[as_choice(*after, names)];
        waiting_.push_back(name);
        if (std::ranges::find(waiting_, earlier) != waiting_.end()) {
            throw InputError(after->place, "stimuli follow each other in a circle: {}. Give one a start.",
                             join(waiting_));
        }
        const PulseTrain first = read(earlier);
        waiting_.pop_back();
        const std::map<std::string, Setting>& its_keys = stimuli_.find(earlier)->members;
        if (its_keys.contains("period") && !its_keys.contains("count")) {
            throw InputError(after->place,
                             "\"{}\" repeats to the end, so it has no last pulse. Give it a count.", earlier);
        }
        return first.last_start_ms() + as_non_negative(section.required("interval", R"("300 ms")"), "ms");
    }

    const Section& stimuli_;
    double end_ms_;
    std::vector<std::string> waiting_;
};

ExtracellularProblem& outside_of(Case& source, const Setting& asker) {
    if (!source.extracellular)
        throw InputError(
            asker.place,
            "a monodomain has no extracellular space. Set physics = \"bidomain\", or remove this.");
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

Section named_table(Setting& table, std::string_view noun, std::string_view own_keys) {
    if (table.kind != Setting::Kind::table)
        throw InputError(table.place, "each {0} needs a name. Put its keys under a heading such as [{0}.s1].",
                         noun);
    return {table, own_keys};
}

void read_stimulus(const Section& stimuli, const std::string& name, const CaseScope& scope, Case& into) {
    Section section = named_table(*stimuli.find(name), "stimulus", keys);
    if (section.find("tags") == nullptr) section.get("where", Setting::of_flag(true));
    Stimulus stimulus{.where = read_extent(section, scope, Border::both),
                      .pulses = TrainReader(stimuli, into.end_ms).read(name)};
    if (stimulus.pulses.start_ms >= into.end_ms)
        warn(fmt::format("{}: it starts after the run ends, so it has no effect.", section.place().text()));
    const Setting* voltage = section.find("extracellular_voltage");
    const Setting* outside = voltage != nullptr ? voltage : section.find("extracellular_current");
    if (outside == nullptr) {
        read_current(section.required("current", R"("40 A/F")"), scope.fields, stimulus);
        into.stimuli.push_back(stimulus);
        return;
    }
    if (section.find("current") != nullptr ||
        (voltage != nullptr && section.find("extracellular_current") != nullptr))
        throw InputError(outside->place,
                         "a stimulus has one current or voltage. Give the other a table of its own.");
    outside_of(into, *outside)
        .electrodes.push_back(read_electrode(stimulus, *outside, voltage != nullptr, scope.fields));
}

}  // namespace

std::map<std::string, PulseTrain> read_pulse_trains(const Section& root, double end_ms) {
    std::map<std::string, PulseTrain> trains;
    if (Setting* table = root.find("stimulus")) {
        const Section stimuli(*table, "");
        for (const auto& member : stimuli.members())
            trains[member.first] = TrainReader(stimuli, end_ms).read(member.first);
    }
    return trains;
}

void read_stimuli(Section& root, const CaseScope& scope, Case& into) {
    if (Setting* table = root.find("stimulus")) {
        const Section stimuli(*table, "");
        for (const auto& member : stimuli.members()) read_stimulus(stimuli, member.first, scope, into);
    }
    if (Setting* grounds = root.find("ground")) {
        for (auto& [name, table] : Section(*grounds, "").members()) {
            const Section section = named_table(table, "ground", "where tags");
            if (section.find("tags") == nullptr)
                static_cast<void>(section.required("where", R"("x > 9 [mm]")"));
            outside_of(into, table)
                .electrodes.push_back({read_extent(section, scope, Border::both), {.count = 0}});
        }
    }
}

}  // namespace tecido
