#pragma once

#include "studies/induction/circuit.hpp"

namespace tecido {

/// What programmed stimulation at one site gave.
struct SiteOutcome {
    std::string outcome;  ///< one of re-entry's, or "no capture"
    Point position_mm = {};
    double current_A_per_F = 0;
    std::vector<double> intervals_ms;          ///< of the extrastimuli that gave the outcome
    std::vector<double> shortest_captured_ms;  ///< of each extrastimulus that was shortened until it failed
    double cycle_length_ms = 0;                ///< 0 if there is none
    int trials = 0;
    double simulated_ms = 0;
    nlohmann::json circuit;  ///< of a sustained re-entry

    NLOHMANN_DEFINE_TYPE_INTRUSIVE(SiteOutcome, outcome, position_mm, current_A_per_F, intervals_ms,
                                   shortest_captured_ms, cycle_length_ms, trials, simulated_ms, circuit)
};

/// The time of the first pulse of every protocol.
inline constexpr double first_pulse_ms = 1;

/// The condition that the nodes under an electrode meet.
std::string electrode_formula(const Point& centre_mm, double radius_mm);

/// Paces, and shortens one extrastimulus after another until it fails to capture or starts a sustained
/// re-entry.
SiteOutcome stimulate_site(const Substrate& substrate, const Point& site_mm, Device& device);

}  // namespace tecido
