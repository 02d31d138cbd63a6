#pragma once

#include "physics/cardiac/beats/probe_beats.hpp"
#include "physics/cardiac/cardiac_simulation.hpp"
#include "run/run.hpp"

namespace tecido {

/// Samples the probes' beats often enough to miss none, and seldom makes the host wait for them.
class BeatReading : public Observer {
public:
    /// The beats must be there from `start` on.
    explicit BeatReading(std::optional<ProbeBeats>& beats) : read_(beats) {}

    void declare(ResultNames& /*names*/, const SavedRun* /*saved*/) const override {}
    void start(Run& run) override {
        const auto& simulation = run.simulation_as<CardiacSimulation>();
        simulation_ = &simulation;
        samples_ = simulation.schedule(read_.value().every_ms());
        fetches_ = simulation.schedule(read_->every_ms() * read_->most_queued());
    }

    void sample(Run& /*run*/) override {
        const double time_ms = simulation_->time_ms();
        if (samples_.take(time_ms)) read_.value().queue_sample(simulation_->tissue().beats(), time_ms);
    }
    [[nodiscard]] double next_ms() const override { return fetches_.next_ms(); }
    void observe(Run& run) override {
        sample(run);
        fetches_.take(simulation_->time_ms());
        read_.value().fetch();
    }
    void cut_short(Run& /*run*/, double time_ms) override { read_.value().fetch(time_ms); }

private:
    std::optional<ProbeBeats>& read_;
    const CardiacSimulation* simulation_ = nullptr;
    Schedule samples_;
    Schedule fetches_;
};

}  // namespace tecido
