#pragma once

#include <map>
#include <queue>
#include <span>
#include <vector>

#include "case/pulse_train.hpp"
#include "device/array.hpp"
#include "device/kernels/arrays.hpp"
#include "discretize/material.hpp"
#include "geometry/geometry.hpp"
#include "parallel/share.hpp"

namespace tecido {

/// A current into the cells of a region. A positive one depolarises.
struct Stimulus {
    enum class Basis {
        capacitance,  ///< A/F
        area,         ///< uA/mm^2 of membrane
        volume,       ///< uA/mm^3 of tissue
        cell,         ///< uA into each cell of a network
    };

    Field where = 1.0;
    PulseTrain pulses;
    Field current;
    Basis basis = Basis::capacitance;
    /// The stimuli of one group differ only in their pulses, and in the size of a uniform current.
    int group = 0;
    std::optional<Field> delay_ms;  ///< of each node's pulses, from 0 to their spread
    bool has_begun = false;         ///< before a checkpoint, so that only a lesion can have left it no node
};

/// A group of stimuli or electrodes at the nodes that it selects.
struct StimulusSites {
    struct Member {
        PulseTrain pulses;
        double factor;  ///< of the values
    };

    std::vector<Slot> slots;
    std::vector<double> values;  ///< in A/F for the cells; a single value if all are equal
    std::vector<Member> members;
    std::vector<double> delays_ms;  ///< of each slot's pulses; empty if there are none
};

/// A strength as a field that a group of so many members shares, times a factor of its own.
Field shared_pattern(const Field& strength, std::size_t members);
double own_factor(const Field& strength, std::size_t members);

/// Refuses a condition that selects nothing. `what` has it, and looks for a `wanted`.
[[noreturn]] void refuse_empty(const Field& where, std::string_view what, std::string_view wanted,
                               const Geometry& geometry);

/// By group. They reach only nodes with cells, and one that selects none is refused.
std::vector<StimulusSites> locate_stimuli(std::span<const Stimulus> stimuli, const Geometry& geometry,
                                          const MaterialMap& map, const std::function<bool(Slot)>& has_cells);

/// Finds which of many pulse trains switch at a step, without looking at the others.
class PulseSchedule {
public:
    explicit PulseSchedule(std::vector<PulseTrain> trains = {}) : trains_(std::move(trains)) {}

    [[nodiscard]] const PulseTrain& train(int index) const { return trains_[index]; }

    /// Moves to a step, and gives the trains whose share of it may differ from that of the step last moved
    /// to. A move backwards, or to steps of another length, gives all.
    const std::vector<int>& move_to(std::int64_t step, double step_ms);

private:
    /// The step at which a train is next looked at, and the train.
    using Visit = std::pair<std::int64_t, int>;

    std::vector<PulseTrain> trains_;
    std::priority_queue<Visit, std::vector<Visit>, std::greater<>> visits_;
    std::vector<int> due_;
    std::int64_t step_ = 0;
    double step_ms_ = 0;
};

/// Keeps the sum of all stimuli at each slot on the device, with work only when a pulse starts or ends.
/// It leaves those with delays to DelayedStimuli.
class StimulusField {
public:
    StimulusField(const Share& share, Kernel<kernel::ScatterArguments> scatter,
                  const std::vector<StimulusSites>& stimuli);

    /// Whether a step differs from the one last asked for.
    bool changes_at(std::int64_t step, double step_ms);
    /// Sets an array to a value at the nodes of each stimulus that switches within a step, or as it begins.
    void mark_edges(std::int64_t step, double step_ms, const ScalarArray& array, double value);
    /// The currents for a step, or null if all are 0.
    const void* for_step(std::int64_t step, double step_ms);

    /// For a caller that adds to the currents. Once it has zeroed its own slots, the next step must sum
    /// afresh.
    [[nodiscard]] const ScalarArray& field() const { return field_; }
    void sum_afresh() { is_stale_ = true; }
    /// For a caller that changes currents at some distinct slots in any step. It keeps them in the result,
    /// and adds each change to the field too.
    const ScalarArray& open_inlet(const Share& share, DeviceArray<Slot> slots);

private:
    /// Where a group's own nodes lie in `slots_` and `values_`.
    struct Group {
        std::size_t first_slot;
        int count;
        std::optional<std::size_t> first_value;  ///< empty if all are 1
    };
    struct Source {
        int group;
        double factor;
    };

    void scatter(const Group& group, const ScalarArray& array, bool has_values, double keep, double factor);

    Kernel<kernel::ScatterArguments> scatter_;
    ScalarArray field_;
    DeviceArray<Slot> slots_;
    ScalarArray values_;
    DeviceArray<Slot> inlet_slots_;
    ScalarArray inlet_currents_;
    std::vector<Group> groups_;
    std::vector<Source> sources_;  ///< one for each train of the schedules, group after group
    PulseSchedule currents_;
    PulseSchedule edges_;
    std::map<int, double> shares_;     ///< of the sources that are on
    std::map<int, double> strengths_;  ///< of the groups that are in `field_`
    bool is_stale_ = false;            ///< whether the shares have changed since it was summed
};

}  // namespace tecido
