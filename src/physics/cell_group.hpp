#pragma once

#include "physics/cell_plan.hpp"
#include "physics/tissue_kernels.hpp"

namespace tecido {

/// The cells of one kind on a device: every word of each but its voltage, which the tissue holds.
class CellGroup {
public:
    /// Sets the cells to their initial states. The plan must outlive the group.
    CellGroup(Device& device, const CellPlan& plan, const Geometry& geometry, Kernel step,
              const Kernel& repeat);

    /// Queues one step. The arguments need nothing that concerns this group.
    void step(kernel::StepArguments arguments, bool backwards) const;

    [[nodiscard]] const CellPlan& plan() const { return plan_; }
    [[nodiscard]] const ScalarArray& words() const { return words_; }

    /// Where a word from 1 on of a cell lies in `words`.
    [[nodiscard]] kernel::Offset offset_of(int cell, int word) const;

    /// Writes the plan's recorded variables into fields by slot.
    void read_recorded(std::span<const float> voltage_mV, double time_ms,
                       std::span<std::vector<float>> fields) const;

private:
    /// Lays out cells with these inputs, from the start of a tile.
    [[nodiscard]] std::vector<double> pack(const std::vector<std::vector<double>>& inputs) const;

    const CellPlan& plan_;
    VectorShape shape_;
    Kernel step_;
    ScalarArray words_;
    ScalarArray uniforms_;
    ScalarArray table_;
    Buffer segments_;
};

}  // namespace tecido
