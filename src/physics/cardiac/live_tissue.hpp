#pragma once

#include "parallel/kept_state.hpp"
#include "physics/cardiac/beats/probe_beats.hpp"
#include "physics/cardiac/cardiac_simulation.hpp"
#include "run/stepped_run.hpp"

namespace tecido {

/// Cardiac tissue for protocols. It takes new stimuli as it runs, goes back to moments that it has kept on
/// its device, and tells its traces and beats so far.
class LiveTissue final : public SteppedRun {
public:
    /// Pulses that the case does not have.
    struct Pacing {
        Field where;
        std::vector<Slot> slots;  ///< of the solved nodes; see `locate`
        PulseTrain pulses;
        double current_A_per_F = 0;
    };
    struct Log {
        std::vector<Pacing> pacings;
        Rows traces;
    };
    /// It is cheap to copy, and may be given more pacings.
    struct Moment : Log {
        std::shared_ptr<const ProbeBeats> beats;
        KeptState state;
        double time_ms;
    };
    using Columns = std::vector<std::pair<std::string, std::vector<double>>>;

    LiveTissue(std::shared_ptr<const PreparedTissue> prepared, Device& device, RunOptions options = {});

    [[nodiscard]] std::unique_ptr<SteppedRun> copy() const override;
    [[nodiscard]] Moment keep() const;
    /// It then goes on exactly as it did or would have, up to the first pulse that differs.
    void go_to(const Moment& moment);

    /// Without pulses as yet. Refuses a place without cells.
    [[nodiscard]] Pacing locate(const Field& where) const;
    /// No pulse of theirs may start before the present time, unless it has been given already.
    void add(std::span<const Pacing> pacings);
    [[nodiscard]] const std::vector<Pacing>& pacings() const { return log_.pacings; }

    /// By the user's slots, with NaN in a bath. In a subdivided tissue it is that of a node in the middle of
    /// each.
    [[nodiscard]] std::vector<float> voltage_mV();
    /// Of each node's latest beat, by the user's slots.
    [[nodiscard]] std::vector<float> latest_activation_ms();

    // The columns of probes.csv, ecg.csv and one probe's rows of beats.csv.
    [[nodiscard]] Columns probe_traces();
    [[nodiscard]] Columns ecg();
    [[nodiscard]] std::map<std::string, Columns> beats();

private:
    [[nodiscard]] std::vector<float> at_centres(const ScalarArray& values);
    [[nodiscard]] std::vector<double> trace_column(std::size_t column);

    const PreparedTissue& tissue_;
    CardiacSimulation& cardiac_;
    Log log_;
    std::optional<ProbeBeats> beats_;  ///< if there are probes
    Observers observers_;
    DeviceArray<kernel::Offset> centres_;
};

/// A LiveTissue if the case is of cardiac tissue.
std::unique_ptr<SteppedRun> start_stepping(const ReadCase& source, Device& device, RunOptions options = {});

}  // namespace tecido
