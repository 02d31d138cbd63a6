#pragma once

#include "physics/cell_store.hpp"
#include "physics/starting_states.hpp"
#include "physics/tissue_kernels.hpp"

namespace tecido {

/// The cells of one kind in a tissue, which holds their voltages.
class CellGroup {
public:
    /// The plan must outlive the group.
    CellGroup(Device& device, const CellPlan& plan, const StartingStates& start, const Geometry& geometry,
              Kernel step, const Kernel& repeat);

    /// Queues one step. The arguments need nothing that concerns this group.
    void step(kernel::StepArguments arguments, bool backwards) const;

    [[nodiscard]] const CellPlan& plan() const { return plan_; }
    [[nodiscard]] const CellStore& store() const { return store_; }

    /// Writes the plan's recorded variables into fields by slot.
    void read_recorded(std::span<const float> voltage_mV, double time_ms,
                       std::span<std::vector<float>> fields) const;

private:
    const CellPlan& plan_;
    VectorShape shape_;
    Kernel step_;
    CellStore store_;
    Buffer segments_;
};

}  // namespace tecido
