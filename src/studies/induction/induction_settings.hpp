#pragma once

#include "case/case.hpp"

namespace tecido {

/// A case's `[induction]`.
struct InductionSettings {
    /// It fills the defaults into the table.
    explicit InductionSettings(CaseFile& file);

    std::map<std::string, Setting> sites;  ///< their positions; none for the AHA segments
    double cycle_length_ms = 0;
    int beats = 0;
    int extrastimuli = 0;
    std::optional<double> longest_ms;  ///< coupling interval
    double shortest_ms = 0;
    double decrement_ms = 0;

    std::optional<double> current_A_per_F;
    double duration_ms = 0;
    double radius_mm = 0;

    int cycles = 0;                            ///< after which a re-entry counts as sustained
    static constexpr int settling_cycles = 6;  ///< the most that follow, until their length is steady
    double lesion_radius_mm = 0;
    int ablations = 0;  ///< the most rounds of them
    Place place;

    /// No trial lasts longer than this after its last pulse.
    [[nodiscard]] double longest_episode_ms() const { return 1000.0 * (cycles + settling_cycles + 1); }
};

/// The case as the protocol runs it: without its own stimuli and sensors, and with an end that is never
/// reached.
CaseFile case_to_pace(const CaseFile& file, const InductionSettings& protocol);

/// "(x - 1 [mm])^2 + ...", in the syntax of a case.
std::string square_distance_formula(const Point& centre_mm);

}  // namespace tecido
