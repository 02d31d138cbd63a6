#pragma once

#include "app/results/result_writer.hpp"
#include "app/results/run_options.hpp"
#include "physics/probe_traces.hpp"

namespace tecido {

/// Collective. On the leader, V and in a bidomain phi_e, for all slots.
std::vector<SlotField> gather_potentials(const CardiacTissue& tissue);

/// Queues a tissue's steps in bursts. Between them the host waits for the device, looks for a failure or an
/// interruption, and passes on the results.
class TimeLoop {
public:
    /// Only the leader has a writer, and only if the run has a folder.
    TimeLoop(const PreparedCase& prepared, const RunOptions& options, CardiacTissue& tissue,
             ProbeTraces& traces, ResultWriter* writer);

    /// Collective. Stops short of the end with a failure, or with a checkpoint after an interruption.
    std::optional<Failure> run();

private:
    /// The step nearest to the first multiple of an interval that is still to come.
    [[nodiscard]] std::int64_t next_step_of(std::optional<double> every_ms) const;
    void deliver(const std::optional<Failure>& failure);
    void save();

    const PreparedCase& prepared_;
    const RunOptions& options_;
    CardiacTissue& tissue_;
    ProbeTraces& traces_;
    ResultWriter* writer_;
    std::int64_t frame_step_;
    std::int64_t checkpoint_step_;
};

}  // namespace tecido
