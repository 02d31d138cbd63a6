#pragma once

#include "physics/cardiac/reentry/outcome.hpp"
#include "studies/induction/circuit.hpp"

namespace tecido {

/// A place that is paced, by the user's slots.
struct PacedPlace {
    PacedPlace(const Substrate& substrate, Slot centre);

    std::vector<Slot> under;
    std::vector<Slot> around;  ///< a ring that only a wave reaches
};

/// How far a beat went, and how long that took.
struct Spread {
    std::int64_t nodes = 0;
    double duration_ms = 0;
};

/// Follows the tissue from a pulse, for no longer than a question needs.
class Episode {
public:
    /// The tissue is before the last sample ahead of that pulse. All must outlive it.
    Episode(const Substrate& substrate, const PacedPlace& place, LiveTissue& tissue, double pulse_ms);

    /// Whether the pulse starts a wave.
    bool captures();
    /// Goes on until no wave travels, or until enough cycles have passed and their length has settled.
    Verdict judge();
    /// After a verdict with a cycle length.
    [[nodiscard]] ReentryCircuit circuit(double cycle_length_ms) const;
    /// Goes on until the tissue has repolarised, and gives the time for which its slowest cells were excited.
    double longest_beat_ms();
    /// After a verdict.
    [[nodiscard]] Spread spread() const;

private:
    void take_sample();
    [[nodiscard]] bool has_cycled() const { return std::ssize(laps_ms_) > substrate_.protocol.cycles; }
    [[nodiscard]] bool has_settled() const;
    [[nodiscard]] double elapsed_ms() const { return record_.time_ms(record_.samples() - 1) - pulse_ms_; }
    [[nodiscard]] bool is_quiet() const;

    const Substrate& substrate_;
    const PacedPlace& place_;
    LiveTissue& tissue_;
    double pulse_ms_;
    VoltageRecord record_;
    std::vector<std::uint8_t> rises_;  ///< by slot, through the record's threshold
    double last_rise_ms_ = 0;          ///< since the pulse
    double last_excited_ms_ = 0;       ///< likewise, when any node was above the threshold
    std::vector<double> laps_ms_;      ///< when a hundredth of the cells had risen once, twice and so on
    std::optional<Excitations> excitations_;
};

}  // namespace tecido
