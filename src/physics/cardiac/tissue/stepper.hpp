#pragma once

#include "physics/cardiac/kernels/junctions.hpp"
#include "physics/cardiac/plan/cardiac_plan.hpp"
#include "physics/cardiac/tissue/cell_group.hpp"
#include "physics/cardiac/tissue/delayed_stimuli.hpp"

namespace tecido {

/// What a stepper works on. The plan and the groups must outlive the stepper.
struct SteppedTissue {
    const Share& share;
    const Share& cell_share;  ///< differs from `share` only in a hybrid run
    const CardiacPlan& plan;
    std::span<const CellGroup> groups;
    const TissueKernels& kernels;
    const std::vector<StimulusSites>& stimuli;  ///< need not outlive it
};

/// Of the steps so far.
struct StepShares {
    double busy = 1;  ///< in which a node took short steps, on average
    double in_strides = 0;
};

/// One way to take V and the cells through a time step. All parts of a run make the same calls.
class TissueStepper {
public:
    virtual ~TissueStepper() = default;

    /// Queues step number `step`. The stepper adds the stimulus and the current of diffusion to the
    /// arguments. `extracellular_mV` is null in a monodomain.
    virtual SolveReport step(std::int64_t step, kernel::StepArguments arguments,
                             const void* extracellular_mV) = 0;

    /// Brings any cells that lag up to the start of `step`, so that they can be changed. `last` has the
    /// arguments of the step before. `start` must follow.
    virtual void wake(std::int64_t /*step*/, const kernel::StepArguments& /*last*/) {}
    /// To be called before the first step and after `wake`, with V at the start of `step`.
    virtual void start(std::int64_t /*step*/, const ScalarArray& /*voltage_mV*/) {}

    /// Lets a kernel give some distinct own slots a current before each step.
    virtual kernel::CurrentInlet open_inlet(const DeviceArray<Slot>& slots) {
        return {stimulus_.others().field().data(), stimulus_.others().open_inlet(share_, slots).data()};
    }

    // What the stepper carries from one step to the next.
    virtual void save(StateSink& /*sink*/) const {}
    virtual void restore(const StateSource& /*source*/) {}

    /// The steps through which the last one moved V. A stepper may put some off, and then take them together.
    [[nodiscard]] virtual int last_span() const { return 1; }
    [[nodiscard]] virtual StepShares step_shares() const { return {}; }
    /// Those of implicit diffusion.
    [[nodiscard]] virtual IterationCounts iterations() const { return {}; }

protected:
    explicit TissueStepper(const SteppedTissue& tissue)
        : share_(tissue.share),
          groups_(tissue.groups),
          stimulus_(tissue.share, tissue.kernels.scatter, tissue.kernels.add_delayed_pulse, tissue.stimuli) {}

    /// Queues one step of every cell, and renews the ghosts of the new V.
    virtual void advance_cells(const kernel::StepArguments& arguments) {
        share_.produce(arguments.after, [&](IndexRange slots) {
            for (const CellGroup& group : groups_) group.step(arguments, slots);
        });
    }

    Share share_;
    std::span<const CellGroup> groups_;
    DelayedStimuli stimulus_;
};

/// Explicit diffusion, with short steps only where they are needed. The kernels are by group.
std::unique_ptr<TissueStepper> make_local_stepper(const SteppedTissue& tissue,
                                                  std::span<const LocalStepKernels> kernels);

/// Implicit diffusion on CPUs, with the cells on another device.
std::unique_ptr<TissueStepper> make_hybrid_stepper(const SteppedTissue& tissue,
                                                   const ImplicitKernels& kernels);
/// Collective. The slots whose cells a part of a hybrid run holds: those of its whole group, or none.
Share hybrid_cell_share(const Share& tissue);

}  // namespace tecido
