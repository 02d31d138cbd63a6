#include <algorithm>
#include <cmath>

#include "physics/species/species_stepper.hpp"

namespace tecido {

namespace {

/// Errors are relative to a value plus this share of the species' peak. A peak follows the species
/// down as well as up, unless it has both signs, when all that is left of it may be rounding.
constexpr double least_share_of_peak = 1e-3;
// As shares of the run: the first step, up to which a species that is still 0 everywhere may have any error,
// and the shortest, which is taken whatever its error, to cross a jump in a rate.
constexpr double first_step = 1e-6;
constexpr double shortest_step = 1e-12;
constexpr int most_shortest_steps = 1000;
constexpr int steps_between_surveys = 8;
constexpr double most_growth = 3;
constexpr double safety = 0.85;

class AdaptiveStepper final : public SpeciesStepper {
public:
    AdaptiveStepper(SpeciesState& state, double end_ms, const StepControl& control)
        : state_(state),
          end_ms_(end_ms),
          tolerance_(control.tolerance),
          // Each stage is half a step of Euler's method.
          longest_ms_(std::min(control.longest_ms, 2 * 0.95 * state.plan().diffusion_limit_ms())),
          step_ms_(first_step * end_ms) {
        for (const auto [lowest, highest] : state.plan().initial_ranges)
            peaks_.push_back(std::max(-lowest, highest));
    }

    std::optional<SpeciesFailure> advance(double until_ms) override {
        const double shortest_ms = std::min(shortest_step * end_ms_, longest_ms_);
        step_ms_ = std::clamp(step_ms_, shortest_ms, longest_ms_);
        const double steps_left = std::ceil((until_ms - time_ms_) / step_ms_);
        const double step_ms = (until_ms - time_ms_) / steps_left;
        const SpeciesState::Record record = try_step(step_ms);
        const bool is_shortest = step_ms <= shortest_ms;
        if (record.trouble == kernel::Trouble::negative && changes_rule(record.troubled, is_shortest))
            return std::nullopt;
        if (record.trouble && is_shortest) return SpeciesFailure{false, time_ms_, record.troubled};
        const double factor = std::clamp(safety * std::cbrt(tolerance_ / record.error), 0.2, most_growth);
        if (record.trouble || (record.error > tolerance_ && !is_shortest)) {
            step_ms_ = step_ms * (record.trouble ? std::min(factor, 0.5) : factor);
            wariness_ = 8;
            ++counts_.rejected;
            return std::nullopt;
        }
        forced_steps_ = record.error > tolerance_ ? forced_steps_ + 1 : 0;
        if (forced_steps_ > most_shortest_steps) return SpeciesFailure{true, time_ms_, record.least_accurate};
        accept(record, steps_left == 1 ? until_ms : time_ms_ + step_ms);
        // A step that was cut short to land on a time says little about a longer one.
        const double wanted_ms = step_ms * (wariness_ > 0 ? std::min(factor, 1.1) : factor);
        step_ms_ = factor >= 1 ? std::max(step_ms_, wanted_ms) : wanted_ms;
        wariness_ = std::max(0, wariness_ - 1);
        return std::nullopt;
    }

    void note_change(int species) override {
        const auto [lowest, highest] = std::ranges::minmax(state_.read(shown_, species));
        peaks_[species] = state_.share().team().reduce(std::max(-lowest, highest), std::ranges::max);
    }

    void save(StateSink& sink) const override {
        state_.save(shown_, sink);
        sink.put_numbers("time_ms", std::array{time_ms_});
        sink.put_numbers("adaptive", std::array{step_ms_, static_cast<double>(counts_.steps), 1.0 * wariness_,
                                                1.0 * forced_steps_});
        sink.put_numbers("peaks", peaks_);
    }

    void restore(const StateSource& source) override {
        time_ms_ = source.numbers("time_ms").at(0);
        state_.restore(source);
        const std::vector<double> saved = source.numbers("adaptive");
        if (saved.size() != 4) return;
        step_ms_ = saved[0];
        counts_.steps = static_cast<std::int64_t>(saved[1]);
        wariness_ = static_cast<int>(saved[2]);
        forced_steps_ = static_cast<int>(saved[3]);
        peaks_ = source.numbers("peaks");
        peaks_.resize(state_.plan().species());
    }

private:
    [[nodiscard]] bool is_surveyed(int species) const {
        return counts_.steps % steps_between_surveys == 0 && state_.sign_rule(species) == SignRule::watched;
    }

    bool changes_rule(const SpeciesState::Culprit& where, bool is_shortest) {
        const SignRule rule = state_.rule_at(shown_, where, time_ms_);
        if (rule == SignRule::watched && !is_shortest) return false;
        state_.set_sign_rule(where.species, rule == SignRule::watched ? SignRule::free : rule);
        ++counts_.rejected;
        return true;
    }

    SpeciesState::Record try_step(double step_ms) {
        for (int species = 0; species < std::ssize(peaks_); ++species) {
            const bool is_excused = peaks_[species] == 0 && step_ms <= first_step * end_ms_;
            state_.set_number(
                kernel::number_levels + species,
                is_excused ? HUGE_VAL
                           : (state_.sign_rule(species) == SignRule::clamped ? 1 : least_share_of_peak) *
                                     peaks_[species] +
                                 1e-30);
            state_.set_number(kernel::number_sizes + species,
                              is_surveyed(species) ? 0 : 1.5 * peaks_[species]);
        }
        const int a = spare(shown_, 0);
        const int b = spare(shown_, 1);
        const double half_ms = step_ms / 2;
        const std::int64_t count = 4 * counts_.steps;
        state_.queue({shown_, a, time_ms_, half_ms, count});
        state_.queue({a, b, time_ms_ + half_ms, half_ms, count + 1});
        state_.queue({b, a, time_ms_ + step_ms, half_ms / 3, count + 2, 0, shown_, 2.0 / 3});
        state_.queue({a, b, time_ms_ + half_ms, half_ms, count + 3, 0, shown_, 0,
                      tolerance_ * std::pow(safety / most_growth, 3)});
        counts_.stages += 4;
        return state_.take_record();
    }

    void accept(const SpeciesState::Record& record, double time_ms) {
        for (int species = 0; species < std::ssize(peaks_); ++species)
            peaks_[species] = std::max(record.peaks[species], is_surveyed(species) ? 0 : peaks_[species]);
        shown_ = spare(shown_, 1);
        time_ms_ = time_ms;
        ++counts_.steps;
    }

    SpeciesState& state_;
    double end_ms_;
    double tolerance_;
    double longest_ms_;
    double step_ms_;        ///< the next to try
    int wariness_ = 0;      ///< steps for which growth is slow, after one was rejected
    int forced_steps_ = 0;  ///< in a row
    std::vector<double> peaks_;
};

}  // namespace

std::unique_ptr<SpeciesStepper> make_adaptive_stepper(SpeciesState& state, double end_ms,
                                                      const StepControl& control) {
    return std::make_unique<AdaptiveStepper>(state, end_ms, control);
}

}  // namespace tecido
