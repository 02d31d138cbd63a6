#pragma once

#include "device/kernels/arrays.hpp"
#include "parallel/saved_state.hpp"
#include "parallel/share.hpp"
#include "render/voxel_fields.hpp"
#include "run/schedule.hpp"

namespace tecido {

struct Summary;

/// Why a solution cannot go on.
struct RunFailure {
    double time_ms = 0;
    std::string cause;   ///< a sentence
    std::string remedy;  ///< another
    bool leaves_results = true;
};

/// One part of a case's state on its device, and the way to take it through time. All parts make the same
/// calls.
class Simulation {
public:
    virtual ~Simulation() = default;

    [[nodiscard]] virtual double time_ms() const = 0;
    [[nodiscard]] virtual std::int64_t steps() const = 0;
    [[nodiscard]] virtual bool is_over() const = 0;
    /// Goes some of the way towards a time, by at least one attempt at a step. The work may only be queued.
    virtual void step(double until_ms) = 0;
    /// Waits for the steps so far, and says whether any failed.
    virtual std::optional<RunFailure> check() = 0;

    /// On the leader, the final maps that are its own.
    [[nodiscard]] virtual std::vector<SlotField> gather_maps() = 0;
    virtual void summarise(Summary& summary) const = 0;

    std::int64_t most_unchecked_steps = 1;
    /// A signal stops it at the next multiple of so many steps. If 0, the signal ends the program instead.
    std::int64_t steps_between_stops = 0;
};

class PreparedCase;

/// A simulation of states at the nodes of a geometry, which can be saved, read and set. Its slots are those
/// of the case's solved domain.
class FieldSimulation : public Simulation {
public:
    /// The case must outlive it.
    explicit FieldSimulation(const PreparedCase& prepared) : prepared_(prepared) {}

    [[nodiscard]] virtual const Share& share() const = 0;
    [[nodiscard]] virtual const Kernel<kernel::GatherArguments>& gather_kernel() const = 0;
    /// Empty if the steps differ.
    [[nodiscard]] virtual std::optional<double> step_ms() const = 0;
    /// The time at which it is over. A last whole step may pass the case's end.
    [[nodiscard]] virtual double last_ms() const = 0;
    /// The times nearest to the multiples of an interval at which it can show its state.
    [[nodiscard]] virtual Schedule::Times times_every(std::optional<double> interval_ms) const = 0;
    /// Those of them that this run has yet to show.
    [[nodiscard]] Schedule schedule(std::optional<double> interval_ms, double from_ms = 0) const;
    [[nodiscard]] bool is_over() const override { return time_ms() >= last_ms() * (1 - 1e-12); }
    virtual void save(StateSink& sink) const = 0;

    /// The present values of a map that is a result or a state.
    [[nodiscard]] virtual ScalarArray field(const std::string& map) const = 0;
    [[nodiscard]] virtual bool is_bath(Slot /*slot*/) const { return false; }
    /// Takes the values of the bath out of a list by own slot.
    template <class Value>
    void blank_bath(std::vector<Value>& values) const {
        const Slot first = share().own().begin;
        for (int at = 0; at < std::ssize(values); ++at) {
            if (is_bath(first + at)) values[at] = std::nanf("");
        }
    }
    /// Collective. On the leader, the values of all parts, at the user's slots.
    [[nodiscard]] std::vector<float> gather_at_nodes(std::vector<float> by_own_slot) const;
    /// Likewise, whether each is bath. Empty if none is.
    [[nodiscard]] std::vector<std::uint8_t> gather_bath() const;
    [[nodiscard]] std::vector<SlotField> gather_maps() override { return gather(true); }
    /// On the leader, the maps that follow from several nodes or beats.
    [[nodiscard]] virtual std::vector<SlotField> gather_derived_maps() const { return {}; }
    /// On the leader, the states and then the recorded maps.
    [[nodiscard]] virtual std::vector<SlotField> gather_frame() const { return gather(false); }

    // By own slot. A NaN is no value, or leaves the slot as it is.
    [[nodiscard]] virtual std::vector<std::string> state_names() const = 0;
    [[nodiscard]] virtual std::vector<double> read_state(const std::string& name) const = 0;
    virtual void write_state(const std::string& name, std::span<const double> values) = 0;

private:
    [[nodiscard]] std::vector<SlotField> gather(bool with_results) const;

    const PreparedCase& prepared_;
};

}  // namespace tecido
