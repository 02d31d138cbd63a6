#pragma once

#include <cmath>

#include "run/storage/output_folder.hpp"

namespace tecido {

class Run;
class SavedRun;

/// One output of a run. The time loop tells it what happens, in the order of these calls.
class Observer {
public:
    virtual ~Observer() = default;

    /// Whether all parts have it, and make the same calls. Otherwise only the leader does, and nothing is due
    /// for it.
    [[nodiscard]] virtual bool is_collective() const { return false; }
    /// Adds the files that it may write. `saved` is null unless the run goes on from a checkpoint.
    virtual void declare(ResultNames& names, const SavedRun* saved) const = 0;
    /// The folder is ready.
    virtual void start(Run& /*run*/) {}

    /// When it next needs `sample`. Only steps of a fixed length land on that time.
    [[nodiscard]] virtual double next_sample_ms() const { return HUGE_VAL; }
    /// After each step, which may only be queued. It must not wait for the device.
    virtual void sample(Run& /*run*/) {}

    /// When it next needs `observe`.
    [[nodiscard]] virtual double next_ms() const { return HUGE_VAL; }
    /// The steps so far are done and sound. It is called at the start, at the end, and often between.
    virtual void observe(Run& /*run*/) {}
    /// In place of that, if the solution failed at some time since.
    virtual void cut_short(Run& /*run*/, double /*time_ms*/) {}
    /// A checkpoint is about to be written.
    virtual void save(Run& /*run*/) {}

    /// The run is over, finished or not. Long work may start beside the others' `finish`.
    virtual void end(Run& /*run*/) {}
    /// It has its final maps.
    virtual void finish(Run& /*run*/) {}
    /// If it finished: adds to the summary, after the simulation has.
    virtual void summarise(Run& /*run*/) {}
    /// Last of all, with the text of `summary.json` or else the reason why the run stopped.
    virtual void close(Run& /*run*/, const std::string& /*summary*/, const std::string& /*why_stopped*/) {}
};

using Observers = std::vector<std::shared_ptr<Observer>>;

}  // namespace tecido
