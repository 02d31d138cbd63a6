#pragma once

#include "physics/cardiac/cardiac_simulation.hpp"
#include "physics/cardiac/observers/ecg_intervals.hpp"
#include "run/observers/trace_writer.hpp"

namespace tecido {

/// The most that a BeatReader holds at once, unless one signal has more.
inline constexpr double most_measured_samples = 4e6;

/// Collective. The beat that the maps show, if any node has activated.
std::optional<EcgBeat> find_mapped_beat(const CardiacCase& settings, const FieldSimulation& simulation);

/// Reads one beat of the signals of `ecg.csv` back from a run's history. They are numbered as its columns
/// are, less the time: the leads, and then the channels.
class BeatReader {
public:
    /// All must outlive it. The step is that of a bidomain.
    BeatReader(const CardiacCase& settings, double step_ms, const TraceLayout& layout, RunHistory& history,
               const EcgBeat& beat)
        : case_(settings), step_ms_(step_ms), layout_(layout), history_(history), beat_(beat) {}

    [[nodiscard]] const EcgBeat& beat() const { return beat_; }

    /// Shows each signal up to a time, or to the pulse of the next beat, with its place in `signals`. It
    /// leaves out those that were not recorded all that time.
    void read(std::span<const std::size_t> signals, double until_ms,
              const std::function<void(std::size_t at, const EcgSignal&)>& visit) const;

private:
    [[nodiscard]] bool is_artefact(double time_ms, double until_ms) const;

    const CardiacCase& case_;
    double step_ms_;
    const TraceLayout& layout_;
    RunHistory& history_;
    const EcgBeat& beat_;
};

}  // namespace tecido
