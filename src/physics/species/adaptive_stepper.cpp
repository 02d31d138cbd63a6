#include <algorithm>
#include <cmath>

#include "physics/species/implicit_steps.hpp"
#include "physics/species/species_stepper.hpp"
#include "physics/species/stepping_choice.hpp"

namespace tecido {

namespace {

/// Errors are relative to a value plus this share of the species' peak. A peak follows the species
/// down as well as up, unless it has both signs, when all that is left of it may be rounding.
constexpr double least_share_of_peak = 1e-3;
/// As a share of the run, the first step, up to which a species that is still 0 everywhere may have any
/// error.
constexpr double first_step = 1e-6;
/// As a share of the time so far, the shortest, which is taken whatever its error, to cross a jump in a rate.
constexpr double shortest_step = 1e-12;
constexpr int most_shortest_steps = 1000;
constexpr int steps_between_surveys = 8;
constexpr double most_growth = 3;
constexpr double safety = 0.85;
/// An implicit step costs as much as so many explicit ones, at the least.
constexpr double least_steps_replaced = 12;
/// Fewer explicit steps take less time than compiling the implicit ones.
constexpr double fewest_steps_to_replace = 1500;

class AdaptiveStepper final : public SpeciesStepper {
public:
    AdaptiveStepper(SpeciesState& state, const Geometry& geometry, double end_ms, const StepControl& control)
        : state_(state),
          geometry_(geometry),
          end_ms_(end_ms),
          control_(control),
          step_ms_(first_step * end_ms) {
        for (const auto [lowest, highest] : state.plan().initial_ranges)
            peaks_.push_back(std::max(-lowest, highest));
    }

    std::optional<SpeciesFailure> advance(double until_ms) override {
        if (!choice_.is_implicit()) implicit_.reset();
        const auto next_switch = std::ranges::upper_bound(control_.switches_ms, time_ms_);
        if (next_switch != control_.switches_ms.end()) until_ms = std::min(until_ms, *next_switch);
        const double shortest_ms =
            std::min(shortest_step * std::max(time_ms_, 1e-9 * std::min(end_ms_, 1.0)), longest_ms());
        step_ms_ = std::clamp(step_ms_, shortest_ms, longest_ms());
        const double steps_left = std::ceil((until_ms - time_ms_) / step_ms_);
        const double step_ms = (until_ms - time_ms_) / steps_left;
        const SpeciesState::Record record = try_step(step_ms);
        const bool is_shortest = step_ms <= 1.001 * shortest_ms;
        // A reaction may be quicker than the shortest step.
        if (is_shortest && (record.trouble || forced_steps_ > 3 || is_stiff(record, step_ms)) &&
            begins_trial(step_ms))
            return std::nullopt;
        if (record.trouble == kernel::Trouble::negative && changes_rule(record.troubled, is_shortest))
            return std::nullopt;
        if (record.trouble && is_shortest) return SpeciesFailure{false, time_ms_, record.troubled};
        const double tolerance = control_.tolerance;
        const double factor = std::clamp(safety * std::cbrt(tolerance / record.error), 0.2, most_growth);
        if (record.trouble || (record.error > tolerance && !is_shortest)) {
            step_ms_ = step_ms * (record.trouble ? std::min(factor, 0.5) : factor);
            wariness_ = implicit_ ? 1 : 8;
            ++counts_.rejected;
            charge(0, false);
            return std::nullopt;
        }
        forced_steps_ = record.error > tolerance ? forced_steps_ + 1 : 0;
        if (forced_steps_ > most_shortest_steps) return SpeciesFailure{true, time_ms_, record.least_accurate};
        accept(record, steps_left == 1 ? until_ms : time_ms_ + step_ms);
        // A step that was cut short to land on a time says little about a longer one.
        const double wanted_ms = step_ms * (wariness_ > 0 ? std::min(factor, 1.1) : factor);
        step_ms_ = factor >= 1 ? std::max(step_ms_, wanted_ms) : wanted_ms;
        wariness_ = std::max(0, wariness_ - 1);
        if (!implicit_ && wants_trial(record, step_ms, steps_left)) {
            begins_trial(step_ms);
        } else {
            charge(step_ms, factor > 1.2 && steps_left > 1);
        }
        return std::nullopt;
    }

