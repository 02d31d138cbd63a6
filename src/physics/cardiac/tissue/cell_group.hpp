#pragma once

#include "parallel/share.hpp"
#include "physics/cardiac/plan/starting_states.hpp"
#include "physics/cardiac/tissue/tissue_kernels.hpp"
#include "physics/cells/cell_store.hpp"

namespace tecido {

/// The cells of one kind in a tissue, which holds their voltages.
class CellGroup {
public:
    /// The plan must outlive the group.
    CellGroup(const Share& share, const CellPlan& plan, const StartingStates& start, const Geometry& geometry,
              StepKernel step, const Kernel<kernel::RepeatArguments>& repeat);

    /// Queues one step of some own slots. The group adds its own cells to the `common` arguments.
    void step(const kernel::StepArguments& common, IndexRange slots) const;

    // For callers that launch for themselves.
    void complete(kernel::StepArguments& arguments) const;
    [[nodiscard]] Launch launch(IndexRange slots, bool backwards = false) const;
    [[nodiscard]] int cost() const;

    [[nodiscard]] const CellPlan& plan() const { return plan_; }
    [[nodiscard]] const CellStore& store() const { return store_; }
    [[nodiscard]] CellStore& store() { return store_; }

    /// Calls `visit(cell, slot)` for each node of the part.
    template <class Visit>
    void for_each_cell(const Visit& visit) const {
        for (int cell = cells_.begin; cell < cells_.end; ++cell) {
            if (const Slot slot = plan_.layout.slot_of(cell); slot >= 0) visit(cell, slot);
        }
    }

    /// Writes the plan's recorded variables into fields by own slot.
    void read_recorded(std::span<const float> voltage_mV, double time_ms,
                       std::span<std::vector<float>> fields) const;

private:
    /// Over those of a `usual` cell.
    void write_varying_words(const StartingStates& start, std::span<const double> usual);

    const CellPlan& plan_;
    VectorShape shape_;
    IndexRange slots_;
    IndexRange cells_;
    StepKernel step_;
    CellStore store_;
    Buffer segments_;
};

}  // namespace tecido
