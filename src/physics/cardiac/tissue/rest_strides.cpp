#include "physics/cardiac/tissue/rest_strides.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace tecido {

namespace {

/// More than a node ever allows.
constexpr unsigned long long mark_spacing = 1024;
constexpr const char* saved_name = "local/stride";

}  // namespace

RestStrides::RestStrides(const SteppedTissue& tissue)
    : team_(tissue.share.team()),
      plan_(tissue.plan.local_steps.value()),
      // A junction may fire at any time.
      most_steps_(tissue.plan.purkinje ? 0 : plan_.longest_stride),
      mark_(~0ULL - mark_spacing),
      report_(tissue.share.device(), std::vector{~0ULL}) {
    for (const StimulusSites& sites : tissue.stimuli) {
        for (const StimulusSites::Member& member : sites.members) trains_.push_back(member.pulses);
    }
}

kernel::RestTest RestStrides::test_for(std::int64_t step) const {
    if (most_steps_ == 0 || (step + 1 != end_ && (step + 1) % most_steps_ != 0)) return {};
    return {report_.data(), mark_, plan_.step_ms / (plan_.tolerance * plan_.amplitude_mV)};
}

void RestStrides::judge(std::int64_t step) {
    if (test_for(step).report == nullptr) return;
    const auto own = std::min<std::uint64_t>(report_.at(0) - mark_, std::gcd(step + 1, most_steps_));
    mark_ -= mark_spacing;
    const auto steps = static_cast<int>(std::bit_floor(team_.reduce(own, std::ranges::min)));
    begin_ = step + 1;
    end_ = steps < plan_.shortest_stride ? 0 : begin_ + steps;
}

bool RestStrides::meets_stimulus(std::int64_t step) const {
    const double from_ms = static_cast<double>(step) * plan_.step_ms;
    // A pulse at the step's very end belongs to the next, whatever the rounding.
    const double until_ms = from_ms + (1 - 1e-6) * plan_.step_ms;
    return step < end_ &&
           std::ranges::any_of(
               trains_,
               [&](const PulseTrain& train) {
                   const std::optional<double> on_ms = train.last_start_before(until_ms);
                   return on_ms && *on_ms + train.spread_ms + train.duration_ms > from_ms - plan_.step_ms;
               });
}

void RestStrides::save(StateSink& sink) const {
    if (most_steps_ > 0)
        sink.put_numbers(saved_name, std::array{static_cast<double>(begin_), static_cast<double>(end_)});
}

void RestStrides::restore(const StateSource& source, std::int64_t step) {
    interrupt();
    const std::vector<double> saved = source.numbers(saved_name);
    const auto now = static_cast<double>(step);
    if (saved.size() != 2 || !(saved[0] <= now && now < saved[1] && saved[1] - saved[0] <= most_steps_))
        return;
    begin_ = static_cast<std::int64_t>(saved[0]);
    end_ = static_cast<std::int64_t>(saved[1]);
}

}  // namespace tecido