    void note_change(int species) override {
        if (implicit_) implicit_->state().take_from(state_, shown_);
        const auto [lowest, highest] = std::ranges::minmax(state_.read(shown_, species));
        peaks_[species] = state_.share().team().reduce(std::max(-lowest, highest), std::ranges::max);
    }

    void save(StateSink& sink) const override {
        (choice_.is_implicit() ? active() : state_).save(shown_, sink);
        sink.put_numbers("stepping choice", choice_.numbers());
        sink.put_numbers("multigrid", std::array{last_outcome_.is_hard ? 1.0 : 0.0});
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
        const std::vector<double> choice = source.numbers("stepping choice");
        if (choice.size() != choice_.numbers().size()) return;
        last_outcome_.is_hard = source.numbers("multigrid") == std::vector{1.0};
        if (choice[2] > 0 && !makes_implicit()) return;
        choice_ = {choice[0], choice[1], choice[2], choice[3], choice[4]};
        if (implicit_) implicit_->state().restore(source);
    }

private:
    [[nodiscard]] SpeciesState& active() const { return implicit_ ? implicit_->state() : state_; }

    [[nodiscard]] double longest_ms() const {
        // Each explicit stage is half a step of Euler's method.
        return std::min(control_.longest_ms,
                        implicit_ ? HUGE_VAL : 2 * 0.95 * state_.plan().diffusion_limit_ms());
    }

    /// Whether it is stability, and not accuracy or output, that keeps many explicit steps short.
    bool wants_trial(const SpeciesState::Record& record, double step_ms, double steps_to_landing) {
        if (control_.stepping == StepControl::Stepping::implicit_only) return true;
        // The landing may be close by chance, so the review waits for one that is far.
        if (!choice_.is_due() || end_ms_ - time_ms_ < fewest_steps_to_replace * step_ms) return false;
        if (steps_to_landing < least_steps_replaced || control_.longest_ms < least_steps_replaced * step_ms) {
            choice_.steps_to_review = 0;
            return false;
        }
        const SpeciesPlan& plan = state_.plan();
        return step_ms > plan.diffusion_limit_ms() || plan.has_formula_flows() || is_stiff(record, step_ms);
    }

    /// Whether a quick reaction is what limits an explicit step, by its error or by a recent change of sign.
    [[nodiscard]] bool is_stiff(const SpeciesState::Record& record, double step_ms) const {
        if (implicit_ || (record.error == 0 && wariness_ == 0)) return false;
        const Slot slot = (record.error > 0 ? record.least_accurate : last_trouble_).slot;
        return step_ms * state_.fastest_reaction_per_ms(shown_, slot, time_ms_) > 0.5;
    }

    bool makes_implicit() {
        const Share& share = state_.share();
        if (implicit_ || control_.stepping == StepControl::Stepping::explicit_only ||
            share.team().any(ImplicitSteps::device_bytes(state_) > 0.8 * share.device().free_bytes()))
            return false;
        implicit_ = std::make_unique<ImplicitSteps>(state_, geometry_, control_.tolerance);
        return true;
    }

    bool begins_trial(double step_ms) {
        if (!makes_implicit()) return false;
        implicit_->state().take_from(state_, shown_);
        choice_.begin_trial(4 / step_ms);
        forced_steps_ = wariness_ = 0;
        return true;
    }

    void charge(double advance_ms, bool is_growing) {
        if (implicit_ && control_.stepping == StepControl::Stepping::cheaper)
            choice_.charge(last_outcome_.cost, advance_ms, is_growing);
    }

    [[nodiscard]] bool is_surveyed(int species) const {
        return counts_.steps % steps_between_surveys == 0 && state_.sign_rule(species) == SignRule::watched;
    }

