#include "physics/cardiac/front/stand_in.hpp"

#include <cmath>

#include "base/memo.hpp"

namespace tecido {

namespace {

Survey survey_of(const TrialCell& cell) {
    static Memo<Survey> surveys(16);
    const std::vector<double> inputs = cell.ode->initial_inputs(cell.parameters);
    return surveys.get(identity_of(cell.ode->rates, inputs),
                       [&] { return analyse_cell({.ode = *cell.ode, .inputs = inputs}, {}).survey; });
}

bool has_same_front(const Survey& own, const Survey& other, const std::optional<Prepacing>& prepacing) {
    const auto is_within = [](double ratio, double least, double most) {
        return ratio >= least && ratio <= most;
    };
    const auto late_mV = [](const Survey& survey) {
        return survey.samples.back().inputs[CellInputs::voltage];
    };
    if (own.stimulus_A_per_F <= 0 || own.stimulus_A_per_F != other.stimulus_A_per_F) return false;
    const double duration_ratio = own.half_width_ms() / other.half_width_ms();
    // Quick pacing leaves the cells as far recovered as their action potential allows.
    const bool is_paced_quickly =
        prepacing && prepacing->period_ms < 1.5 * std::max(own.half_width_ms(), other.half_width_ms());
    return short_step_for(own.upstroke_ms()) == short_step_for(other.upstroke_ms()) &&
           is_within(own.upstroke_ms() / other.upstroke_ms(), 0.94, 1.06) &&
           is_within(own.amplitude_mV() / other.amplitude_mV(), 0.95, 1.05) &&
           std::abs(late_mV(own) - late_mV(other)) < 0.01 * own.amplitude_mV() &&
           (is_paced_quickly ? is_within(duration_ratio, 0.97, 1.03) : is_within(duration_ratio, 0.7, 2));
}

/// Its factors are all 1, so it shares the trials of a case that has none.
TrialCell without_scales(const TrialCell& cell, const Ode& unscaled) {
    TrialCell plain{&unscaled};
    for (std::size_t index = 0; index < cell.parameters.size(); ++index) {
        if (cell.ode->adjustments[index].kind == Adjustment::Kind::set)
            plain.parameters.push_back(cell.parameters[index]);
    }
    return plain;
}

}  // namespace

TrialCell choose_stand_in(const TrialCell& cell, const CellSpec& spec, const TrialSettings& settings) {
    constexpr double rung_ratio = 1.1;
    const std::vector<double>& usual = spec.usual_parameters;
    TrialCell plain = cell;
    TrialCell rounded = cell;
    for (std::size_t index = 0; index < usual.size(); ++index) {
        const double value = cell.parameters[index];
        const bool may_be_switch = cell.ode->adjustments[index].kind == Adjustment::Kind::set &&
                                   value == std::round(value) && std::abs(value) < 5;
        if (may_be_switch) continue;
        plain.parameters[index] = usual[index];
        if (const double rungs = std::log(value / usual[index]) / std::log(rung_ratio); std::isfinite(rungs))
            rounded.parameters[index] = usual[index] * std::pow(rung_ratio, std::round(rungs));
    }
    const bool is_plain = plain.parameters == cell.parameters;
    if (spec.unscaled) plain = without_scales(plain, *spec.unscaled);
    if (is_plain) return plain;
    const Survey own = survey_of(cell);
    for (const TrialCell& other : {plain, rounded}) {
        if (has_same_front(own, survey_of(other), settings.prepacing)) return other;
    }
    return cell;
}

}  // namespace tecido
