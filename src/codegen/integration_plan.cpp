#include "codegen/integration_plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace tecido {

namespace {

using Method = StateUpdate::Method;

// Bounds on step times relaxation rate.
constexpr double stable_below = 0.9;    ///< forward Euler does not overshoot below 1
constexpr double stiff_above = 0.5;     ///< leaves room for states that the survey did not visit
constexpr double coupled_above = 0.05;  ///< a stiff state's partners lag noticeably above this

/// A state that moves by less than this share of its size in a beat is a pool, such as K_i, whose
/// rounding errors add up from beat to beat.
constexpr double pool_range_below = 0.15;

/// Whether the voltage is stiff throughout and not just in the upstroke, as when it is tied to that of
/// the T-tubules. It is then solved together with its partners.
bool has_stiff_voltage(const Survey& survey) {
    return survey.mean([](const CellSample& sample) { return sample.relaxation[CellInputs::voltage]; }) > 10;
}

bool contains(const std::vector<int>& states, int state) {
    return std::ranges::find(states, state) != states.end();
}

std::optional<double> conserved_total(const std::vector<int>& chain, const Survey& survey) {
    if (survey.samples.empty()) return std::nullopt;
    for (const CellSample& sample : survey.samples) {
        double net = 0;
        double turnover = 0;
        for (const int state : chain) {
            net += sample.rates[state];
            turnover +=
                std::abs(sample.rates[state]) + std::abs(sample.relaxation[state] * sample.inputs[state]);
        }
        if (std::abs(net) > 1e-11 * turnover) return std::nullopt;
    }
    double total = 0;
    for (const int state : chain) total += survey.samples.front().inputs[state];
    return std::abs(total - 1) < 1e-3 ? std::optional(total) : std::nullopt;
}

/// Whether a chain has a state that takes beats to empty, as one that traps a drug does. What rounding adds
/// to the chain's quick states at rest would gather there.
bool remembers_beats(const StateUpdate& update, const Survey& survey) {
    constexpr double beat_ms = 500;
    const auto is_slow = [&](int state) {
        return survey.mean([&](const CellSample& sample) { return std::abs(sample.relaxation[state]); }) *
                   beat_ms <
               1;
    };
    return update.states.size() > 1 && (update.leads || update.goes_second) &&
           std::ranges::any_of(update.states, is_slow);
}

std::vector<StateUpdate> plan_automatic(const Structure& structure, const Survey& survey, double step_ms,
                                        bool hold_totals) {
    std::vector<StateUpdate> updates;
    const bool stiff_voltage = has_stiff_voltage(survey);
    std::set<int> planned;
    if (!stiff_voltage) planned.insert(CellInputs::voltage);
    const auto add = [&](const StateUpdate& update) {
        updates.push_back(update);
        planned.insert(update.states.begin(), update.states.end());
    };
    for (const int gate : structure.gates) {
        const bool is_partner = stiff_voltage && survey.stiffness(gate) * step_ms > stiff_above;
        if (structure.driven_by_voltage({gate}) && !is_partner) add({Method::gate, {gate}, true});
    }
    for (const std::vector<int>& chain : structure.chains) {
        if (contains(structure.buffers, chain[0])) continue;
        const bool leads = structure.driven_by_voltage(chain);
        add({Method::implicit, chain, leads, hold_totals ? conserved_total(chain, survey) : std::nullopt,
             !leads});
    }
    std::vector<int> quick;
    for (int state = 0; state < std::ssize(structure.needs); ++state) {
        // An ion that is solved for without its buffers loses mass, however slow they are.
        const bool may_join =
            survey.stiffness(state) * step_ms > coupled_above || contains(structure.buffers, state);
        if (may_join && !planned.contains(state)) quick.push_back(state);
    }
    for (const std::vector<int>& group : structure.coupled_groups(quick)) {
        const auto is_stiff = [&](int state) { return survey.stiffness(state) * step_ms > stiff_above; };
        if (std::ranges::none_of(group, is_stiff)) continue;
        if (group.size() > 1) {
            add({Method::implicit, group});
        } else if (!contains(structure.gates, group[0])) {
            add({Method::exponential, group});
        }
    }
    for (const std::vector<int>& chain : structure.chains) {
        if (!planned.contains(chain[0])) add({Method::implicit, chain});
    }
    for (const int gate : structure.gates) {
        if (!planned.contains(gate) && !contains(structure.buffers, gate))
            add({.method = Method::gate, .states = {gate}, .goes_second = true});
    }
    return updates;
}

}  // namespace

double stable_step_ms(const Structure& structure, const Survey& survey, Scheme scheme) {
    // An implicit step is stable, but must still follow the growth of the upstroke.
    if (scheme == Scheme::automatic && has_stiff_voltage(survey)) return survey.upstroke_ms() / 20;
    double stiffness = survey.stiffness(CellInputs::voltage);
    for (int state = 0; scheme != Scheme::automatic && state < std::ssize(structure.needs); ++state) {
        if (scheme == Scheme::euler || !contains(structure.gates, state)) {
            stiffness = std::max(stiffness, survey.stiffness(state));
        }
    }
    return stiffness > 0 ? stable_below / stiffness : std::numeric_limits<double>::infinity();
}

std::vector<StateUpdate> plan_updates(const Structure& structure, const Survey& survey, Scheme scheme,
                                      double step_ms, bool hold_totals) {
    std::vector<StateUpdate> updates;
    if (scheme == Scheme::automatic) updates = plan_automatic(structure, survey, step_ms, hold_totals);
    for (int state = 0; state < std::ssize(structure.needs); ++state) {
        if (std::ranges::any_of(updates,
                                [&](const StateUpdate& update) { return contains(update.states, state); }))
            continue;
        const bool is_gate = scheme != Scheme::euler && contains(structure.gates, state);
        updates.push_back({is_gate ? Method::gate : Method::euler, {state}});
    }
    return updates;
}

SlowStates find_slow_states(const std::vector<StateUpdate>& updates, const Survey& survey, double step_ms) {
    constexpr double last_digit = std::numeric_limits<float>::epsilon();
    SlowStates slow;
    for (const StateUpdate& update : updates) {
        if (remembers_beats(update, survey)) {
            std::ranges::copy(update.states, std::back_inserter(slow.compensated));
            continue;
        }
        for (const int state : update.states) {
            const auto is_still = [&](const CellSample& sample) { return sample.rates[state] == 0; };
            if (survey.range(state) == 0 || std::ranges::all_of(survey.samples, is_still)) continue;
            // A state that relaxes slowly stalls short of its target, by the last digit over its pull in a
            // step.
            const bool stalls = std::ranges::any_of(survey.samples, [&](const CellSample& sample) {
                return std::abs(sample.relaxation[state]) * step_ms < 1e4 * last_digit;
            });
            const bool moves_little = survey.range(state) < pool_range_below * survey.largest(state);
            if (moves_little && state != CellInputs::voltage && !update.leads && !update.total) {
                slow.compensated.push_back(state);
            } else if (stalls || !update.leads) {
                slow.dithered.push_back(state);
            }
        }
    }
    return slow;
}

}  // namespace tecido
