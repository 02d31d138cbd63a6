#pragma once

#include "run/run.hpp"

namespace tecido {

/// A run on one device that a caller takes through time, and whose states it may read and set. It takes the
/// steps of any other run, however they are grouped, and writes no files.
///
/// Arrays are by node of the user's order, which in a box has every voxel. They are NaN where there is no
/// value.
class SteppedRun {
public:
    /// The physics must have checkpoints, and the device must outlive it. The options name no folder to write
    /// to.
    SteppedRun(std::shared_ptr<const PreparedCase> prepared, Device& device, RunOptions options = {});
    virtual ~SteppedRun() = default;

    /// Another on the same device, which goes on just as this one would.
    [[nodiscard]] virtual std::unique_ptr<SteppedRun> copy() const;
    /// For a run of a changed case to resume from.
    void write_checkpoint(const std::filesystem::path& folder) const;

    [[nodiscard]] const FieldSimulation& simulation() const { return simulation_; }
    [[nodiscard]] double end_ms() const { return run_.settings.end_ms; }
    [[nodiscard]] const Anatomy& anatomy() const {
        return static_cast<const SpatialCase&>(run_.settings).anatomy;
    }

    // Both stop early, after a whole step, if they are interrupted.

    /// Takes the fewest steps that reach the time. What they overshoot counts towards the next call.
    void advance_by(double duration_ms);
    void advance_to(double time_ms) { advance_by(std::max(0.0, time_ms - wanted_ms_)); }
    void advance_steps(std::int64_t count);

    /// A state may also go by its last name, if no other has that.
    [[nodiscard]] std::vector<double> get(const std::string& name) const;
    /// Touches only the nodes whose values differ from those of `get`, and ignores those that have none.
    void set(const std::string& name, std::span<const double> values);

    /// Those that a run would write now.
    [[nodiscard]] std::map<std::string, std::vector<double>> maps() const;

    /// The nodes of its arrays.
    [[nodiscard]] std::size_t user_nodes() const;

protected:
    std::shared_ptr<const PreparedCase> prepared_;
    RunOptions options_;
    Run run_;
    FieldSimulation& simulation_;
    double wanted_ms_;

private:
    void advance(double until_ms, std::int64_t until_step);
    [[nodiscard]] bool has_reached(double wanted_ms) const;
    [[nodiscard]] std::string find_state(const std::string& name) const;
    [[nodiscard]] std::vector<double> in_user_order(std::span<const double> by_slot) const;
};

}  // namespace tecido