    bool changes_rule(SpeciesState::Culprit where, bool is_shortest) {
        // The cause may be another, which implicit steps have put back to 0.
        if (implicit_)
            where.species = state_.find_sinking(shown_, where.slot, time_ms_).value_or(where.species);
        const SignRule rule = state_.rule_at(shown_, where, time_ms_);
        if (rule == SignRule::watched && !is_shortest) return false;
        for (SpeciesState* state : {&state_, &active()})
            state->set_sign_rule(where.species, rule == SignRule::watched ? SignRule::free : rule);
        ++counts_.rejected;
        return true;
    }

    SpeciesState::Record try_step(double step_ms) {
        for (int species = 0; species < std::ssize(peaks_); ++species) {
            const bool is_excused = peaks_[species] == 0 && step_ms <= first_step * end_ms_;
            active().set_number(
                kernel::number_levels + species,
                is_excused ? HUGE_VAL
                           : (state_.sign_rule(species) == SignRule::clamped ? 1 : least_share_of_peak) *
                                     peaks_[species] +
                                 1e-30);
            active().set_number(kernel::number_sizes + species,
                                is_surveyed(species) ? 0 : 1.5 * peaks_[species]);
        }
        const int a = spare(shown_, 0);
        const int b = spare(shown_, 1);
        const double least_error = control_.tolerance * std::pow(safety / most_growth, 3);
        if (implicit_) {
            // Now and then, a step finds out whether it still needs multigrid.
            last_outcome_ =
                implicit_->try_step(shown_, b, time_ms_, step_ms, least_error,
                                    last_outcome_.is_hard && counts_.steps % steps_between_surveys != 0);
            counts_.iterations += last_outcome_.iterations;
            if (last_outcome_.is_solved) return active().take_record();
            return {.trouble = kernel::Trouble::not_finite, .troubled = last_trouble_, .error = HUGE_VAL};
        }
        const double half_ms = step_ms / 2;
        const std::int64_t count = 4 * counts_.steps;
        state_.queue({shown_, a, time_ms_, half_ms, count});
        state_.queue({a, b, time_ms_ + half_ms, half_ms, count + 1});
        state_.queue({b, a, time_ms_ + step_ms, half_ms / 3, count + 2, 0, shown_, 2.0 / 3});
        state_.queue({a, b, time_ms_ + half_ms, half_ms, count + 3, 0, shown_, 0, least_error});
        counts_.stages += 4;
        SpeciesState::Record record = state_.take_record();
        if (record.trouble) last_trouble_ = record.troubled;
        return record;
    }

    void accept(const SpeciesState::Record& record, double time_ms) {
        for (int species = 0; species < std::ssize(peaks_); ++species)
            peaks_[species] = std::max(record.peaks[species], is_surveyed(species) ? 0 : peaks_[species]);
        shown_ = spare(shown_, 1);
        time_ms_ = time_ms;
        ++counts_.steps;
        if (!implicit_) return;
        state_.take_from(active(), shown_);
        ++counts_.implicit_steps;
    }

    SpeciesState& state_;
    const Geometry& geometry_;
    double end_ms_;
    StepControl control_;
    SteppingChoice choice_;
    std::unique_ptr<ImplicitSteps> implicit_;  ///< while the steps are implicit
    ImplicitSteps::Outcome last_outcome_;
    SpeciesState::Culprit last_trouble_;  ///< of an explicit step, since a failed solve names no place
    double step_ms_;                      ///< the next to try
    int wariness_ = 0;                    ///< steps for which growth is slow, after one was rejected
    int forced_steps_ = 0;                ///< in a row
    std::vector<double> peaks_;
};

}  // namespace

std::unique_ptr<SpeciesStepper> make_adaptive_stepper(SpeciesState& state, const Geometry& geometry,
                                                      double end_ms, const StepControl& control) {
    return std::make_unique<AdaptiveStepper>(state, geometry, end_ms, control);
}

}  // namespace tecido
