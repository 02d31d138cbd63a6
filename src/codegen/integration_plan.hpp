#pragma once

#include <optional>
#include <vector>

#include "model/structure.hpp"
#include "model/survey.hpp"

namespace tecido {

enum class Scheme {
    automatic,    ///< exponential gates ahead of the voltage; implicit chains and stiff groups
    rush_larsen,  ///< exponential gates, forward Euler for the rest, all from the old values
    euler,
};

/// How some states are advanced together.
struct StateUpdate {
    enum class Method {
        euler,
        gate,         ///< exact for a rate that is linear in the state (Rush-Larsen)
        exponential,  ///< the same for a rate made linear by its derivative (generalised Rush-Larsen)
        implicit,     ///< linearly implicit Euler, which for a Markov chain is backward Euler
    };

    Method method = Method::euler;
    std::vector<int> states;
    /// Taken first, with the other updates seeing the result. Gates and voltage then leapfrog,
    /// which removes the largest error in the velocity at no cost.
    bool leads = false;
    /// The sum that a closed Markov chain is held to.
    std::optional<double> total;
    /// Taken after those that lead, and ahead of the rest. Channels then leapfrog with the concentrations
    /// that gate them. Side by side, each would lag the other, which weakens a release of calcium.
    bool goes_second = false;

    static constexpr int turns = 3;
    /// An update sees the results of all earlier turns.
    [[nodiscard]] int turn() const { return leads ? 0 : goes_second ? 1 : 2; }
};

/// The longest step at which the states that a scheme treats explicitly are stable.
double stable_step_ms(const Structure& structure, const Survey& survey, Scheme scheme);

/// One update for each state or group. `hold_totals` is false if cells may differ in a chain's sum.
std::vector<StateUpdate> plan_updates(const Structure& structure, const Survey& survey, Scheme scheme,
                                      double step_ms, bool hold_totals);

/// The states whose increments are so small that plain single precision would lose part of them.
struct SlowStates {
    /// Pools and slow chains, whose rounding errors last: kept in two floats.
    std::vector<int> compensated;
    /// Milder cases, for which rounding without bias is enough.
    std::vector<int> dithered;
};

SlowStates find_slow_states(const std::vector<StateUpdate>& updates, const Survey& survey, double step_ms);

}  // namespace tecido
