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
    if (most_steps_ == 0 || (steps_ == 1 && (step + 1) % most_steps_ != 0)) return {};
    return {report_.data(), mark_, plan_.step_ms / (plan_.tolerance * plan_.amplitude_mV)};
}

void RestStrides::judge(std::int64_t step) {
    if (test_for(step).report == nullptr) return;
    const auto own = std::min<std::uint64_t>(report_.at(0) - mark_, std::gcd(step + 1, most_steps_));
    mark_ -= mark_spacing;
    steps_ = static_cast<int>(std::bit_floor(team_.reduce(own, std::ranges::min)));
    if (steps_ < plan_.shortest_stride) steps_ = 1;
    heed_stimuli(step + 1);
}

void RestStrides::heed_stimuli(std::int64_t step) {
    const auto is_on = [&](const PulseTrain& train) {
        const std::int64_t end = step - step % steps_ + steps_;
        const std::optional<double> on_ms = train.last_start_before(static_cast<double>(end) * plan_.step_ms);
        return on_ms &&
               *on_ms + train.spread_ms + train.duration_ms > static_cast<double>(step - 1) * plan_.step_ms;
    };
    if (steps_ > 1 && std::ranges::any_of(trains_, is_on)) interrupt();
}

void RestStrides::save(StateSink& sink) const {
    if (most_steps_ > 0) sink.put_numbers(saved_name, std::array{1.0 * steps_});
}

void RestStrides::restore(const StateSource& source) {
    interrupt();
    for (int steps = plan_.shortest_stride; steps <= most_steps_ && !source.has_other_physics(); steps *= 2) {
        if (source.numbers(saved_name) == std::vector{1.0 * steps}) steps_ = steps;
    }
}

}  // namespace tecido
