#pragma once

#include "physics/cardiac/beats/conduction_velocity.hpp"
#include "physics/cardiac/beats/stimulated_nodes.hpp"
#include "physics/cardiac/tissue/beat_maps.hpp"
#include "run/storage/run_history.hpp"

namespace tecido {

/// One beat of one node. What is not known is NaN.
struct Beat {
    double activation_ms = NAN;
    double rest_mV = NAN;
    double peak_mV = NAN;
    std::vector<double> measures;  ///< see BeatSettings
};

/// A beat at a probe.
struct ProbeBeat : Beat {
    int number = 0;
    Vector velocity_m_per_s = {};
    // From the beat before.
    double cycle_length_ms = NAN;
    double diastolic_ms = NAN;
    double previous_apd90_ms = NAN;

    // As in beats.csv.
    static std::vector<std::string> columns(const BeatSettings& settings);
    [[nodiscard]] std::vector<double> row(const BeatSettings& settings) const;
};

/// Keeps every beat of the probes' nodes and their neighbours. Only the leader has them.
class ProbeBeats {
public:
    /// The case must outlive it.
    ProbeBeats(const PreparedTissue& prepared, const Share& share);

    /// The device keeps two beats, so they must be sampled this often.
    [[nodiscard]] double every_ms() const;
    /// How many samples may wait on the device. Copies share that room, so none may wait in them.
    [[nodiscard]] int most_queued() const { return most_queued_; }
    void queue_sample(const BeatMaps& beats, double time_ms);
    /// Collective. Takes the queued samples from before a time, and drops the others.
    void fetch(double before_ms = HUGE_VAL);
    /// Collective. Brings the beats up to date.
    void read(const BeatMaps& beats);
    [[nodiscard]] std::vector<ProbeBeat> of_probe(std::size_t probe) const;

    /// Adds the beats that the history lacks, or that may have changed.
    void save(RunHistory& history);
    void restore(const SavedRun& saved);

private:
    struct Node {
        std::vector<Beat> beats;  ///< by their numbers, less one
        std::size_t saved = 0;
    };

    void take_sample(std::span<const double> rows);
    /// The mean, over the solved nodes of one of the user's, of their beats near a time.
    [[nodiscard]] Beat beat_near(Slot user_slot, double time_ms) const;

    const PreparedTissue& prepared_;
    Team& team_;
    VelocityFit fit_;
    StimulatedNodes stimulated_;
    std::map<Slot, Node> nodes_;  ///< by the solved slots
    DeviceArray<Slot> own_slots_;
    DeviceArray<double> samples_;
    std::size_t sample_size_ = 0;
    int most_queued_ = 1;
    std::vector<double> queued_ms_;
    std::size_t measures_;
};

}  // namespace tecido
