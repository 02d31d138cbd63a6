#pragma once

#include <limits>

#include "run/background_writer.hpp"
#include "run/physics.hpp"
#include "run/storage/run_history.hpp"
#include "run/storage/run_record.hpp"
#include "run/summary.hpp"

namespace tecido {

/// One part of a run: a simulation, its observers, and the time loop that drives them. All calls are
/// collective. Without an output folder there are no observers.
class Run {
public:
    /// Takes the folder and puts the state on the device. The case and the options must outlive it.
    Run(const PreparedCase& prepared_case, const Part& own_part, const RunOptions& run_options);

    /// The time loop. Stops at the first step that reaches either limit or the end, or else at a failure or a
    /// signal.
    void advance(double until_ms, std::int64_t until_step = std::numeric_limits<std::int64_t>::max());
    /// Goes to the end and writes the results. After a failure or a signal, it throws a RunError once all but
    /// the summary is written.
    Summary finish();

    /// Adds an observer to a run that has no folder.
    void watch(std::shared_ptr<Observer> observer) {
        observers_.emplace_back(std::move(observer))->start(*this);
    }

    // For the simulation and the observers.

    /// Null for a run from time 0.
    [[nodiscard]] const StateSource* saved_state() const {
        return options.state != nullptr ? options.state : record.saved();
    }

    /// Times the loading of kernels. The leader goes first, so that the others find them in the cache.
    template <class Load>
    auto compile(const Load& load) {
        const Stopwatch clock;
        auto kernels = leader_first(part.team, load);
        summary.timing.compile_s += clock.elapsed_s();
        return kernels;
    }
    template <class Kind>
    [[nodiscard]] Kind& simulation_as() const {
        return dynamic_cast<Kind&>(*simulation);
    }
    /// Only the leader has one.
    [[nodiscard]] OutputFolder& folder() const { return *record.folder(); }
    [[nodiscard]] const FieldOutput& fields();
    /// An observer may change it for this run.
    [[nodiscard]] MapStyle& style_of(const std::string& map);
    /// Whether a signal stops the run at this step.
    [[nodiscard]] bool is_stopping() const {
        return is_interrupted_ && simulation->steps() % simulation->steps_between_stops == 0;
    }
    void write_checkpoint(const SpatialCase& spatial);

    const PreparedCase& prepared;
    const Case& settings;
    const Part part;
    const RunOptions& options;
    RunRecord record;
    Summary summary;
    std::unique_ptr<Simulation> simulation;
    std::optional<RunFailure> failure;

    // On the leader.
    std::optional<RunHistory> history;            ///< the observer that takes the traces starts it
    std::vector<SlotField> maps;                  ///< the final ones
    Json insets = Json::object();                 ///< more scenes for the report, by their titles
    std::vector<std::function<void()>> pictures;  ///< are drawn at once, with those of the maps

private:
    void start_observers();
    void look();
    [[nodiscard]] double next_stop_ms(double until_ms, double (Observer::*next_ms)() const) const;

    std::vector<MapStyle> styles_;
    std::unique_ptr<FieldOutput> fields_;
    std::unique_ptr<InterruptionWatch> watch_;
    Observers observers_;
    std::int64_t burst_steps_ = options.first_burst_steps;
    bool is_interrupted_ = false;

public:
    /// On the leader. It is last, so that it finishes before what it writes with is gone.
    std::optional<BackgroundWriter> background;
};

/// The files that a run of a case may write.
ResultNames result_names(const Observers& observers, const SavedRun* saved = nullptr);

/// Runs a case in all the parts of this process, and gives the leader's summary.
Summary run_case(const PreparedCase& prepared, Device& device, const RunOptions& options = {});

}  // namespace tecido
