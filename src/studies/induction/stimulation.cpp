#include "studies/induction/stimulation.hpp"

#include "base/job.hpp"
#include "case/section.hpp"
#include "studies/induction/episode.hpp"

namespace tecido {

namespace {

using Moment = LiveTissue::Moment;

/// The clinical factor of 2 loses capture well before the tissue is refractory, and so misses the vulnerable
/// window.
constexpr double times_threshold = 5;

class SiteProtocol {
public:
    SiteProtocol(const Substrate& substrate, Slot centre, Device& device)
        : substrate_(substrate),
          protocol_(substrate.protocol),
          place_(substrate, centre),
          tissue_(substrate.prepared, device) {
        found_.position_mm = substrate.geometry().position_mm(centre);
        FieldReader fields;
        electrode_ = tissue_.locate(
            as_condition(Setting::of(electrode_formula(found_.position_mm, protocol_.radius_mm)), fields));
    }

    SiteOutcome run() {
        found_.outcome = "no capture";
        if (place_.around.empty()) return found_;
        Moment base = tissue_.keep();
        electrode_.current_A_per_F = found_.current_A_per_F =
            protocol_.current_A_per_F ? *protocol_.current_A_per_F : times_threshold * find_threshold(base);
        if (found_.current_A_per_F == 0) return found_;

        const PulseTrain drive{first_pulse_ms, protocol_.duration_ms, protocol_.cycle_length_ms,
                               protocol_.beats};
        double last_ms = drive.last_start_ms();
        base = ahead_of(with_pulses(base, drive), last_ms);
        const std::optional<double> beat_ms = try_drive(base, last_ms);
        if (!beat_ms) return found_;
        // Healthy tissue has recovered so long after its action potential.
        constexpr double recovery_ms = 60;
        double longest_ms = protocol_.longest_ms.value_or(
            protocol_.decrement_ms *
            std::ceil(std::min(*beat_ms + recovery_ms, latest_ms()) / protocol_.decrement_ms));
        std::vector<double> fixed_ms;
        while (std::ssize(fixed_ms) < protocol_.extrastimuli && !is_induced()) {
            if (!fixed_ms.empty())
                longest_ms = std::min(longest_ms, fixed_ms.back() + 5 * protocol_.decrement_ms);
            const std::optional<double> shortest_ms = shorten(base, last_ms, fixed_ms, longest_ms);
            if (!shortest_ms || is_induced()) break;
            found_.shortest_captured_ms.push_back(*shortest_ms);
            last_ms += fixed_ms.emplace_back(*shortest_ms + protocol_.decrement_ms);
            if (std::ssize(fixed_ms) < protocol_.extrastimuli)
                base = ahead_of(with_pulses(base, {last_ms, protocol_.duration_ms}), last_ms);
        }
        count_time();
        return found_;
    }

private:
    [[nodiscard]] bool is_induced() const { return !found_.circuit.is_null(); }

    /// The longest coupling interval that may be tried.
    [[nodiscard]] double latest_ms() const {
        return protocol_.longest_ms.value_or(protocol_.cycle_length_ms - protocol_.decrement_ms);
    }

    [[nodiscard]] Moment with_pulses(Moment moment, const PulseTrain& pulses) const {
        moment.pacings.emplace_back(electrode_).pulses = pulses;
        return moment;
    }

    void count_time() {
        found_.simulated_ms +=
            tissue_.simulation().time_ms() - std::exchange(from_ms_, tissue_.simulation().time_ms());
    }

    void go_to(const Moment& moment) {
        count_time();
        tissue_.go_to(moment);
        from_ms_ = tissue_.simulation().time_ms();
    }

    /// The tissue a little before a time, so that a pulse may still be added then.
    Moment ahead_of(const Moment& start, double time_ms) {
        const double every_ms = substrate_.scale.every_ms;
        go_to(start);
        tissue_.advance_to(every_ms * std::floor((time_ms - first_pulse_ms) / every_ms));
        stop_if_asked();
        return tissue_.keep();
    }

    Episode start_trial(const Moment& moment, double pulse_ms) {
        go_to(moment);
        ++found_.trials;
        return {substrate_, place_, tissue_, pulse_ms};
    }

