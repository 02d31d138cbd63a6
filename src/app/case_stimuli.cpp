#include "app/case_stimuli.hpp"

#include <algorithm>
#include <cmath>

#include "app/case_regions.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

constexpr std::string_view keys = "where tags current start duration period count after interval";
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

}  // namespace

std::vector<Stimulus> read_stimuli(const Section& stimuli, const CaseScope& scope, double end_ms) {
    std::vector<Stimulus> result;
    for (auto& [name, table] : stimuli.members()) {
        if (table.kind != Setting::Kind::table) {
            throw InputError(
                table.place,
                "each stimulus needs a name. Put its keys under a heading such as [stimulus.s1].");
        }
        Section section(table, keys);
        if (section.find("tags") == nullptr) section.get("where", Setting::of_flag(true));
        Stimulus stimulus{.where = read_extent(section, scope, Border::both),
                          .pulses = TrainReader(stimuli, end_ms).read(name)};
        read_current(section.required("current", R"("40 A/F")"), scope.fields, stimulus);
        if (stimulus.pulses.start_ms >= end_ms)
            warn(fmt::format("{}: it starts after the run ends, so it has no effect.", table.place.text()));
        result.push_back(stimulus);
    }
    return result;
}

}  // namespace tecido
