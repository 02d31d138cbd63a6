#include "base/text.hpp"
#include "case/case_sections.hpp"

namespace tecido {

namespace {

using Stimuli = std::map<std::string, Setting>;
using Trains = std::map<std::string, PulseTrain>;

constexpr std::int64_t most_pulses = 1'000'000'000;

bool is_start_field(const Setting& start) {
    return start.kind == Setting::Kind::text && !looks_like_quantity(start.text);
}

PulseTrain read_train(const StimulusKeys& keys, double start_ms, double end_ms) {
    PulseTrain train{.start_ms = start_ms,
                     .duration_ms = as_non_negative(keys.duration.required(R"("2 ms")"), "ms")};
    if (keys.count) train.count = as_integer(*keys.count, 1, most_pulses);
    if (train.count == 1 && !keys.period) return train;

    const Setting& period = keys.period.required(R"("500 ms")");
    train.period_ms = as_positive(period, "ms");
    if (train.period_ms < train.duration_ms * (1 - 1e-12)) {
        throw InputError(period.place,
                         "it is shorter than the duration, so the pulses would overlap. Lengthen it.");
    }
    const double to_the_end = std::max(1.0, std::ceil((end_ms - train.start_ms) / train.period_ms));
    if (!keys.count && to_the_end > most_pulses)
        throw InputError(period.place, "it gives over a billion pulses. Check its unit.");
    if (!keys.count) train.count = static_cast<std::int64_t>(to_the_end);
    return train;
}

/// The name of the stimulus that one follows, or null if it has a start.
const std::string* earlier_of(Stimuli& stimuli, const std::string& name) {
    const StimulusKeys keys(stimuli.at(name));
    (keys.after ? keys.start : keys.interval)
        .refuse_if_given("this would not be used. Give either start, or after and interval.");
    if (!keys.after) return nullptr;
    if (!stimuli.contains(as_text(*keys.after))) {
        std::vector<std::string> names;
        for (const auto& member : stimuli) names.push_back(member.first);
        as_choice(*keys.after, names);  // refuses it
    }
    return &keys.after->text;
}

/// `trains` has that of any stimulus which this one follows.
double read_start_ms(Stimuli& stimuli, const StimulusKeys& keys, const Trains& trains) {
    if (keys.start && is_start_field(*keys.start)) return 0;
    if (!keys.after) return as_non_negative(keys.start.get("0 ms"), "ms");
    const std::string& name = keys.after->text;
    if (const StimulusKeys earlier(stimuli.at(name)); earlier.period && !earlier.count)
        throw InputError(keys.after->place,
                         "\"{}\" repeats to the end, so it has no last pulse. Give it a count.", name);
    return trains.at(name).last_start_ms() + as_non_negative(keys.interval.required(R"("300 ms")"), "ms");
}

}  // namespace

bool has_start_field(const Setting& stimulus) {
    return stimulus.members.contains("start") && is_start_field(stimulus.members.at("start"));
}

/// Each chain is followed back to a stimulus that is known or has a start, and is then read forwards.
std::map<std::string, PulseTrain> read_pulse_trains(const Key& stimulus, double end_ms) {
    Stimuli& stimuli = stimulus.members();
    Trains trains;
    std::set<std::string_view> seen;
    for (const auto& member : stimuli) {
        std::vector<std::string> waiting;
        for (const std::string* name = &member.first; name != nullptr && !trains.contains(*name);
             name = earlier_of(stimuli, *name)) {
            if (!seen.insert(*name).second) {
                throw InputError(StimulusKeys(stimuli.at(waiting.back())).after->place,
                                 "stimuli follow each other in a circle: {}. Give one a start.",
                                 join(waiting));
            }
            waiting.push_back(*name);
        }
        for (; !waiting.empty(); waiting.pop_back()) {
            const StimulusKeys keys(stimuli.at(waiting.back()));
            trains[waiting.back()] = read_train(keys, read_start_ms(stimuli, keys, trains), end_ms);
        }
    }
    return trains;
}

}  // namespace tecido