    /// At rest, to within a tenth. It is 0 if nothing captures.
    double find_threshold(const Moment& rest) {
        constexpr double strongest_A_per_F = 3000;
        double failed = 0;
        double captured = HUGE_VAL;
        double current = 40;
        while (current < strongest_A_per_F && captured > std::max(1.1 * failed, 0.5)) {
            electrode_.current_A_per_F = current;
            try {
                (start_trial(with_pulses(rest, {first_pulse_ms, protocol_.duration_ms}), first_pulse_ms)
                         .captures()
                     ? captured
                     : failed) = current;
            } catch (const RunError&) {
                // The cells give way before any wave leaves them, unless they fail at the first try.
                if (failed == 0) throw;
                return 0;
            }
            current = std::isinf(captured) ? 2 * current : (failed + captured) / 2;
        }
        return std::isinf(captured) ? 0 : captured;
    }

    /// Keeps the gravest outcome, and the first of that kind.
    void note(Episode& episode, const std::vector<double>& intervals_ms) {
        const Verdict verdict = episode.judge();
        if (gravest_ && verdict.outcome <= *gravest_) return;
        gravest_ = verdict.outcome;
        found_.outcome = outcome_names.at(static_cast<std::size_t>(verdict.outcome));
        found_.intervals_ms = intervals_ms;
        found_.cycle_length_ms = verdict.cycle_length_ms.value_or(0);
        if (verdict.outcome == ReentrySummary::Outcome::sustained && verdict.cycle_length_ms)
            found_.circuit = episode.circuit(*verdict.cycle_length_ms).to_json(substrate_);
    }

    /// Follows the last beat of the drive train. Gives the longest action potential, unless it did not
    /// capture.
    std::optional<double> try_drive(const Moment& base, double pulse_ms) {
        Episode episode = start_trial(base, pulse_ms);
        if (!episode.captures()) return std::nullopt;
        note(episode, {});
        paced_ = episode.spread();
        return is_induced() ? 0 : episode.longest_beat_ms();
    }

    /// Whether a beat went as the paced ones do, as it does if all tissue had recovered.
    [[nodiscard]] bool is_ordinary(const Spread& beat) const {
        return static_cast<double>(beat.nodes) > 0.999 * static_cast<double>(paced_.nodes) &&
               beat.duration_ms < 1.3 * paced_.duration_ms + 10;
    }

    /// Gives the shortest interval that captured. It first lengthens `longest_ms` as far as it is too short,
    /// since ischaemic cells and blocked sodium channels stay refractory long after they have repolarised.
    std::optional<double> shorten(const Moment& base, double last_ms, std::vector<double> intervals_ms,
                                  double& longest_ms) {
        // Trials share the beat before them up to so long before their pulses.
        constexpr double shared_within_ms = 70;
        const bool is_first = intervals_ms.empty();
        intervals_ms.emplace_back();
        std::optional<Moment> near;
        const auto try_interval = [&](double interval_ms) -> std::optional<Spread> {
            const double pulse_ms = last_ms + (intervals_ms.back() = interval_ms);
            if (!near || near->time_ms > pulse_ms - first_pulse_ms - substrate_.scale.every_ms) {
                near.reset();
                near.emplace(ahead_of(base, std::max(last_ms, pulse_ms - shared_within_ms)));
            }
            Episode episode = start_trial(with_pulses(*near, {pulse_ms, protocol_.duration_ms}), pulse_ms);
            if (!episode.captures()) return std::nullopt;
            note(episode, intervals_ms);
            return episode.spread();
        };
        std::optional<Spread> beat = try_interval(longest_ms);
        while (!is_induced() && longest_ms < latest_ms() && (!beat || (is_first && !is_ordinary(*beat))))
            beat = try_interval(longest_ms = std::min(latest_ms(), longest_ms + 5 * protocol_.decrement_ms));
        std::optional<double> shortest_ms;
        for (int step = 1; beat && !is_induced(); ++step) {
            shortest_ms = intervals_ms.back();
            const double interval_ms = longest_ms - step * protocol_.decrement_ms;
            beat = interval_ms < protocol_.shortest_ms ? std::nullopt : try_interval(interval_ms);
        }
        return shortest_ms;
    }

    const Substrate& substrate_;
    const InductionSettings& protocol_;
    PacedPlace place_;
    LiveTissue tissue_;
    LiveTissue::Pacing electrode_;
    SiteOutcome found_;
    Spread paced_;  ///< of the last beat of the drive train
    std::optional<ReentrySummary::Outcome> gravest_;
    double from_ms_ = 0;  ///< of the stretch that is being simulated
};

}  // namespace

std::string electrode_formula(const Point& centre_mm, double radius_mm) {
    return fmt::format("{} < ({} [mm])^2", square_distance_formula(centre_mm), radius_mm);
}

SiteOutcome stimulate_site(const Substrate& substrate, const Point& site_mm, Device& device) {
    return SiteProtocol(substrate, substrate.node_near(site_mm), device).run();
}

}  // namespace tecido
