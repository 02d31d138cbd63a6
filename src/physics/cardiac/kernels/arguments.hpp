#pragma once

// The arguments of the tissue kernels. Untyped pointers are to Scalar on the device.

#include "codegen/kernels/cell_data.hpp"
#include "linalg/sparse/kernels/operator_data.hpp"
#include "physics/cardiac/kernels/beat_data.hpp"

namespace tecido::kernel {

/// A segment of slots, and those of its slots that belong to a group of cells.
struct GroupSegment {
    Index segment;
    unsigned members;
};

constexpr int front_terms = 6;

/// See FrontCorrection.
struct FrontData {
    double strength;  ///< 0 if there is none
    double rest_mV;
    double per_mV;
    double most_per_ms;  ///< that it adds to a weight
    double least_gain;
    double gains[front_terms];
    OperatorData rates;
    int is_in_field;  ///< whether an electrode polarises the tissue, or has just done so
};

/// One explicit stage of diffusion; see FixedStepper.
struct StageData {
    const void* input;  ///< the result of the stage before, or V in the first
    const void* older;  ///< that of the stage before that, if any; it may be the output
    const void* first;  ///< that of the first stage; null in the first
    double carry;
    double weight;  ///< of the operator
    OperatorData rates;
    FrontData front;  ///< only the first stage takes it
};

struct StepArguments {
    const void* before;  ///< V at the start of the step
    void* after;
    void* cells;                   ///< the words of the group's cells but for V, in tiles
    const GroupSegment* segments;  ///< null if the group is the first `count` slots
    Index count;
    const void* stimulus;  ///< A/F by slot; null while none is on
    const void*
        outside_current;  ///< likewise, what a bidomain's extracellular space adds to explicit diffusion
    unsigned step;        ///< its number, which may wrap
    double start_ms;
    double step_ms;
    FailureCode* failure;
    FailureCode step_code;
    CellData cell;
    BeatData beats;
    StageData diffusion;  ///< if it is implicit, its last current is the input
};

struct DiffuseArguments {
    StageData stage;
    void* output;
};

struct ImplicitSystemData {
    OperatorData rates;
    const void* masses;
    double implicit_ms;  ///< theta times the step
};

struct ImplicitArguments {
    const void* before;
    void* after;
    const void* potential;
    const void* stimulus;  ///< may be null
    void* current;
    void* right_side;
    const void* correction;
    double theta;
    double start_ms;
    double step_ms;
    ImplicitSystemData system;
    FrontData front;
    BeatData beats;
};

/// output = electrodes + capacitances * (the rate of diffusion of the voltage)
struct SourceArguments {
    const void* voltage;
    const void* capacitances;
    const void* electrodes;  ///< may be null
    void* output;
    OperatorData rates;
};

struct TransientArguments {
    StepArguments step;  ///< `after` is V now, and the step is the time since the last sample
    /// For each variable, planes of its last sample, its value before the coming beat, and that before this.
    void* samples;
    int levels;
    double at_rest_mV;  ///< from `plane_rising` to the highest V at which a node is at its trough
};

constexpr int transient_planes = 3;

/// A node's pace is 0 while it is busy. Otherwise it is its period, in steps, plus `pace_radix` times its
/// stamp: the step that its cell has reached, modulo `stamp_cycle`.
constexpr int pace_radix = 128;
constexpr int stamp_cycle = 4096;

/// The items of one group that are busy in a step. There are two counts, used in turn.
struct BusyList {
    Index* items;
    const Index* count;
    Index* next_count;
    Offset* total;  ///< of all counts so far
};

/// One short step of the busy items. The step's times, stimulus and diffusion are its own.
struct ShortStepArguments {
    StepArguments step;
    BusyList busy;
    Index stride;  ///< the items of the launch
    // Of V since the start of the whole step, and 0 at the other nodes.
    const void* rise;  ///< null in the first
    void* next_rise;   ///< null in the last
    void* first_current;
    void* mean;  ///< V over the short steps
    double mean_weight;
    FrontData front;  ///< for the short steps after the first
    /// Between the short steps, a GPU keeps the words of the first busy cells side by side here.
    void* packed;
    Index packed_cells;
};

/// One short step of diffusion alone, for the calm nodes of some stiff items.
struct StiffStepArguments {
    ShortStepArguments common;  ///< its first currents are by the place in the list
    const Index* items;
    const void* paces;
    const void* reactions;
};

/// See RestStrides.
struct RestTest {
    /// Each node lowers it to the mark plus the steps of the longest stride that it allows. It may be null.
    unsigned long long* report;
    unsigned long long mark;
    double per_slope;  ///< over what is tolerated in one step
};

/// The whole step of the other items, and the next pace of all.
struct SweepStepArguments {
    StepArguments step;
    BusyList busy;
    const void* calm_before;  ///< the same as `step.before` at calm nodes, and likely to be in the cache
    void* next_mean;          ///< with the rises, null if a step has one short step
    void* rises[2];
    void* paces;
    void* slopes;     ///< dV/dt when the pace was set
    void* reactions;  ///< the cell's part of that
    int stamp;        ///< of the end of this step
    int due_period;   ///< the longest that ends with this step
    int longest_period;
    double busy_above;  ///< the excess at which a node becomes busy
    // Over what is tolerated in one step.
    double per_slope_change;
    double per_slope;
    double per_state_change;
    int span;  ///< the steps through which V moves
    RestTest rest;
};

}  // namespace tecido::kernel
